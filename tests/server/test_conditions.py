"""A change that must not make what it names."""

import pytest

from tests.server.callers import refusal

HOOK = {"url": "https://example.com/hook", "secret": "whsec_" + "A" * 32}
BODIES = {
    "player": {"visibility": "private", "devices": [{"channel": "fcm", "address": "abc"}]},
    "board": {"public": True},
    "digest": {"board": "b", "channel": {"type": "webhook", **HOOK}},
    "webhook": HOOK,
}


@pytest.mark.parametrize("kind", BODIES)
def test_with_if_match_a_put_changes_what_exists_and_makes_nothing(local, kind):
    local.ok("PUT", "/v1/boards/b")
    path, body, missing = f"/v1/{kind}s/x", BODIES[kind], (404, f"{kind}_not_found")
    made = local.ok("PUT", path, **body)
    assert local("PUT", path, json=body, headers={"if-match": "*"}).json() == made
    assert refusal(local("PUT", path, json=body, headers={"if-match": '"7"'})) == (422, "invalid")
    local.ok("DELETE", path)
    assert refusal(local("PUT", path, json=body, headers={"if-match": "*"})) == missing
    assert refusal(local("PUT", path, json=body | {"must_exist": True})) == missing
    assert refusal(local("GET", path)) == missing


@pytest.mark.parametrize("banned", [True, False])
def test_a_ban_alone_makes_no_player_unless_it_asks_to(local, banned):
    local.ok("PUT", "/v1/players/ada")
    local.ok("DELETE", "/v1/players/ada")
    assert refusal(local("PUT", "/v1/players/ada", json={"banned": banned})) == (404, "player_not_found")
    assert local.service.player_number("ada") is None
    assert local.ok("PUT", "/v1/players/ada", banned=banned, must_exist=False)["banned"] is banned
