"""`laurels.aio` is the same facade, awaited."""

import asyncio
import inspect
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

import laurels
from laurels import aio


@pytest.fixture(params=["local", "remote"])
def opening(request, tmp_path):
    if request.param == "local":
        return aio.open(tmp_path / "data")
    request.getfixturevalue("remote")
    server = request.getfixturevalue("server")
    return aio.connect(server.url, server.key)


def test_tasks_share_one_database(opening):
    async def play():
        async with opening as db:
            board = await db.set_board("coins", keep="sum")
            await asyncio.gather(*(board.submit(f"p{n % 4}", 1) for n in range(200)))
            assert await db.board("coins").rank("nobody") is None
            with pytest.raises(laurels.Error, match="missing"):
                await db.board("missing").top()
            return await board.top()

    assert [entry.score for entry in asyncio.run(play()).entries] == [50] * 4


def test_the_loop_runs_while_a_call_blocks(opening):
    loop_ran = threading.Event()

    def rows():
        assert loop_ran.wait(30)
        yield {"player": "ada", "score": 1}

    async def play():
        db = await opening
        board = await db.set_board("arena")
        asyncio.get_running_loop().call_soon(loop_ran.set)
        result = await board.submit_many(rows())
        await db.close()
        return result

    assert asyncio.run(play()).counted == 1


@pytest.mark.parametrize(
    ("blocking", "awaited"), [(laurels.Board, aio.Board), (laurels.Database, aio.Database)]
)
def test_every_call_that_may_block_is_awaited(blocking, awaited):
    for name, method in inspect.getmembers(blocking, inspect.isfunction):
        if not name.startswith("_") and name != "board":
            assert inspect.iscoroutinefunction(getattr(awaited, name)), name
            assert inspect.signature(getattr(awaited, name)) == inspect.signature(method)


USER_CODE = """
from typing import assert_type
import laurels, laurels.aio

def blocking(db: laurels.Database) -> None:
    assert_type(db.set_board("arena", keep="sum").rank("ada", window="daily"), laurels.Standing | None)
    db.board("arena").top(windw="daily")  # type: ignore[call-arg]

async def awaited() -> None:
    async with laurels.aio.open("data") as db:
        arena = await db.set_board("arena")
        assert_type(await arena.around("ada"), laurels.Page)
        await arena.around("ada", span="5")  # type: ignore[arg-type]
        db.board("arena").submit("ada", 1)  # type: ignore[unused-coroutine]
"""


def test_a_type_checker_sees_both_forms(tmp_path, pytestconfig):
    """Under --strict an ignore that is not needed is an error, so each marks a mistake that is caught."""
    (tmp_path / "user.py").write_text(USER_CODE)
    cache = pytestconfig.cache.mkdir("mypy")
    command = ["-m", "mypy", "--strict", "--follow-imports=silent", f"--cache-dir={cache}", "user.py"]
    result = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_an_opening_that_is_cancelled_is_closed_when_it_ends():
    began, finish, closed = threading.Event(), threading.Event(), threading.Event()

    def start():
        began.set()
        finish.wait(30)
        return SimpleNamespace(close=closed.set)

    async def cancel():
        task = asyncio.ensure_future(aio.Opening(start))
        await asyncio.to_thread(began.wait, 30)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(cancel())
    finish.set()
    assert closed.wait(30)


def test_game_chooses_the_player(opening):
    async def play():
        async with opening as db:
            await (await db.set_board("blitz", game="chess")).submit("ada", 1, name="Of chess")
            await db.set_player("ada", name="Of no game")
            return [(await db.player("ada", game=game)).name for game in ("chess", None)]

    assert asyncio.run(play()) == ["Of chess", "Of no game"]
