"""A kernel is compiled once, wherever Laurels is installed and whatever may be written there."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import laurels.rules

PROGRAM = """
from numba.core import event
from laurels.outer import outer
with event.install_recorder("numba:compile") as compilations:
    print(outer(20), "compiled" if compilations.buffer else "cached")
"""
OUTER = """
from laurels.inner import inner
from laurels.rules.kernels import entry
@entry
def outer(number):
    return inner(number)
"""
INNER = """
from laurels.rules.kernels import kernel
@kernel
def inner(number):
    return number + {}
"""
# Root may write anywhere, unless it gives up that capability.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


class Install:
    """A package with the real decorators and two small kernels, beside a home and a temporary folder."""

    def __init__(self, folder):
        self.folder, self.package = folder, folder / "packages" / "laurels"
        self.home, self.temporary = folder / "home", folder / "tmp"
        for each in (self.package / "rules", self.home, self.temporary):
            each.mkdir(parents=True)
        for name in ("kernels.py", "kernel_cache.py"):
            shutil.copy(Path(laurels.rules.__file__).with_name(name), self.package / "rules")
        (self.package / "__init__.py").touch()
        (self.package / "outer.py").write_text(OUTER)
        (self.package / "inner.py").write_text(INNER.format(1))

    def make_read_only(self, *folders):
        subprocess.run(["chmod", "-R", "a-w", *folders], check=True)

    def run(self):
        env = {"PATH": os.environ["PATH"], "HOME": self.home, "TMPDIR": self.temporary}
        command = [*AS_A_USER, sys.executable, "-B", "-c", PROGRAM]
        done = subprocess.run(command, cwd=self.package.parent, env=env, capture_output=True, text=True)
        assert not done.stderr
        return done.stdout.strip()


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_a_read_only_install_uses_what_was_compiled_when_it_was_built(install):
    assert install.run() == "21 compiled"
    install.make_read_only(install.package)
    assert install.run() == "21 cached"
    assert not list(install.home.rglob("*.nbc"))


@pytest.mark.parametrize("has_home", [True, False])
def test_a_read_only_install_that_was_never_run_compiles_once(install, has_home):
    install.make_read_only(install.package, *([] if has_home else [install.home]))
    assert [install.run(), install.run()] == ["21 compiled", "21 cached"]
    assert list((install.home if has_home else install.temporary).rglob("*.nbc"))


def test_a_temporary_folder_that_others_can_write_to_is_not_used(install):
    install.make_read_only(install.package, install.home)
    (shared := install.temporary / f"laurels-kernels-{os.getuid()}").mkdir()
    shared.chmod(0o777)
    assert install.run() == "21 compiled"
    assert not list(shared.iterdir())


def test_an_upgrade_that_changes_only_a_called_kernel_takes_effect(install):
    assert install.run() == "21 compiled"
    (install.package / "inner.py").write_text(INNER.format(2))
    assert install.run() == "22 compiled"


def test_a_cache_that_cannot_be_unpickled_is_replaced(install):
    install.run()
    for index in install.package.rglob("*.nbi"):
        index.write_bytes(b"claurels.moved\nArrays\n.")
    assert [install.run(), install.run()] == ["21 compiled", "21 cached"]


DEFERRED = """
import numpy as np
from laurels.inner import inner
from laurels.rules.kernels import deferred_entry
@deferred_entry
def first(numbers):
    return inner(numbers[0])
def outer(number):
    return [first(np.full(rows, number)) for rows in {}]
"""


@pytest.mark.parametrize(
    ("rows", "first_run"), [([5, 5], "cached"), ([5000], "compiled"), ([900] * 3, "compiled")]
)
def test_a_deferred_entry_is_compiled_only_once_it_has_real_work(install, rows, first_run):
    (install.package / "outer.py").write_text(DEFERRED.format(rows))
    assert install.run() == f"{[21] * len(rows)} {first_run}"  # "cached" means that nothing was compiled.


def test_a_fork_waits_until_another_thread_has_finished_compiling():
    program = """
import os, threading, time
import laurels.rules.kernels
from numba.core.compiler_lock import global_compiler_lock

begun, done = threading.Event(), []

def compile():
    with global_compiler_lock:
        begun.set()
        time.sleep(0.3)
        done.append(True)

threading.Thread(target=compile).start()
begun.wait()
if not os.fork():
    os._exit(0 if done else 1)
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_kernel_compiles_after_the_working_directory_is_deleted(tmp_path):
    (gone := tmp_path / "gone").mkdir()
    program = """
import os, numpy as np
from laurels.index.attributes import Attribute
os.rmdir(os.getcwd())
print(Attribute((1, 2)).ends_of(np.array([5]), np.array([0]), ["FR"]).size)
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run([sys.executable, "-c", program], cwd=gone, env=environment, capture_output=True)
    assert done.stdout.strip() == b"1", done.stderr
