"""The installed command and the large folders, which the workers of one run build once and share."""

import os
from pathlib import Path

import pytest
from filelock import FileLock

# So that their failures show the values that differ.
pytest.register_assert_rewrite("tests.real.oracle", "tests.real.datasets", "tests.faults.writers")

from tests.real.datasets import Season, World  # noqa: E402
from tests.real.installation import Installation, install_wheel  # noqa: E402


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(name, build)` returns a folder that one worker has filled by `build(folder)`."""
    own = tmp_path_factory.getbasetemp()
    root = Path(os.environ.get("LAURELS_REAL_FOLDER") or (own.parent if own.name[:6] == "popen-" else own))

    def once(name, build):
        folder, done = root / name, root / f"{name}.done"
        with FileLock(root / f"{name}.lock"):
            if not done.exists():
                assert not folder.exists(), f"An earlier attempt to build {folder} failed."
                folder.mkdir()
                build(folder)
                done.touch()
        return folder

    return once


@pytest.fixture(scope="session")
def laurels(once):
    if command := os.environ.get("LAURELS_COMMAND"):
        return Installation(Path(command).absolute())
    return Installation(once("wheel", install_wheel) / "env" / "bin" / "laurels")


@pytest.fixture(scope="session")
def world(once, laurels):
    return World(once("world", lambda folder: World(folder).build(laurels)))


@pytest.fixture(scope="session")
def season(once, laurels):
    return Season(once("season", lambda folder: Season(folder).build(laurels)))


@pytest.fixture
def folder(world, tmp_path):
    """A copy of the world's data folder."""
    return world.copy_to(tmp_path / "data")
