"""Sample requests that together run every kernel, so that none is compiled during a real request."""

from collections.abc import Callable
from typing import Any

from laurels.api import boards, leagues, players, reports, screens, standings
from laurels.api.operations import Request, checked
from laurels.features.awards import chunks
from laurels.store import warm_up_saving


def exercise_first(call: Callable[[Request[Any]], Any]) -> None:
    """What a new user does first. `call` must use an empty, temporary database."""
    call(checked(boards.SetBoard, {"board": "trial"}))
    call(reports.Submit(board="trial", player="a", score=1))
    call(standings.Rank(board="trial", player="a"))


def exercise(call: Callable[[Request[Any]], Any]) -> None:
    """Runs common operations to warm them up. `call` must use an empty, temporary database."""
    board: dict[str, Any] = {"board": "trial"}
    call(
        checked(
            boards.SetBoard,
            board | {"segments": ["team"], "show": ["team"], "tiers": [{"name": "a", "score": 1}]},
        )
    )
    for ids in ("ab", "abcdefghijklmnopqrstuvwxyz"):
        scores = [{"player": id, "score": 1, "id": ids, "name": id, "attrs": {"team": id}} for id in ids]
        call(reports.SubmitBatch(**board, scores=scores))
        call(standings.Top(**board, segment="team:a"))
    call(players.SetFriends("a", ["b"]))
    call(standings.Rank(**board, player="a"))
    call(standings.Friends(**board, player="a"))
    call(screens.Search(**board, q="a"))
    call(reports.Void(**board, player="a", id="ab"))
    call(checked(boards.SetBoard, board | {"ties": "dense", "rewrite": True}))
    call(standings.Segments(**board, attr="team", best=1))
    call(reports.Submit(**board, player="a", score=2))
    call(standings.Top(**board))
    chunks.warm_up()
    league = {"size": 2, "divisions": ["low", "high"]}
    rules = {"windows": ["yearly"], "league": league, "tiers": [{"name": "a", "score": 1}]}
    call(checked(boards.SetBoard, {"board": "league", **rules}))
    for id in "ab":
        call(reports.Submit(board="league", player=id, score=1))
    call(leagues.GetLeague(board="league", player="a"))
    warm_up_saving()
