"""Laurels installs from a wheel or a git URL, and works away from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src" / "laurels"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def files_in(package):
    files = (file.relative_to(package) for file in package.rglob("*") if file.is_file())
    return {file.as_posix() for file in files if "__pycache__" not in file.parts}


def install(requirement, folder):
    """Install into a new environment that borrows this one's dependencies. Returns the package's folder."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement)
    packages = Path(sysconfig.get_path("purelib", "venv", vars={"base": folder}))
    # Python reads no .pth file in a folder that is added this way, so the editable checkout stays out.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    found = run(python, "-c", "import laurels; print(*laurels.__path__)", cwd=folder)
    assert Path(found.strip()) == packages / "laurels"
    return packages / "laurels"


def import_and_rank(folder, **variables):
    (folder / "scores.csv").write_text("player,score\nada,120\nbo,90\ncy,150\n")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("LAURELS_")}
    laurels, options = folder / "bin" / "laurels", {"cwd": folder, "env": inherited | variables}
    run(laurels, "import", "arena", "scores.csv", **options)
    page = json.loads(run(laurels, "top", "arena", "--format", "json", **options))
    return [(entry["rank"], entry["player"], entry["score"]) for entry in page["entries"]]


def test_a_wheel_carries_every_file_and_ranks_a_csv(tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("laurels-*.whl")
    package = install(wheel, tmp_path / "env")
    assert files_in(package) == files_in(PACKAGE) >= {"py.typed"}
    assert import_and_rank(tmp_path / "env") == [(1, "cy", 150), (2, "ada", 120), (3, "bo", 90)]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_git_url_carries_every_committed_file_and_ranks_a_csv(tmp_path):
    committed = run("git", "ls-tree", "-r", "--name-only", "HEAD", cwd=PACKAGE).splitlines()
    package = install(f"git+{ROOT.as_uri()}", tmp_path / "env")
    assert files_in(package) == set(committed) >= {"py.typed"}
    # Numba's cache is tied to each file's path, so it cannot be shared. The wheel's test does the compiling.
    ranked = import_and_rank(tmp_path / "env", NUMBA_DISABLE_JIT="1")
    assert ranked == [(1, "cy", 150), (2, "ada", 120), (3, "bo", 90)]
