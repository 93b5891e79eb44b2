"""What callers without a key may cost the others."""

import asyncio

import pytest

from laurels.dispatch import budget, reads
from tests.server.callers import refusal

BOARD = "/v1/boards/b"


@pytest.fixture
def token(local, clock):
    for board in (BOARD, "/v1/boards/other"):
        local.ok("PUT", board, public=True, windows=["last90d"], segments=["team"])
        local.ok("POST", f"{board}/scores", player="ada", score=1, attrs={"team": "red"})
    clock.advance(days=40)
    return local.ok("POST", "/v1/players/ada/token")["token"]


@pytest.fixture
def spent_at_once(monkeypatch):
    monkeypatch.setattr(budget, "CORE_SHARE", 1e-9)
    monkeypatch.setattr(budget, "WAIT_SECONDS", 0.05)


@pytest.mark.parametrize(
    "costly",
    [
        "top?period=2026-03-{}",
        "players/ada?period=2026-03-{}",
        "top?details=true&limit={}",
        "segments/team?limit={}",
    ],
)
def test_a_spent_budget_refuses_only_that_kind_of_read_of_that_board(local, token, spent_at_once, costly):
    first, second, third = (costly.format(number) for number in (10, 11, 12))
    local.ok("GET", f"{BOARD}/{first}", None)
    assert refusal(local("GET", f"{BOARD}/{second}", None)) == (503, "overloaded")
    for path in (f"{BOARD}/top", f"{BOARD}/periods", f"/v1/boards/other/{second}"):
        local.ok("GET", path, None)
    local.ok("GET", f"{BOARD}/{second}", token)
    assert refusal(local("GET", f"{BOARD}/{third}", token)) == (503, "overloaded")
    for number in range(12, 20):
        local.ok("GET", f"{BOARD}/{costly.format(number)}")


def test_a_page_of_a_past_period_needs_one_load_for_all_its_reads(local, token, spent_at_once):
    paths = ["top", "players/ada", "players/ada/around", "segments/team", "histogram"]
    replies = local.together(local.send("GET", f"{BOARD}/{path}?period=2026-03-10", None) for path in paths)
    assert [reply.status_code for reply in replies] == [200] * 5


def test_a_keyless_rush_fills_no_queue_of_keys_or_tokens(local, token, monkeypatch):
    monkeypatch.setattr(reads, "_QUEUED_READS", 5)
    keys = [*[None] * 20, local.KEY, token]
    replies = local.together(local.send("GET", f"{BOARD}/top?offset={n}", key) for n, key in enumerate(keys))
    assert [reply.status_code for reply in replies[-3:]] == [503, 200, 200]


def test_a_queue_pauses_in_proportion_to_what_it_spent_and_then_goes_on(monkeypatch):
    cpu_seconds = iter([0, 0.05, 0, 0])
    monkeypatch.setattr(budget, "thread_time", lambda: next(cpu_seconds))

    async def pause():
        shared, now = budget.Budget(), asyncio.get_running_loop().time
        first, second = await asyncio.gather(shared.run("queue", now), shared.run("queue", now))
        shared.close()
        return second - first

    assert asyncio.run(pause()) > 0.14
