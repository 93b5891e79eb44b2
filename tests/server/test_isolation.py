"""Every route, called with a key of one game or of some boards, against what lies outside it.

The calls are made from the table of operations, so a new route is covered as soon as it is declared. If it
has a new required field, add a value to `values_for`.
"""

import asyncio
import re
from contextlib import closing
from itertools import product
from typing import NamedTuple

import msgspec
import pytest

from laurels.api.boards import SetBoard
from laurels.api.operations import InGame
from laurels.api.transfer import Import, ImportFriends
from laurels.dispatch import Service
from laurels.server.handlers import served_operations
from laurels.server.live import LIVE
from tests.server.callers import refusal
from tests.server.conftest import Local

HOOK = {"url": "http://127.0.0.1:9/HUSH", "secret": "whsec_" + "a" * 32}
OWN_HOOK = HOOK | {"url": "http://127.0.0.1:9/"}
FILES = {
    Import: "player,id,score,name,clan\n{0},row,7,Renamed,green\n",
    ImportFriends: "player,friend\n{0},pal\n",
}
RANDOM = re.compile(r'"(id|key|token|name)":"(lk_|ey|[0-9a-f]{12})[^"]*"|(?<=run\\")[0-9a-f]{20}')


def values_for(operation, board, player, id):
    """By field. Each names something that the other side has, or would change it."""
    profile = {"name": "Renamed", "attrs": {"clan": "green", "secret": None}}
    report = {"player": player, "id": "new", "score": 7, **profile}
    values = {
        **report,
        "board": board,
        "id": id if "{id}" in operation.path else "new",
        "name": "nightly" if "{name}" in operation.path else "Renamed",
        "attr": "clan",
        "claim": "payment",
        "q": "Name",
        "players": [player],
        "scores": [report if "{board}" in operation.path else {"board": board, **report}],
        "friends": ["pal"],
        "add": ["pal"],
        "remove": ["HUSH-friend"],
        "visibility": "private",
        "devices": [],
        "role": "admin",
        "title": "Renamed",
        "passed": True,
        "channel": {"type": "webhook", **OWN_HOOK},
        **OWN_HOOK,
    }
    if operation.request is Import:
        return {"board": board, "attr": ["clan"], "name": "name", "player": "player"}
    return values


class Sent(NamedTuple):
    method: str
    path: str
    options: dict


def call_of(operation, board, player, id, game=None):
    values, path, query, body = values_for(operation, board, player, id), operation.path, {}, {}
    values |= {"game": game} if game else {}
    for field in msgspec.structs.fields(operation.request):
        if field.name not in values:
            assert not field.required, f"give `{field.name}` a value in values_for"
        elif f"{{{field.name}}}" in path:
            path = path.replace(f"{{{field.name}}}", values[field.name])
        else:
            (body if field.name in operation.body else query)[field.name] = values[field.name]
    options = {"params": query, "json": body or None}
    if operation.request in FILES:
        options = {"params": query, "content": FILES[operation.request].format(player)}
    return Sent("HEAD" if operation is LIVE else operation.method, path, options)


def in_order():
    """Reads first and deletions last, so that each finds something to act on."""
    turns = {"GET": 0, "PUT": 1, "DELETE": 3}
    ordered = sorted(served_operations(), key=lambda each: (turns.get(each.method, 2), -len(each.path)))
    return [*ordered[: -sum(each.method == "DELETE" for each in ordered)], *ordered]


def fill_theirs(local, game):
    """Returns the id of a key of theirs. Nothing with HUSH in it may be seen from outside."""
    query = f"?game={game}"
    for board in ("theirs", "open"):
        rules = {"game": game, "segments": ["clan"], "review_beyond": 100, "public": board == "open"}
        local.ok("PUT", f"/v1/boards/{board}", **rules, title="Open" if board == "open" else "HUSH")
    for player in ("1001", "1002"):
        local.ok("POST", "/v1/boards/open/scores", player=player, id="m1", score=5)
        local.ok("POST", "/v1/boards/theirs/scores", player=player, id="m1", score=500, meta="HUSH")
        local.ok("POST", "/v1/boards/theirs/scores", player=player, id="m2", score=5, meta="HUSH")
        local.ok(
            "PUT",
            f"/v1/players/{player}{query}",
            name=f"Name of {player}",
            attrs={"clan": "red", "secret": "HUSH", "HUSH": "yes"},
            devices=[{"channel": "fcm", "address": "HUSH"}],
            visibility="anonymous",
            timezone="Asia/Tokyo",
        )
        local.ok("PUT", f"/v1/players/{player}/friends{query}", friends=["HUSH-friend", "1001"])
    channel = {"type": "webhook", **HOOK}
    local.ok("PUT", f"/v1/digests/nightly{query}", board="theirs", text="HUSH", channel=channel)
    local.ok("PUT", f"/v1/webhooks/nightly{query}", **HOOK)
    return local.ok("POST", "/v1/keys", role="read", game=game, name="HUSH")["id"]


def all_of_theirs(local, game):
    paths = ["digests", "digests/nightly/runs", "webhooks"]
    paths += [f"players/{id}{part}" for id in ("1001", "1002") for part in ("", "/friends")]
    paths = [f"{path}?game={game}" for path in paths]
    paths += [
        f"boards/{board}{part}" for board in ("theirs", "open") for part in ("", "/export?reports=true")
    ]
    keys = [key for key in local.ok("GET", "/v1/keys")["keys"] if key["name"] == "HUSH"]
    return keys, [local("GET", f"/v1/{path}").raise_for_status().text for path in paths]


@pytest.fixture
def alone(tmp_path, clock):
    """A second server."""
    with closing(Service(tmp_path / "alone", clock)) as service, asyncio.Runner() as runner:
        yield (other := Local(service, runner))
        other.app.close()


@pytest.mark.parametrize(("mine", "theirs"), [("chess", "default"), ("default", "chess")])
def test_a_games_key_gets_the_answers_of_a_server_with_no_other_game_and_changes_none(
    local, alone, clock, mine, theirs
):
    their_key, keys = fill_theirs(local, theirs), {}
    clock.advance(seconds=1)  # Past the times that their reports were given.
    for server in (local, alone):
        server.service.senders.send_run = lambda run: None
        key = server.ok("POST", f"/v1/keys?game={mine}", role="admin")["key"]
        assert server.ok("PUT", "/v1/boards/mine", key, segments=["clan"], retain_days=9)["game"] == mine
        server.ok("POST", "/v1/boards/mine/scores", key, player="1001", id="m1", score=1)
        keys[server] = key, server.ok("POST", "/v1/players/1001/token", key)["token"]
    before, answered = all_of_theirs(local, theirs), set()

    for operation in in_order():
        ids = ["m1", their_key] if "{id}" in operation.path else ["m1"]
        games = [None, theirs] if "game" in operation.request.__struct_fields__ else [None]
        calls = product(("theirs", "open", "mine"), ("1002", "1001"), ids, games)
        for sent in {repr(each): each for each in (call_of(operation, *values) for values in calls)}.values():
            for who in (0, 1) if operation.access in ("public", "own or public", "own") else (0,):
                reply = local(sent.method, sent.path, keys[local][who], **sent.options)
                assert "HUSH" not in reply.text and reply.status_code not in (422, 500), (sent, reply.text)
                answered |= {operation} if reply.is_success else set()
                if operation.request in (SetBoard, Import) and "/mine" not in sent.path:
                    # Names are unique across the server, so this much cannot be hidden.
                    assert refusal(reply) in ((409, "conflict"), (403, "forbidden"))
                    continue
                expected = alone(sent.method, sent.path, keys[alone][who], **sent.options)
                assert reply.status_code == expected.status_code, sent
                assert RANDOM.sub("", reply.text) == RANDOM.sub("", expected.text), sent
    assert all_of_theirs(local, theirs) == before
    assert all(
        issubclass(each.request, InGame) or "board" in each.path or each.path in ("/v1/scores", "/v1/key")
        for each in answered
    )
    assert len(answered) > len(served_operations()) / 2
    assert refusal(local("GET", "/metrics", keys[local][0])) == (403, "forbidden")


@pytest.mark.parametrize("game", ["default", "chess"])
def test_a_limited_key_reads_and_changes_nothing_outside_its_boards(local, game):
    their_key = fill_theirs(local, game)
    local.ok("PUT", "/v1/boards/level-1", game=game, segments=["clan"])
    key = local.ok("POST", "/v1/keys", role="admin", boards=["level-*"])["key"]
    local.ok("POST", "/v1/boards/level-1/scores", key, player="1001", id="m1", score=1)
    token = local.ok("POST", f"/v1/players/1001/token?game={game}", key)["token"]
    before, has_joined = all_of_theirs(local, game), False

    for operation, board, player in product(in_order(), ("theirs", "open", "level-1"), ("1002", "1001")):
        has_joined |= operation.method != "GET"
        sent = call_of(operation, board, player, their_key if "/keys" in operation.path else "m1", game)
        for secret in (key, token):
            reply = local(sent.method, sent.path, secret, **sent.options)
            assert "HUSH" not in reply.text and "Tokyo" not in reply.text, (sent, reply.text)
            assert reply.status_code not in (422, 500), (sent, reply.text)
            assert has_joined or "Name of 1002" not in reply.text, sent
            assert not reply.is_success or re.search("/(boards|players|scores|key$)", sent.path), sent
            if board != "level-1" and "{board}" in operation.path:
                keyless = local(sent.method, sent.path, None, **sent.options)
                assert reply.status_code == 403 or reply.text == keyless.text, sent
                assert reply.is_success == keyless.is_success, sent
    assert all_of_theirs(local, game) == before
    assert refusal(local("GET", "/metrics", key)) == (403, "forbidden")


@pytest.fixture
def limited(local):
    """A write key for the board `b`. The player 1001 is on `a`."""
    for board in "ab":
        local.ok("PUT", f"/v1/boards/{board}", segments=["clan"], public=True)
    local.ok(
        "POST", "/v1/boards/a/scores", player="1001", score=5, name="Ada", attrs={"clan": "red", "age": "9"}
    )
    local.ok("PUT", "/v1/players/1001", visibility="anonymous", devices=[{"channel": "fcm", "address": "x"}])
    return local.ok("POST", "/v1/keys", role="write", boards=["b"])["key"]


def test_a_key_for_one_board_cannot_rename_hide_or_unmask_a_player_of_another(local, limited):
    before = local.ok("GET", "/v1/boards/a/top"), local.ok("GET", "/v1/players/1001")
    unknown = local("GET", "/v1/players/1002", limited)
    assert local("GET", "/v1/players/1001", limited).text == unknown.text.replace("1002", "1001")
    assert refusal(unknown) == (404, "player_not_found")
    assert refusal(local("PUT", "/v1/players/1001", limited, json={"visibility": "private"})) == (
        403,
        "forbidden",
    )

    report = {"player": "1001", "score": 7, "name": "Mallory", "attrs": {"clan": "blue"}}
    reply = local.ok("POST", "/v1/boards/b/scores", limited, **report)
    assert (reply["status"], reply["ignored"]) == ("counted", ["name", "attrs"])
    scores = [report, report | {"player": "bo"}, {"player": "1001", "score": 8}]
    batch = local.ok("POST", "/v1/boards/b/scores/batch", limited, scores=scores)
    assert (batch["counted"], batch["ignored"]) == (3, 1)
    assert local.ok("GET", "/v1/players/bo", limited)["name"] == "Mallory"

    together = [
        report | {"board": "b", "player": "bo"},
        {"board": "b", "player": "1001", "score": 9, "name": "M"},
    ]
    results = local.ok("POST", "/v1/scores", limited, scores=together)["results"]
    assert [each.get("ignored") for each in results] == [None, ["name"]]
    refused = local("POST", "/v1/scores", limited, json={"scores": [*together, report | {"board": "a"}]})
    assert refusal(refused) == (403, "forbidden")

    seen = local.ok("GET", "/v1/players/1001", limited)
    assert (seen["name"], seen["attrs"], seen["devices"], seen["partial"]) == (
        "Ada",
        {"clan": "red"},
        [],
        True,
    )
    assert local.ok("GET", "/v1/boards/a/top", limited)["entries"][0]["player"] is None
    assert (local.ok("GET", "/v1/boards/a/top"), local.ok("GET", "/v1/players/1001")) == before


def test_a_limited_key_cannot_rename_a_player_in_the_commit_that_puts_them_on_another_board(local, limited):
    for number in range(5):
        report = {"player": f"new-{number}", "score": 1}
        local.together(
            [
                local.send("POST", "/v1/boards/a/scores", json=report | {"name": "Ada"}),
                local.send("POST", "/v1/boards/b/scores", limited, json=report | {"name": "Mallory"}),
            ]
        )
        assert local.ok("GET", f"/v1/players/new-{number}")["name"] == "Ada"


def test_a_limited_key_has_the_players_who_are_on_no_other_board(local, limited):
    local.ok("PUT", "/v1/players/cy", attrs={"age": "9"})
    early = local.ok("PUT", "/v1/players/cy", limited, name="Cy")
    assert (early["name"], early["attrs"], early["partial"]) == ("Cy", {}, True)
    assert local("GET", "/v1/players/cy", limited).status_code == 404
    assert "ignored" not in local.ok(
        "POST", "/v1/boards/b/scores", limited, player="cy", score=1, name="Cyrus"
    )
    whole = local.ok("PUT", "/v1/players/cy", limited, visibility="anonymous")
    assert whole == local.ok("GET", "/v1/players/cy", limited) == local.ok("GET", "/v1/players/cy")
    assert refusal(local("PUT", "/v1/players/cy?game=chess", limited, json={})) == (403, "forbidden")


def test_a_limited_key_sees_friends_only_as_its_boards_show_them(local, limited):
    local.ok("PUT", "/v1/players/1001/friends", friends=["bo", "cy"])
    local.ok("POST", "/v1/boards/b/scores", player="bo", score=1)
    route = "/v1/boards/b/players/1001/friends"
    assert (local.ok("GET", route)["total"], local.ok("GET", route, limited)["total"]) == (1, 0)
    local.ok("POST", "/v1/boards/b/scores", player="1001", score=1)
    assert local.ok("GET", route, limited)["total"] == 2
    assert local.ok("GET", "/v1/players/1001/friends", limited)["friends"] == ["bo"]


def test_a_limited_key_lists_only_its_own_players_and_knows_its_reach(local, limited):
    def listed(query):
        found = local.ok("GET", f"/v1/players?{query}", limited)["players"]
        return [(each["player"], each["attrs"], each["devices"]) for each in found]

    assert listed("q=ada") == listed("q=1001") == listed("") == []
    local.ok("POST", "/v1/boards/b/scores", player="1001", score=1)
    assert listed("q=ada") == listed("board=b") == [("1001", {"clan": "red"}, [])]
    for query in ("board=a", "banned=true"):
        assert refusal(local("GET", f"/v1/players?{query}", limited)) == (403, "forbidden")
    own = local.ok("GET", "/v1/key", limited)
    assert own == {
        "id": local.ok("GET", "/v1/keys")["keys"][-1]["id"],
        "role": "write",
        "boards": ["b"],
        "game": None,
    }
    assert refusal(local("GET", "/v1/key", None)) == (401, "unauthorized")


def test_a_repeated_request_makes_one_key_and_shows_its_secret_once(local):
    wanted = {"role": "read", "name": "mat", "request_id": "r1"}
    first, second = (local.ok("POST", "/v1/keys", **wanted) for _ in range(2))
    assert second == first | {"key": None}
    assert refusal(local("POST", "/v1/keys", json=wanted | {"role": "admin"})) == (409, "conflict")
    assert local.ok("POST", "/v1/keys", **wanted, game="chess")["key"]
    assert local.ok("GET", "/v1/key", first["key"])["role"] == "read"
    local.ok("DELETE", f"/v1/keys/{first['id']}")
    assert local.ok("POST", "/v1/keys", **wanted)["id"] != first["id"]
    assert refusal(local("GET", "/v1/key", first["key"])) == (401, "unauthorized")


def test_a_token_is_for_one_games_player(local):
    for board, game in (("arena", "default"), ("blitz", "chess")):
        local.ok("PUT", f"/v1/boards/{board}", game=game)
        local.ok("POST", f"/v1/boards/{board}/scores", player="1001", score=1)
    token = local.ok("POST", "/v1/players/1001/token?game=chess")["token"]
    assert local.ok("GET", "/v1/boards/blitz/players/1001/scores", token)["total"] == 1
    assert refusal(local("GET", "/v1/boards/arena/players/1001/scores", token)) == (404, "board_not_found")
    local.ok("DELETE", "/v1/players/1001")
    local.ok("GET", "/v1/boards/blitz/top", token)
    local.ok("DELETE", "/v1/players/1001?game=chess")
    assert refusal(local("GET", "/v1/boards/blitz/top", token)) == (401, "unauthorized")
