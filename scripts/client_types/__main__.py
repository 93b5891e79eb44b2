"""Writes the generated files. With --check, it writes nothing and fails if any is stale."""

import sys
from pathlib import Path

from scripts.client_types import csharp, typescript, unity
from scripts.client_types.api import read_api

CLIENTS = Path(__file__).parents[2] / "clients"


def generated_files():
    api, package = read_api(), CLIENTS / "csharp"
    files = {
        CLIENTS / "typescript/src/generated" / name: text for name, text in typescript.files(api).items()
    }
    files |= {package / "Runtime/Generated" / name: text for name, text in csharp.files(api).items()}
    return files | unity.meta_files(package, files)


def main(check):
    files = generated_files()
    stale = [path for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text]
    if check and stale:
        sys.exit("These are stale. Run `make client-types`:\n" + "\n".join(map(str, stale)))
    for path in stale:
        path.parent.mkdir(exist_ok=True)
        path.write_text(files[path], "utf-8", newline="\n")


if __name__ == "__main__":
    main(check="--check" in sys.argv)
