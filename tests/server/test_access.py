"""Who may call what."""

import re

import jwt
import pytest

from tests.server.callers import refusal

# Each caller asks about the board `closed`, unless its name ends in `open`; and about the player ada.
ADMINS = {"admin"}
BOARD_ADMINS = ADMINS | {"admin here"}
WRITERS = BOARD_ADMINS | {"write"}
READERS = WRITERS | {"read"}
OWNERS = READERS | {"ada's token"}
ONLOOKERS = OWNERS | {"bo's token", "nobody, open", "admin elsewhere, open", "ada's token elsewhere, open"}
# Players belong to no board, so a key's limit does not apply to them.
ELSEWHERE = {"admin elsewhere", "admin elsewhere, open"}
EVERYONE = ONLOOKERS | ELSEWHERE | {"nobody", "ada's token elsewhere", "a wrong key", "a wrong key, open"}

BOARD = "/v1/boards/{board}"
MAY_CALL = {
    "GET /healthz": EVERYONE,
    "GET /readyz": EVERYONE,
    "GET /openapi.json": EVERYONE,
    "GET /docs": EVERYONE,
    "GET /": EVERYONE,
    "GET /b/{board}": EVERYONE,
    "GET /b/{board}/": EVERYONE,
    "GET /b/{board}/qr.svg": EVERYONE,
    "GET /assets/{folder}/{file}": EVERYONE,
    "GET /metrics": READERS - {"admin here"},
    "GET /v1/boards": READERS | ELSEWHERE,
    "POST /v1/rebuild": ADMINS,
    "POST /v1/compact": ADMINS,
    "POST /v1/verify": ADMINS,
    "GET /v1/clock": ADMINS,
    "POST /v1/clock/accept": ADMINS,
    "POST /v1/clock/reset": ADMINS,
    "GET /v1/backup": ADMINS,
    f"PUT {BOARD}": BOARD_ADMINS,
    f"GET {BOARD}": READERS,
    f"DELETE {BOARD}": BOARD_ADMINS,
    f"POST {BOARD}/scores": WRITERS,
    f"POST {BOARD}/scores/batch": WRITERS,
    "POST /v1/scores": WRITERS | ELSEWHERE,  # Each board in its body is checked too.
    f"GET {BOARD}/top": ONLOOKERS,
    f"GET {BOARD}/players/{{player}}": ONLOOKERS,
    f"GET {BOARD}/players/{{player}}/around": ONLOOKERS,
    f"GET {BOARD}/rank": ONLOOKERS,
    f"GET {BOARD}/segments/{{attr}}": ONLOOKERS,
    f"GET {BOARD}/histogram": ONLOOKERS,
    f"GET {BOARD}/periods": ONLOOKERS,
    f"GET {BOARD}/search": ONLOOKERS,
    f"GET {BOARD}/players/{{player}}/history": ONLOOKERS,
    f"GET {BOARD}/live": ONLOOKERS,
    f"GET {BOARD}/players/{{player}}/friends": OWNERS,
    f"GET {BOARD}/players/{{player}}/league": ONLOOKERS - {"bo's token"},
    f"GET {BOARD}/players/{{player}}/scores": OWNERS,
    f"POST {BOARD}/ranks": READERS,
    f"GET {BOARD}/held": READERS,
    f"GET {BOARD}/members": READERS,
    f"PUT {BOARD}/members/{{player}}": WRITERS,
    f"DELETE {BOARD}/members/{{player}}": WRITERS,
    f"GET {BOARD}/export": READERS,
    f"POST {BOARD}/import": BOARD_ADMINS,
    f"DELETE {BOARD}/players/{{player}}/scores/{{id}}": BOARD_ADMINS,
    f"POST {BOARD}/players/{{player}}/scores/{{id}}/approve": BOARD_ADMINS,
    f"POST {BOARD}/players/{{player}}/scores/{{id}}/restore": BOARD_ADMINS,
    "PUT /v1/players/{player}": WRITERS | ELSEWHERE,
    "GET /v1/players/{player}": READERS | ELSEWHERE,
    "GET /v1/players/{player}/standings": {
        each for each in EVERYONE if "nobody" not in each and "wrong" not in each
    },
    "DELETE /v1/players/{player}": ADMINS,
    "PUT /v1/players/{player}/friends": WRITERS | ELSEWHERE,
    "PATCH /v1/players/{player}/friends": WRITERS | ELSEWHERE,
    "GET /v1/players/{player}/friends": READERS | ELSEWHERE,
    "POST /v1/players/{player}/token": WRITERS | ELSEWHERE,
    "GET /v1/players/{player}/awards": OWNERS
    | ELSEWHERE
    | {"ada's token elsewhere", "ada's token elsewhere, open"},
    "POST /v1/players/{player}/awards/{id}/claim": WRITERS | ELSEWHERE,
    f"GET {BOARD}/awards": READERS,
    f"GET {BOARD}/groups": READERS,
    f"POST {BOARD}/players/{{player}}/scores/{{id}}/correct": BOARD_ADMINS,
    "GET /v1/players": READERS | ELSEWHERE,
    "GET /v1/key": READERS | ELSEWHERE,
    f"POST {BOARD}/settle": BOARD_ADMINS,
    "POST /v1/friends/import": ADMINS,
    "POST /v1/keys": ADMINS,
    "GET /v1/keys": ADMINS,
    "GET /v1/audit": ADMINS,
    "DELETE /v1/keys/{id}": ADMINS,
    "GET /v1/digests": ADMINS,
    "PUT /v1/digests/{name}": ADMINS,
    "GET /v1/digests/{name}": ADMINS,
    "DELETE /v1/digests/{name}": ADMINS,
    "POST /v1/digests/{name}/runs": ADMINS,
    "GET /v1/digests/{name}/runs": ADMINS,
    "GET /v1/digests/{name}/runs/{id}": ADMINS,
    "POST /v1/digests/{name}/runs/{id}/replay": ADMINS,
    "GET /v1/webhooks": ADMINS,
    "PUT /v1/webhooks/{name}": ADMINS,
    "GET /v1/webhooks/{name}": ADMINS,
    "DELETE /v1/webhooks/{name}": ADMINS,
    "POST /v1/webhooks/{name}/replay": ADMINS,
    "GET /v1/deliveries": ADMINS,
    "POST /v1/deliveries/pause": ADMINS,
    "POST /v1/deliveries/resume": ADMINS,
}


@pytest.fixture
def keys(local):
    for board in ("closed", "open", "other"):
        local.ok("PUT", f"/v1/boards/{board}", public=board == "open")
        local.ok("POST", f"/v1/boards/{board}/scores", player="ada", score=1)

    def key(role, boards=None):
        return local.ok("POST", "/v1/keys", role=role, boards=boards)["key"]

    def token(player, maker):
        return local.ok("POST", f"/v1/players/{player}/token", maker)["token"]

    return {
        "nobody": None,
        "a wrong key": "wrong",
        "read": key("read"),
        "write": key("write"),
        "admin": key("admin"),
        "admin here": key("admin", ["closed"]),
        "admin elsewhere": key("admin", ["other"]),
        "ada's token": token("ada", key("write")),
        "bo's token": token("bo", key("write")),
        "ada's token elsewhere": token("ada", key("write", ["other"])),
    }


def test_every_route_admits_exactly_the_callers_in_the_table(local, keys):
    for route in local.app.router.routes:
        name = f"{route.method} {route.path}"
        assert name in MAY_CALL, f"say in MAY_CALL who may call {name}"
        admitted = set()
        for caller in EVERYONE:
            who, _, board = caller.partition(", ")
            template = route.path.replace("{folder}/{file}", "shared/look.css")
            path = re.sub("{.*?}", "ada", template.replace("{board}", board or "closed"))
            # The unknown parameter stops an admitted call before it changes anything.
            reply = local(route.method, f"{path}?unknown=1", keys[who])
            if reply.status_code in (200, 308, 422):
                admitted.add(caller)
            else:
                unknown = who in ("nobody", "a wrong key")
                assert refusal(reply) == ((401, "unauthorized") if unknown else (403, "forbidden")), name
        assert admitted == MAY_CALL[name], name


def test_without_a_key_a_closed_board_looks_like_a_missing_one(local, keys):
    for route in local.app.router.routes:
        if route.path.startswith(BOARD):
            closed, missing = (
                local(route.method, re.sub("{.*?}", "ada", route.path.replace("{board}", board)), None)
                for board in ("closed", "missing")
            )
            assert (closed.status_code, closed.headers["www-authenticate"]) == (401, "Bearer")
            assert (closed.headers, closed.content) == (missing.headers, missing.content)


def test_a_limited_key_lists_only_its_boards(local, keys):
    def listed(who):
        return [rules["board"] for rules in local.ok("GET", "/v1/boards", keys[who])["boards"]]

    assert listed("admin elsewhere") == ["other"]
    assert listed("read") == ["closed", "open", "other"]


def test_only_an_admin_of_all_boards_may_ban(local, keys):
    for who in ("write", "admin here"):
        assert refusal(local("PUT", "/v1/players/ada", keys[who], json={"banned": True})) == (
            403,
            "forbidden",
        )
    assert not local.ok("GET", "/v1/players/ada")["banned"]
    assert local.ok("PUT", "/v1/players/ada", keys["admin"], banned=True)["banned"]


def test_only_an_admin_of_all_boards_may_date_an_attribute(local, keys):
    dated = {"attrs": {"clan": "red"}, "since": "2020-01-01"}
    for who in ("write", "admin here"):
        assert refusal(local("PUT", "/v1/players/ada", keys[who], json=dated)) == (403, "forbidden")
    assert local.ok("PUT", "/v1/players/ada", keys["admin"], **dated)["attrs"]["clan"] == "red"


def test_only_an_admin_may_backfill(local, keys):
    scores, report = "/v1/boards/closed/scores", {"player": "cy", "score": 5, "backfill": True}
    assert refusal(local("POST", scores, keys["write"], json=report)) == (403, "forbidden")
    batch = local.ok("POST", f"{scores}/batch", keys["write"], scores=[{"player": "di", "score": 1}, report])
    assert batch["counted"] == 1
    assert [(each["index"], each["code"]) for each in batch["refused"]] == [(1, "forbidden")]
    assert local("GET", "/v1/boards/closed/players/cy").status_code == 404
    assert local.ok("POST", scores, keys["admin here"], **report)["status"] == "counted"


def test_a_revoked_key_and_its_tokens_stop_at_once(local, keys):
    key = local.ok("POST", "/v1/keys", role="write")
    token = local.ok("POST", "/v1/players/ada/token", key["key"])["token"]
    for secret in (key["key"], token):
        local.ok("GET", "/v1/boards/closed/top", secret)
    local.ok("DELETE", f"/v1/keys/{key['id']}")
    for secret in (key["key"], token):
        assert refusal(local("GET", "/v1/boards/closed/top", secret)) == (401, "unauthorized")


def test_a_token_lasts_an_hour(local, keys, clock):
    made = local.ok("POST", "/v1/players/ada/token")
    assert made["expires"] == "2026-03-04T13:00:00Z"
    clock.advance(seconds=3599)
    local.ok("GET", "/v1/boards/closed/players/ada/scores", made["token"])
    clock.advance(seconds=1)
    assert refusal(local("GET", "/v1/boards/closed/top", made["token"])) == (401, "unauthorized")


def test_an_erased_players_token_does_not_pass_to_a_new_player_of_that_id(local, keys):
    local.ok("GET", "/v1/boards/closed/players/ada", keys["ada's token"])
    local.ok("DELETE", "/v1/players/ada")
    local.ok("POST", "/v1/boards/closed/scores", player="ada", score=2)
    assert local("GET", "/v1/boards/closed/players/ada", keys["ada's token"]).status_code == 401


@pytest.mark.parametrize(("secret", "algorithm"), [("x" * 32, "HS256"), (None, "none")])
def test_a_token_that_this_ledger_did_not_sign_is_refused(local, keys, secret, algorithm):
    claims = jwt.decode(keys["ada's token"], options={"verify_signature": False})
    assert local("GET", "/v1/boards/closed/top", jwt.encode(claims, secret, algorithm)).status_code == 401


@pytest.mark.parametrize("header", [b"", b"Bearer", b"Basic YTpi", b"Bearer \xff\xfe", b"Bearer a.b.c"])
def test_a_malformed_authorization_is_a_401_even_on_a_public_board(local, keys, header):
    reply = local("GET", "/v1/boards/open/top", None, headers={"authorization": header})
    assert refusal(reply) == (401, "unauthorized")


def test_any_origin_may_make_public_and_token_reads_and_no_others(local, keys):
    for path, allowed in (("top", "*"), ("players/ada/friends", "*"), ("export", None), ("scores", None)):
        preflight = local("OPTIONS", f"/v1/boards/open/{path}", None)
        assert preflight.status_code == 204
        assert preflight.headers.get("access-control-allow-origin") == allowed
        assert ("authorization" in preflight.headers.get("access-control-allow-headers", "")) == bool(allowed)
        for key in (None, keys["read"]):
            reply = local("GET", f"/v1/boards/open/{path}", key)
            assert reply.headers.get("access-control-allow-origin") == allowed


def test_a_players_standings_cover_only_the_boards_that_the_caller_reaches(local, keys):
    def boards(who):
        return [
            each["board"] for each in local.ok("GET", "/v1/players/ada/standings", keys[who])["standings"]
        ]

    assert boards("read") == boards("bo's token") == ["closed", "open", "other"]
    assert boards("admin elsewhere") == boards("ada's token elsewhere") == ["other"]
