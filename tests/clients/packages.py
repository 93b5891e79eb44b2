"""The TypeScript and C# clients, built as their users get them."""

import shutil
import subprocess

from filelock import FileLock

from tests.databases import require
from tests.docs.markdown import ROOT


def built(name, *programs):
    """A file in dist/. `make test` has made it already, but pytest may be run alone."""
    for program in ("make", *programs):
        require(shutil.which(program), program)
    (ROOT / "dist").mkdir(exist_ok=True)
    with FileLock(ROOT / "dist" / "lock"):
        subprocess.run(["make", "--silent", "--directory", ROOT, f"dist/{name}"], check=True)
    return ROOT / "dist" / name


def install_typescript(folder):
    """Into a project of its own, outside the checkout. With no dependencies, it needs no registry."""
    (folder / "package.json").write_text("{}")
    command = ["npm", "install", "--silent", "--offline", built("laurels.tgz", "node", "npm")]
    subprocess.run(command, cwd=folder, check=True)


def compile_csharp(source, folder):
    """Returns the command that runs it."""
    library, program = shutil.copy(built("Laurels.dll", "mcs", "mono"), folder), folder / f"{source.stem}.exe"
    subprocess.run(["mcs", f"-r:{library}", "-r:System.Net.Http", f"-out:{program}", source], check=True)
    return ["mono", program]
