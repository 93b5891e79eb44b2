"""No route shows a report that a freeze hides. A new route is tested without being listed here."""

import itertools
import json

import msgspec

from laurels.api.operations import OPERATIONS
from laurels.server.live import LIVE
from tests.server.conftest import running_locally
from tests.server.test_live import Listener

BOARD = "/v1/boards/b"
RULES = {
    "public": True,
    "keep": "sum",
    "windows": ["daily", "all"],
    "teams": ["clan"],
    "max_attempts": 9,
    "league": {"size": 4, "divisions": ["low", "high"], "promote": 1, "demote": 1},
    "tiers": [{"name": "first", "top_rank": 1, "reward": 1}],
    "settle_after": 0,
}
# Each request is made with every mix of the VALUES that it needs, and with each of the OPTIONS that it takes.
VALUES = {"board": ["b"], "player": ["bo", "new"], "attr": ["clan"], "score": [15], "q": ["bo", "new"]}
OPTIONS = [
    {},
    {"window": "all"},
    {"window": "all", "details": True},
    {"period": "2026-03-04"},
    {"period": "2026-03-04", "segment": "clan:red", "details": True},
    {"window": "all", "best": 1},
]
WITHOUT_A_KEY = [each for each in OPERATIONS.values() if each.access in ("public", "own or public", "own")]


def targets(operation):
    names = [each.name for each in msgspec.structs.fields(operation.request) if each.required]
    assert set(names) <= VALUES.keys(), f"Add to VALUES what {operation.path} needs."
    for *values, options in itertools.product(*map(VALUES.get, names), OPTIONS):
        if options.keys() <= set(operation.request.__struct_fields__):
            given = dict(zip(names, values, strict=True)) | options
            query = {name: value for name, value in given.items() if f"{{{name}}}" not in operation.path}
            yield operation.path.format(**given), json.dumps(query)


def replies(local, key, operations):
    found = {}
    for operation in operations:
        for path, query in targets(operation):
            reply = local(operation.method, path, key, params=json.loads(query))
            assert reply.status_code < 429, reply.text
            found[operation.path, path, query] = reply.status_code, reply.json()
    return found


def start(local, clock, **rules):
    local.ok("PUT", BOARD, **RULES | rules)
    for player, score, clan in [("ada", 20, "red"), ("bo", 10, "red"), ("cy", 5, "blue")]:
        local.ok(
            "POST", f"{BOARD}/scores", player=player, score=score, id="1", name=player, attrs={"clan": clan}
        )
    local.ok("PUT", "/v1/players/new", name="new", attrs={"clan": "red"})
    local.ok("PUT", "/v1/players/bo/friends", friends=["ada", "new"])
    clock.advance(hours=1)
    local.ok("PUT", BOARD, freeze_at=clock().isoformat())


def send_more(local, clock):
    """They change the leader, the teams, a streak and who moves up, and they start a new period."""
    for day in range(2):
        for player, score in [("bo", 100), ("new", 17)]:
            local.ok(
                "POST", f"{BOARD}/scores", player=player, score=score, id=f"later{day}", metrics={"wins": 1}
            )
        clock.advance(hours=12)


def test_a_freeze_leaks_through_no_route(tmp_path, clock):
    """Two servers differ only in the reports that come after the freeze."""
    began, seen, by_key = clock(), [], []
    for gets_more in (False, True):
        clock.now = began
        with running_locally(tmp_path / str(gets_more), clock) as server:
            start(server, clock)
            if gets_more:
                send_more(server, clock)
            clock.now = began.replace(day=5, hour=13)
            tokens = [server.ok("POST", f"/v1/players/{each}/token")["token"] for each in ("bo", "new")]
            limited = server.ok("POST", "/v1/keys", role="admin", boards=["other"])["key"]
            seen.append([replies(server, key, WITHOUT_A_KEY) for key in (*tokens, None)])
            seen[-1].append(server.ok("GET", f"{BOARD}/top?window=all", limited))
            by_key.append(replies(server, server.KEY, WITHOUT_A_KEY))
    assert seen[1] == seen[0]
    for operation in WITHOUT_A_KEY:
        its = [target for target in by_key[0] if target[0] == operation.path]
        assert any(by_key[0][each] != by_key[1][each] for each in its) or operation.path.endswith("/awards")
        shown = [body for status, body in map(seen[1][0].get, its) if status == 200]
        assert shown, f"{operation.path} answered nothing. Add to VALUES or RULES what it needs."
        if operation.path.startswith("/v1/boards/"):
            assert all(body.get("frozen") for body in shown), operation.path


def test_every_other_route_needs_a_key(local, clock):
    start(local, clock)
    token = local.ok("POST", "/v1/players/bo/token")["token"]
    walked = {(each.method, each.path) for each in (*WITHOUT_A_KEY, LIVE)}
    others = [each for each in local.app.router.routes if each.path.startswith("/v1/")]
    others = [each for each in others if (each.method, each.path) not in walked]
    assert {f"{BOARD}/export", f"{BOARD}/scores"} <= {each.path.replace("{board}", "b") for each in others}
    for route in others:
        path = route.path.format(board="b", player="bo", id="1", name="n")
        assert [local(route.method, path, key).status_code for key in (None, token)] == [401, 403], path


def test_a_stream_is_told_of_the_freeze_and_of_nothing_after_it(local, clock):
    start(local, clock)
    local.ok("PUT", BOARD, freeze_at="2026-03-04T14:00:00Z")
    public, keyed = Listener(local, "window=all&details=true"), Listener(local, "window=all", local.KEY)
    before = public.next()
    assert "frozen" not in before and keyed.players() == ["ada", "bo", "cy"]
    clock.advance(hours=1)
    assert public.next() == before | {"frozen": True}
    local.ok("POST", f"{BOARD}/scores", player="bo", score=100, id="later")
    assert keyed.players() == ["bo", "ada", "cy"]
    local.ok("PUT", "/v1/players/cy", banned=True)
    assert public.next()["entries"] == before["entries"][:2]
    local.ok("PUT", BOARD, freeze_at=None)
    assert public.players() == ["bo", "ada"]


def test_a_digest_shows_the_frozen_standings(local, clock):
    start(local, clock, windows=["all"], league=None, tiers=[])
    channel = {"type": "webhook", "url": "http://127.0.0.1:8751/", "secret": "whsec_" + "A" * 32}
    text = "{score} {rank} {total} {friend_rank} {leader} {streak}"
    local.ok("PUT", "/v1/digests/nightly", board="b", channel=channel, text=text)

    def previews():
        bodies = [{}, {"players": ["bo", "new"]}]
        runs = [local.ok("POST", "/v1/digests/nightly/runs", dry_run=True, **body) for body in bodies]
        return [(run["total"], [each["text"] for each in run["messages"]]) for run in runs]

    clock.advance(days=1)
    before = previews()
    assert before[1][1][0].startswith("10 2 3 2 ada 1")
    for player in ("bo", "new"):
        local.ok("POST", f"{BOARD}/scores", player=player, score=100, id="later")
    assert previews() == before
    local.ok("PUT", BOARD, freeze_at=None)
    assert previews() != before
