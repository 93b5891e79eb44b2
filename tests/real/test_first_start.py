"""A first `laurels serve`, with nothing compiled."""

import psutil
import pytest

import laurels
from tests.programs import wait_until
from tests.servers import running_server


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_a_new_install_answers_while_it_compiles_and_leaves_nothing_behind(tmp_path, stop):
    (scratch := tmp_path / "tmp").mkdir()
    variables = {"NUMBA_CACHE_DIR": str(tmp_path / "kernels"), "TMPDIR": str(scratch)}
    with (
        running_server(tmp_path / "data", env=variables) as server,
        laurels.connect(server.url, server.key) as database,
    ):
        board = database.set_board("arena")
        for score, player in enumerate(["ada", 'bo "the bold"', "陈"]):
            board.submit(player, score)
        assert board.rank("ada").rank == 3
        assert [each.player for each in board.top().entries] == ["陈", 'bo "the bold"', "ada"]
        assert '"event":"compiling"' in server.output() and '"event":"compiled"' not in server.output()
        (compiler,) = psutil.Process(server.process.pid).children()
        getattr(server.process, stop)()
        server.process.wait(10)
    wait_until(lambda: has_ended(compiler), "the compiling to end", seconds=10)
    assert not list(scratch.iterdir())


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
