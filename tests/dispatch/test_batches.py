"""What arrives together is answered together, and each caller gets what they would have got alone."""

import pytest

from laurels.dispatch import dispatcher, reads

BOARD = "/v1/boards/b"


@pytest.fixture
def sizes(monkeypatch):
    """The size of each batch of ranks or of replies to submits."""
    sizes = []

    def counting(answer_all):
        return lambda read, batch: sizes.append(len(batch)) or answer_all(read, batch)

    monkeypatch.setattr(reads, "rank_each", counting(reads.rank_each))
    monkeypatch.setattr(dispatcher, "replies", counting(dispatcher.replies))
    return sizes


def test_the_ranks_of_one_turn_are_one_batch_for_each_kind_of_caller(local, clock, sizes):
    for board in (BOARD, "/v1/boards/other"):
        local.ok("PUT", board, public=True, segments=["team"], windows=["all", "daily"])
        scores = [
            {"player": n, "score": n % 7, "name": f"P{n}", "attrs": {"team": str(n % 2)}} for n in range(9)
        ]
        local.ok("POST", f"{board}/scores/batch", scores=scores)
    local.ok("PUT", "/v1/boards/other", tiers=[{"name": "gold", "top_percent": 50}])
    local.ok("PUT", "/v1/players/1", visibility="anonymous")
    local.ok("PUT", "/v1/players/2", visibility="private")
    clock.advance(days=9)
    keys = [local.KEY, None, *(local.ok("POST", f"/v1/players/{n}/token")["token"] for n in (1, 2))]
    queries = ["", "segment=team:0", "approx=true", "window=daily&period=2026-03-04", "window=weekly"]
    queries += ["segment=team%3A1", "segment=team:9", "segment=team", "segment=team:", "segment=club:0"]
    asked = [
        (f"/v1/boards/{board}/players/{player}?{query}", key)
        for board in ("b", "other")
        for player in (1, 2, 3, 4, "nobody")
        for query in queries
        for key in keys
    ]
    sizes.clear()
    together = local.together(local.send("GET", *each) for each in asked)
    assert sorted(sizes) == [100, 100, 200]
    assert [reply.json() for reply in together] == [local("GET", *each).json() for each in asked]
    assert {reply.status_code for reply in together} == {200, 404, 422}


def test_a_commits_replies_are_built_together_and_a_refusal_touches_no_other(local, sizes):
    local.ok("PUT", BOARD, max_score=100)
    scores = [*range(20), 101]
    *counted, refused = local.together(
        local.send("POST", f"{BOARD}/scores", json={"player": score, "score": score}) for score in scores
    )
    assert [reply.json()["standings"]["all"]["score"] for reply in counted] == scores[:-1]
    assert (refused.status_code, sizes[0]) == (422, 21)
