"""Who may do what on the member routes."""

from tests.server.callers import refusal


def test_only_an_admin_disqualifies_and_only_a_members_own_boards_change_them(local):
    for board in ("a", "b"):
        local.ok("PUT", f"/v1/boards/{board}")
    writer = local.ok("POST", "/v1/keys", role="write")["key"]
    limited = local.ok("POST", "/v1/keys", role="admin", boards=["b"])["key"]
    assert local("PUT", "/v1/boards/a/members/ada", writer).json()["disqualified"] is False
    reply = local("PUT", "/v1/boards/a/members/ada", writer, json={"disqualified": False})
    assert refusal(reply) == (403, "forbidden")
    assert refusal(local("PUT", "/v1/players/ada", limited, json={"name": "Eve"})) == (403, "forbidden")
    for player in ("ada", "nobody"):  # A limited key cannot tell the two apart.
        reply = local("PUT", f"/v1/boards/b/members/{player}", limited, json={"disqualified": True})
        assert refusal(reply) == (404, "player_not_found")
    local.ok("PUT", "/v1/boards/b/members/ada", limited)
    assert local.ok("PUT", "/v1/boards/b/members/ada", limited, disqualified=True)["disqualified"]


def test_the_same_id_in_another_game_is_no_member(local):
    local.ok("PUT", "/v1/boards/a", entry="members")
    local.ok("PUT", "/v1/boards/b", game="chess")
    chess = local.ok("POST", "/v1/keys", role="admin", game="chess")["key"]
    local.ok("PUT", "/v1/boards/b/members/ada", chess)
    reply = local("POST", "/v1/boards/a/scores", json={"player": "ada", "score": 1})
    assert refusal(reply) == (409, "not_member")
    for method, path in [("PUT", "members/ada"), ("DELETE", "members/ada"), ("GET", "members")]:
        assert refusal(local(method, f"/v1/boards/a/{path}", chess)) == (404, "board_not_found")
