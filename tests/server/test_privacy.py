"""What keyless readers and other players can learn of anonymous and private players."""

import pytest

HIDDEN = ("secret-anonymous", "secret-private")


@pytest.fixture
def tokens(local):
    league = {"size": 10, "divisions": ["only"]}
    local.ok("PUT", "/v1/boards/b", public=True, segments=["country"], windows=["yearly"], league=league)
    for score, player in enumerate(("ada", *HIDDEN, "bo")):
        report = {"name": f"{player} name", "meta": {"of": player}, "attrs": {"country": "FR"}}
        local.ok("POST", "/v1/boards/b/scores", player=player, score=score, **report)
    for player in HIDDEN:
        local.ok("PUT", f"/v1/players/{player}", visibility=player.removeprefix("secret-"))
    local.ok("PUT", "/v1/players/ada/friends", friends=[*HIDDEN, "bo"])
    return {player: local.ok("POST", f"/v1/players/{player}/token")["token"] for player in ("ada", *HIDDEN)}


def reads(local, player):
    """Every read that a token or a keyless caller can reach. The live stream has its own tests."""
    for route in local.app.router.routes:
        if route.access in ("public", "own or public", "own") and not route.path.endswith("/live"):
            path = route.path.format(board="b", player=player, attr="country")
            yield path + {"rank": "?score=1", "search": f"?q={player}&in_ids=true"}.get(
                path.split("/")[-1], ""
            )


def test_no_read_shows_a_hidden_players_id_name_or_meta(local, tokens):
    for path in reads(local, "ada"):
        with_token, keyless = local("GET", path, tokens["ada"]), local("GET", path, None)
        assert with_token.status_code == 200, path
        assert "secret" not in with_token.text + keyless.text, path
    top = local.ok("GET", "/v1/boards/b/top", None)["entries"]
    assert [entry["player"] for entry in top] == ["bo", None, "ada"]


@pytest.mark.parametrize("hidden", HIDDEN)
def test_a_hidden_id_answers_exactly_as_an_unknown_one(local, tokens, hidden):
    for key in (None, tokens["ada"]):
        for path, control in zip(reads(local, hidden), reads(local, "unknown-id"), strict=True):
            reply, unknown = local("GET", path, key), local("GET", control, key)
            assert reply.status_code == unknown.status_code, path
            assert reply.text.replace(hidden, "unknown-id") == unknown.text, path


def test_hidden_players_see_their_own_standing(local, tokens):
    anonymous, private = (local.ok("GET", f"/v1/boards/b/players/{each}", tokens[each]) for each in HIDDEN)
    assert (anonymous["player"], anonymous["rank"]) == ("secret-anonymous", 2)
    assert (private["score"], private["rank"]) == (2, None)


def test_identical_reads_in_flight_are_not_shared_between_viewers(local, tokens):
    keys = [local.KEY, None, tokens["secret-anonymous"], tokens["ada"]] * 5
    replies = local.together(local.send("GET", "/v1/boards/b/top", key) for key in keys)
    assert ["secret-anonymous" in reply.text for reply in replies] == [True, False, True, False] * 5
