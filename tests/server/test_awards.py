"""Who may list, claim and settle over HTTP."""

import pytest

from laurels.index import tuning

RULES = {"windows": ["daily"], "public": True, "tiers": [{"name": "gold", "top_rank": 1, "reward": 1.5}]}
AWARDS = "/v1/players/ada/awards"


def key(local, role, **fields):
    return local.ok("POST", "/v1/keys", role=role, **fields)["key"]


def token(local, player, key):
    return local.ok("POST", f"/v1/players/{player}/token", key)["token"]


def boards_of(local, key):
    return [award["board"] for award in local.ok("GET", AWARDS, key)["awards"]]


@pytest.fixture
def won(local, clock):
    for board, players in [("one", ["ada"]), ("two", ["ada", "bo"])]:
        local.ok("PUT", f"/v1/boards/{board}", **RULES)
        for player in players:
            local.ok("POST", f"/v1/boards/{board}/scores", player=player, score=1)
    clock.advance(days=1)


def test_a_token_lists_its_own_awards_and_only_a_write_key_claims(local, won):
    write = key(local, "write")
    own = token(local, "ada", write)
    award = local.ok("GET", AWARDS, own)["awards"][0]
    assert award == {
        "id": award["id"],
        "board": "one",
        "period": "2026-03-04",
        "rank": 1,
        "tier": "gold",
        "reward": 1.5,
    }
    assert [local("GET", AWARDS, each).status_code for each in (None, token(local, "bo", write))] == [
        401,
        403,
    ]
    path = f"{AWARDS}/{award['id']}/claim"
    for refused in (own, key(local, "read")):
        assert local("POST", path, refused, json={"claim": "c"}).status_code == 403
    assert local("POST", path, write, json={"claim": ""}).status_code == 422
    assert local.ok("POST", path, write, claim=7) == {"status": "claimed", "award": award}
    assert local.ok("POST", path, write, claim="7")["status"] == "duplicate"
    assert local("POST", path, write, json={"claim": "8"}).status_code == 409
    assert local("POST", "/v1/boards/one/settle", write).status_code == 403
    assert local.ok("POST", "/v1/boards/one/settle")["awards"] == 0


def test_a_limited_key_has_only_its_own_boards_awards(local, won):
    limited = key(local, "write", boards=["one"])
    assert boards_of(local, limited) == boards_of(local, token(local, "ada", limited)) == ["one"]
    paths = [f"{AWARDS}/{award['id']}/claim" for award in local.ok("GET", AWARDS)["awards"]]
    assert [local("POST", path, limited, json={"claim": "c"}).status_code for path in paths] == [200, 404]
    assert local("GET", "/v1/players/bo/awards", limited).json()["code"] == "player_not_found"


def test_a_key_of_another_game_finds_no_awards(local, won):
    other = key(local, "admin", game="chess")
    local.ok("PUT", "/v1/players/ada", other)
    assert boards_of(local, other) == []
    assert local("GET", f"{AWARDS}?game=default", other).status_code == 403
    assert local("POST", "/v1/boards/one/settle", other).status_code == 404


def test_a_read_leaves_a_large_period_to_the_background_but_a_backfill_waits(tiny, local, clock):
    local.ok("PUT", "/v1/boards/one", **RULES)
    scores = [{"player": "ada", "score": 1}] * (10 * tuning.STEP + 1)
    local.ok("POST", "/v1/boards/one/scores/batch", scores=scores)
    clock.advance(days=1)
    assert boards_of(local, local.KEY) == []
    late = {"player": "bo", "score": 2, "at": "2026-03-04", "backfill": True}
    assert local.ok("POST", "/v1/boards/one/scores/batch", scores=[late])["counted"] == 1
    assert boards_of(local, local.KEY) == ["one"]
