"""Players: their fields, who may see them, and their friend lists."""

import pytest

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.players import ChangeFriends, GetFriends, GetPlayer, SetFriends
from laurels.api.reports import ListReports
from laurels.api.standings import Around, Friends, GetHistogram, Rank, Segments, Top
from laurels.rules.viewers import STRANGER, TRUSTED
from tests.deployment import refused


@pytest.fixture
def arena(deployment):
    arena = deployment.board(windows=["daily"], segments=["guild"])
    for player, score in [("shy", 30), ("b", 20), ("c", 10)]:
        arena.submit(player, score, name=player.title(), meta={"by": player}, attrs={"guild": "owls"})
    deployment.call(SetFriends, player="c", friends=["shy", "b"])
    return arena


def test_only_the_fields_sent_change_and_attributes_merge(deployment):
    devices = [{"channel": "fcm", "address": "token"}]
    deployment.set_player("a", name="Ada", attrs={"country": "GB", "guild": "owls"}, devices=devices)
    deployment.set_player("a", attrs={"guild": None, "level": "3"}, timezone="Asia/Tokyo", notify=False)
    for life in deployment.lives():
        ada = deployment.call(GetPlayer, player="a")
        assert (ada.name, ada.attrs) == ("Ada", {"country": "GB", "level": "3"}), life
        assert (ada.timezone, ada.notify, ada.devices[0].address) == ("Asia/Tokyo", False, "token"), life


def test_a_bad_time_zone_changes_nothing(deployment):
    deployment.set_player("a", name="Ada")
    with refused("invalid", "Mars/Olympus"):
        deployment.set_player("a", name="Martian", timezone="Mars/Olympus")
    assert deployment.call(GetPlayer, player="a").name == "Ada"


def test_attribute_names_are_bounded(deployment):
    deployment.set_player("a", attrs={f"n{n}": "v" for n in range(limits.ATTRIBUTE_NAMES)})
    with refused(("too_large", "invalid")):
        deployment.set_player("b", attrs={"one more": "v"})
    with refused(("too_large", "invalid")):
        deployment.board().submit("b", 1, attrs={"one more": "v"})


def test_an_anonymous_player_is_ranked_but_named_only_to_keys_and_themself(deployment, arena):
    deployment.set_player("shy", visibility="anonymous")
    for viewer in (STRANGER, deployment.token_of("b")):
        for page in (arena.call(Top, viewer), arena.call(Around, viewer, player="b")):
            first = page.entries[0]
            assert (first.rank, first.score, first.player, first.name, first.meta) == (
                1,
                30,
                None,
                None,
                None,
            )
    for viewer in (TRUSTED, deployment.token_of("shy")):
        first = arena.call(Top, viewer).entries[0]
        assert (first.player, first.name, first.meta) == ("shy", "Shy", {"by": "shy"})
    assert arena.rows(Friends, player="c") == [(1, "b", 20), (2, "c", 10)]


def test_a_private_player_is_in_no_total_but_sees_their_own_score(deployment, arena):
    deployment.set_player("shy", visibility="private")
    assert arena.rows() == arena.rows(Friends, player="c") == [(1, "b", 20), (2, "c", 10)]
    assert arena.call(GetHistogram).total == arena.call(Top, segment="guild:owls").total == 2
    (owls,) = arena.call(Segments, attr="guild").entries
    assert (owls.score, owls.players) == (30, 2)
    own = arena.rank("shy", deployment.token_of("shy"))
    assert (own.score, own.rank, own.percentile) == (30, None, None)


@pytest.mark.parametrize("visibility", ["anonymous", "private"])
@pytest.mark.parametrize("kind", [Rank, Around])
def test_a_hidden_id_answers_exactly_as_an_unknown_one(deployment, arena, clock, visibility, kind):
    # Their own day differs from the board's, and the refusal must not give that away.
    arena.set(local_days=True, rewrite=True)
    deployment.set_player("shy", visibility=visibility, timezone="Pacific/Kiritimati")

    def refusal(player, viewer):
        with pytest.raises(Error) as caught:
            arena.call(kind, viewer, player=player)
        return caught.value.code, caught.value.detail.replace(player, "ID")

    for viewer in (STRANGER, deployment.token_of("b")):
        assert refusal("shy", viewer) == refusal("unheard-of", viewer)


def test_a_banned_player_leaves_finished_periods_too_and_their_reports_are_kept(deployment, arena, clock):
    clock.advance(days=2)
    deployment.set_player("shy", banned=True)
    assert arena.submit("shy", 99).standings == {}
    assert arena.rows(period="2026-03-04") == [(1, "b", 20), (2, "c", 10)]
    assert arena.call(ListReports, player="shy").total == 2
    deployment.set_player("shy", banned=False)
    assert arena.rank("shy", period="2026-03-04").rank == 1
    assert arena.rows() == [(1, "shy", 99)]


def test_a_period_keeps_the_segments_that_it_ended_with(deployment, arena, clock):
    clock.set("2026-03-05T00:00Z")
    deployment.set_player("b", attrs={"guild": "elk"})
    for life in deployment.lives():
        assert arena.rank("b", period="previous", segment="guild:owls").rank == 2, life
        assert arena.rows(period="previous", segment="guild:elk") == [], life


def test_an_attribute_moves_at_once_after_the_clock_has_stepped_back(deployment, arena, clock):
    arena.set(windows=["all"])
    clock.advance(minutes=10)
    deployment.set_player("b", attrs={"guild": "elk"})
    clock.advance(minutes=-5)
    deployment.set_player("b", attrs={"guild": "yak"})
    for life in deployment.lives():
        assert arena.rows(segment="guild:yak") == [(1, "b", 20)], life


def test_a_segments_value_may_hold_a_colon(deployment, arena):
    deployment.set_player("b", attrs={"guild": "eu:1"})
    assert arena.rows(segment="guild:eu:1") == [(1, "b", 20)]


def test_a_friend_list_is_one_way(deployment, arena):
    page = arena.call(Friends, player="c", limit=1, offset=1)
    assert (page.total, page.entries[0].player, page.me.rank, page.me.global_rank) == (3, "b", 3, 3)
    assert arena.rows(Friends, player="b") == [(1, "b", 20)]


def test_an_unranked_player_still_sees_their_friends(deployment, arena):
    deployment.call(SetFriends, player="watcher", friends=["c"])
    page = arena.call(Friends, player="watcher")
    assert (page.me, [(entry.rank, entry.global_rank) for entry in page.entries]) == (None, [(1, 3)])


def test_a_friend_list_holds_a_hundred_thousand(deployment, arena):
    deployment.call(SetFriends, player="c", friends=["b", *range(limits.FRIENDS - 1)])
    with refused("too_large"):
        deployment.call(ChangeFriends, player="c", add=["shy"])
    with refused("too_large"):
        deployment.load_friends({"c": ["shy"]})
    deployment.call(ChangeFriends, player="c", add=["shy"], remove=["b"])
    assert len(deployment.call(GetFriends, player="c").friends) == limits.FRIENDS
    assert arena.rows(Friends, player="c") == [(1, "shy", 30), (2, "c", 10)]
