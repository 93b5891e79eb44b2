"""A period settles once, and each award is claimed once."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import pytest

from laurels import dispatch
from laurels.api.audit import GetAudit
from laurels.api.awards import ClaimAward, ListAwards, ListPeriodAwards, Settle
from laurels.api.boards import DeleteBoard, GetBoard, Rebuild
from laurels.api.errors import Error
from laurels.api.members import SetMember
from laurels.api.players import ErasePlayer
from laurels.api.reports import Approve, Void
from laurels.api.standings import Top
from laurels.api.upkeep import Backup, Compact, ResetClock, Verify
from laurels.features.awards import settler, settling
from laurels.store import Item
from tests.deployment import Deployment, refused

DAY = "2026-03-04"
FINISH, DUE = "2026-03-05T01:00", "2026-03-05T02:00"
TIERS = [
    {"name": "gold", "top_rank": 1, "reward": {"gems": 50}},
    {"name": "silver", "top_rank": 2, "reward": 0},
    {"name": "rest", "top_percent": 100},
]
only_sqlite = pytest.mark.parametrize("back_end", ["sqlite"])
only_postgres = pytest.mark.parametrize("back_end", ["postgres"])
pytestmark = pytest.mark.usefixtures("tiny")


def contest(deployment, name="arena", **rules):
    board = deployment.board(name, **{"windows": ["daily"], "tiers": TIERS} | rules)
    for player, score in [("a", 30), ("b", 20), ("c", 10)]:
        board.submit(player, score, id="first")
    return board


def awards(deployment, player, **fields):
    return deployment.call(ListAwards, player=player, **fields).awards


def won(deployment, players="abc"):
    return {
        player: [each.tier for each in found] for player in players if (found := awards(deployment, player))
    }


def claim(deployment, player, award, claim="c1"):
    return deployment.call(ClaimAward, player=player, id=award.id, claim=claim).status


def stored(deployment):
    return deployment.service.store.reader.item_numbers(Item.AWARDS, 0, 1000)


def restored(backup, folder, clock):
    dispatch.restore(io.BytesIO(backup), folder)
    return closing(Deployment(folder, clock))


WINNERS = {"a": ["gold"], "b": ["silver"]}


def test_a_period_settles_after_its_grace_and_settle_after(deployment, clock):
    contest(deployment)
    clock.set("2026-03-05T01:59:59")
    assert won(deployment) == {}
    clock.set(DUE)
    (first,) = awards(deployment, "a")
    assert (first.board, first.period, first.rank, first.reward) == ("arena", DAY, 1, {"gems": 50})
    deployment.call(Rebuild)
    for _ in deployment.lives():
        assert won(deployment) == WINNERS
        assert awards(deployment, "a") == [first]
        deployment.call(Verify)


def test_an_award_is_claimed_once(deployment, clock):
    contest(deployment)
    clock.set(DUE)
    (award,) = awards(deployment, "a")
    with refused("award_not_found"):
        claim(deployment, "b", award)
    assert claim(deployment, "a", award) == "claimed"
    for _ in deployment.lives():
        assert claim(deployment, "a", award) == "duplicate"
        with refused("conflict", "another `claim`"):
            claim(deployment, "a", award, "c2")
        assert won(deployment) == {"b": ["silver"]}


ACTS = {
    "ban": lambda board: board.deployment.set_player("a", banned=True),
    "disqualify": lambda board: board.call(SetMember, player="a", disqualified=True),
    "void": lambda board: board.call(Void, player="a", id="first"),
    "backfill": lambda board: board.submit("c", 99, at=DAY, backfill=True),
    "import": lambda board: board.load([{"player": "c", "score": 99, "at": DAY, "id": "i"}]),
    "replace": lambda board: board.load([{"player": "c", "score": 9, "at": DAY, "id": "i"}], replace=True),
    "rewrite": lambda board: board.set(order="asc", rewrite=True),
    "delete": lambda board: board.call(DeleteBoard),
}


@only_sqlite
@pytest.mark.parametrize("act", ACTS)
def test_a_server_that_was_down_settles_before_a_moderator_acts(deployment, clock, act):
    board = contest(deployment)
    deployment.close()
    clock.set("2026-03-09T00:00")
    deployment.open()
    ACTS[act](board)
    assert won(deployment) == ({"b": ["silver"]} if act in ("ban", "disqualify") else WINNERS)


@only_sqlite
@pytest.mark.parametrize("act", ACTS)
def test_a_moderators_act_before_settling_changes_who_wins(deployment, clock, act):
    board = contest(deployment)
    clock.set(FINISH)
    ACTS[act](board)
    clock.set(DUE)
    overtaken, removed = {"a": ["silver"], "c": ["gold"]}, {"b": ["gold"], "c": ["silver"]}
    expected = {"ban": removed, "void": removed, "backfill": overtaken, "import": overtaken, "delete": {}}
    expected |= {
        "disqualify": removed,
        "replace": {"c": ["gold"]},
        "rewrite": {"b": ["silver"], "c": ["gold"]},
    }
    assert won(deployment) == expected[act]


def test_a_ban_withdraws_unclaimed_awards_until_it_is_undone(deployment, clock):
    contest(deployment)
    clock.set(DUE)
    (of_a,), (of_b,) = awards(deployment, "a"), awards(deployment, "b")
    claim(deployment, "b", of_b)
    for player in "ab":
        deployment.set_player(player, banned=True)
    assert won(deployment) == {}
    with refused("award_not_found", "banned"):
        claim(deployment, "a", of_a)
    assert claim(deployment, "b", of_b) == "duplicate"
    deployment.set_player("a", banned=False)
    assert awards(deployment, "a") == [of_a]


def test_a_disqualification_withdraws_that_boards_awards_only(deployment, clock):
    board, _ = contest(deployment), contest(deployment, "other")
    clock.set(DUE)
    here, there = awards(deployment, "a")
    board.call(SetMember, player="a", disqualified=True)
    for _ in deployment.lives():
        assert awards(deployment, "a") == [there]
        assert won(deployment, "bc") == {"b": ["silver", "silver"]}
    board.call(SetMember, player="a", disqualified=False)
    assert awards(deployment, "a") == [here, there]
    board.call(SetMember, player="a", disqualified=True)
    board.call(DeleteBoard)
    with refused("award_not_found", "disqualified"):
        claim(deployment, "a", here)


def test_nothing_settles_until_a_freeze_is_lifted(deployment, clock):
    board = contest(deployment, freeze_at="2026-03-04T23:00Z", retain_days=1, history=1)
    clock.set("2026-03-04T23:30")
    board.submit("c", 99)
    clock.advance(days=100)
    deployment.call(Compact)
    assert won(deployment) == {}
    with refused("conflict", "frozen"):
        board.call(Settle, period=DAY)
    board.set(freeze_at=None)
    assert won(deployment) == {"a": ["silver"], "c": ["gold"]}


@only_sqlite
def test_each_scheduled_season_has_its_own_awards(deployment, clock):
    board = contest(deployment, windows=["season"], schedule={"cron": "0 */6 * * *", "hours": 2})
    clock.advance(hours=6)
    board.submit("a", 1)
    clock.advance(days=1)
    assert [each.period for each in awards(deployment, "a")] == [f"{DAY}T12:00", f"{DAY}T18:00"]


def test_a_held_report_delays_only_its_own_period(deployment, clock):
    board = contest(deployment, review_beyond=100)
    board.submit("c", 500, id="odd")
    clock.advance(days=1)
    board.submit("b", 1)
    clock.advance(days=10)
    assert won(deployment) == {"b": ["gold"]}
    with refused("conflict", "1 of its reports are held"):
        board.call(Settle, period=DAY)
    board.call(Approve, player="c", id="odd")
    clock.advance(days=89)  # The 90 days began with the approval.
    assert won(deployment) == {"a": ["silver"], "c": ["gold"]}


@only_sqlite
def test_a_held_report_that_can_no_longer_be_approved_stops_delaying(deployment, clock):
    contest(deployment, review_beyond=100, retain_days=3).submit("c", 500)
    clock.advance(days=2)
    assert won(deployment) == {}
    clock.advance(days=2)
    assert won(deployment) == WINNERS


@only_sqlite
def test_an_admin_settles_sooner_and_it_is_audited(deployment, clock):
    board = contest(deployment)
    with refused("conflict", "has not finished"):
        board.call(Settle, period="current")
    clock.set(FINISH)
    assert [board.call(Settle, reason="checked").awards for _ in range(2)] == [2, 0]
    clock.set(DUE)
    assert won(deployment) == WINNERS
    entries = [each for each in deployment.call(GetAudit).entries if each.action == "settle"]
    assert [(each.board, each.name, each.reason) for each in entries] == [("arena", DAY, "checked")]


@only_sqlite
def test_periods_that_finished_before_the_reward_give_none(deployment, clock):
    board = contest(deployment, tiers=[])
    clock.set(FINISH)
    with refused("conflict", "had a `reward`"):
        board.call(Settle)
    board.set(tiers=TIERS, rewrite=True)
    board.submit("c", 1)
    clock.advance(days=2)
    assert won(deployment) == {"c": ["gold"]}


@only_sqlite
@pytest.mark.parametrize(("rewrite", "reward"), [(False, {"gems": 50}), (True, "fixed")])
def test_a_finished_period_keeps_its_rewards_unless_they_are_rewritten(deployment, clock, rewrite, reward):
    board = contest(deployment)
    clock.set(FINISH)
    board.set(tiers=[{"name": "gold", "top_rank": 1, "reward": "fixed"}], rewrite=rewrite)
    clock.set(DUE)
    assert [each.reward for each in awards(deployment, "a")] == [reward]


@only_sqlite
def test_a_period_that_overlaps_a_settled_one_gives_nothing(deployment, clock):
    board = contest(deployment)
    clock.set(DUE)
    board.set(timezone="America/Los_Angeles", rewrite=True)  # 4 March is open again there.
    clock.set("2026-03-05T20:00")
    board.submit("c", 1)
    clock.advance(days=2)
    assert won(deployment) == WINNERS | {"c": ["gold"]}
    for _ in deployment.lives():
        with refused("conflict", "overlaps a period that has already settled"):
            board.call(Settle, period=DAY)
        assert board.call(Settle, period="2026-03-05").awards == 0


@only_sqlite
def test_the_period_to_settle_is_by_default_the_last_to_finish(deployment, clock):
    schedule = {"cron": "0 18 * * fri", "hours": 48}
    clock.set("2026-03-07T12:00")
    board = contest(deployment, windows=["season"], schedule=schedule, settle_after=30 * 86_400)
    daily = deployment.board("daily", windows=["daily"], tiers=TIERS)
    clock.set("2026-03-08T21:00")
    reply = board.call(Settle)
    assert (reply.period, reply.awards) == ("2026-03-06T18:00", 2)
    clock.set("2026-03-14T00:30")
    assert (board.call(Settle).period, daily.call(Settle).period) == ("2026-03-06T18:00", "2026-03-12")


@only_sqlite
def test_days_in_players_own_zones_do_not_count_as_overlapping(deployment, clock):
    board = contest(deployment, local_days=True)
    clock.advance(days=1)
    board.submit("a", 1)
    clock.advance(days=7)
    assert won(deployment, "a") == {"a": ["gold", "gold"]}


def test_awards_last_90_days_whatever_is_retained(deployment, clock):
    contest(deployment, retain_days=1, history=1, settle_after=5 * 86_400)
    clock.advance(days=4)
    deployment.call(Compact)  # It must leave the period whole.
    clock.set("2026-06-08T00:59:59")
    assert deployment.call(Compact).periods == 1
    assert won(deployment) == WINNERS
    (of_a,), (of_b,) = awards(deployment, "a"), awards(deployment, "b")
    claim(deployment, "a", of_a)
    clock.advance(seconds=1)
    deployment.service.settler.run_round()
    assert won(deployment) == {}
    assert claim(deployment, "a", of_a) == "duplicate"
    with refused("award_not_found", "expired"):
        claim(deployment, "b", of_b)
    clock.advance(days=1)
    deployment.service.settler.run_round()
    assert stored(deployment) == []


@only_sqlite
def test_erasure_takes_the_awards_and_claims_but_moves_none(deployment, clock):
    contest(deployment)
    clock.set(DUE)
    claim(deployment, "a", awards(deployment, "a")[0])
    for player in "ab":
        deployment.call(ErasePlayer, player=player)
        with refused("player_not_found"):
            awards(deployment, player)
        deployment.set_player(player)
    assert won(deployment) == {}
    assert deployment.service.store.reader.items(Item.CLAIMS, list(range(5))) == {}


def test_a_restore_gives_the_same_ids(deployment, clock, tmp_path):
    contest(deployment)
    before = b"".join(deployment.call(Backup))
    clock.set(DUE)
    (of_a,), (of_b,) = awards(deployment, "a"), awards(deployment, "b")
    claim(deployment, "a", of_a)
    with restored(before, tmp_path / "before", clock) as other:
        assert (awards(other, "a"), awards(other, "b")) == ([of_a], [of_b])
    with restored(b"".join(deployment.call(Backup)), tmp_path / "after", clock) as other:
        assert (claim(other, "a", of_a), awards(other, "b")) == ("duplicate", [of_b])


@only_sqlite
def test_games_have_their_own_awards(deployment, clock):
    contest(deployment)
    contest(deployment, "other", game="chess")
    clock.set(DUE)
    (here,), (there,) = awards(deployment, "a"), awards(deployment, "a", game="chess")
    assert (here.board, there.board) == ("arena", "other")
    with refused("award_not_found"):
        claim(deployment, "a", there)


@only_sqlite
def test_a_period_that_a_wrong_clock_ended_settles_again_but_pays_nobody_twice(deployment, clock):
    board = contest(deployment)
    clock.advance(days=30)
    claim(deployment, "a", awards(deployment, "a")[0])
    board.submit("d", 1)
    clock.advance(days=-30)
    deployment.call(ResetClock)
    assert won(deployment) == {}
    board.submit("c", 25)
    clock.advance(days=1)
    board.submit("b", 1)
    clock.advance(days=1)
    assert won(deployment) == {"b": ["gold"], "c": ["silver"]}
    deployment.call(Verify)


def crowd(deployment, **rules):
    tiers = [
        {"name": "high", "score": Decimal("30.5"), "reward": 1},
        {"name": "unpaid", "top_percent": 40},
        {"name": "low", "top_percent": 90, "reward": [2.5]},
    ]
    board = deployment.board(windows=["daily"], tiers=tiers, **rules)
    board.submit_each(**{f"p{number}": number * 7 % 37 for number in range(80)})
    return board


def check_against_the_page(board):
    entries = board.call(Top, period=DAY, limit=100).entries
    assert {entry.tier for entry in entries} == {"high", "unpaid", "low", None}
    for entry in entries:
        found = [(each.rank, each.tier) for each in awards(board.deployment, entry.player)]
        assert found == [(entry.rank, entry.tier)] * (entry.tier in ("high", "low"))
    return sum(entry.tier in ("high", "low") for entry in entries)


@pytest.mark.parametrize("ties", ["first", "dense"])
def test_awards_in_many_chunks_agree_with_the_page(deployment, clock, monkeypatch, ties):
    monkeypatch.setattr(settling, "CHUNKS_A_COMMIT", 2)
    board = crowd(deployment, ties=ties)
    board.rows()
    clock.set(DUE)
    check_against_the_page(board)


@only_postgres
def test_two_servers_settle_once_and_let_one_claim_win(deployment, clock, tmp_path, monkeypatch):
    monkeypatch.setattr(settling, "CHUNKS_A_COMMIT", 1)
    board = crowd(deployment)
    clock.set(DUE)

    def try_claim(number):
        try:
            return claim(servers[number % 2], "p5", award, f"claim-{number}")
        except Error as error:
            return error.code

    with (
        closing(Deployment(tmp_path / "b", clock, deployment.ledger)) as other,
        ThreadPoolExecutor(8) as pool,
    ):
        servers = [deployment, other]
        (award,), same = pool.map(lambda server: awards(server, "p5"), servers)
        assert same == [award]
        count = check_against_the_page(board)
        assert sorted(pool.map(try_claim, range(8))) == ["claimed"] + ["conflict"] * 7
        other.service.store.catch_up()
        other.service.settler.run_round()
        assert len(stored(deployment)) == -(-count // 7)


@only_postgres
def test_a_server_leaves_a_large_period_to_another_until_that_one_stalls(
    deployment, clock, tmp_path, monkeypatch
):
    board = crowd(deployment)
    clock.set(DUE)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(settling, "winners_of", lambda *_: 1 / 0)
        deployment.service.settler.run_round()
    with closing(Deployment(tmp_path / "b", clock, deployment.ledger)) as other:
        other.service.settler.run_round()
        assert stored(other) == []
        monkeypatch.setattr(settler, "TAKEOVER_SECONDS", 0)
        other.service.settler.run_round()
        assert stored(other)
    check_against_the_page(board)


@only_sqlite
def test_a_period_waits_for_an_import_that_is_being_stored(deployment, clock):
    board, seen = contest(deployment), []
    clock.set(FINISH)

    def fall_due(stage, done, total):
        if settling.is_being_imported(reader := deployment.service.store.reader, reader.board("arena")):
            clock.set(DUE)
            seen.append(won(deployment))

    rows = [
        {"player": player, "score": score, "at": DAY, "id": "i"} for player, score in [("b", 50), ("c", 60)]
    ]
    board.load(rows, batch_rows=1, progress=fall_due)
    assert seen and not any(seen)
    assert won(deployment) == {"b": ["silver"], "c": ["gold"]}


@only_sqlite
def test_rules_that_cannot_give_awards_are_refused(deployment):
    for windows, cause in [(["all"], "never ends"), (["last7d", "daily"], "overlap")]:
        with refused("invalid", cause):
            deployment.board(windows=windows, tiers=TIERS)
    board = contest(deployment)
    with refused("invalid", "must stay first"):
        board.set(windows=["weekly", "daily"], rewrite=True)
    for reward, code in [
        ("x" * 3000, "too_large"),
        (2**64, "invalid"),
        (Decimal("0." + "1" * 30), "invalid"),
    ]:
        with refused(code, "reward"):
            board.set(tiers=[{"name": "gold", "top_rank": 1, "reward": reward}])
    board.set(tiers=[{"name": "gold", "top_rank": 1, "reward": {"usd": Decimal("1.5"), "é": [None, True]}}])
    for _ in deployment.lives():
        assert board.call(GetBoard).tiers[0].reward == {"usd": 1.5, "é": [None, True]}


@only_sqlite
def test_a_reward_that_nobody_can_win_is_refused(deployment):
    def make(first, second, reward=1, **rules):
        tiers = [{"name": "first"} | first, {"name": "second", "reward": reward} | second]
        deployment.board(windows=["daily"], tiers=tiers, **rules)

    for wide, narrow in [
        ({"top_rank": 10}, {"top_rank": 1}),
        ({"top_percent": 10}, {"top_percent": 5}),
        ({"top_percent": 10}, {"top_rank": 1}),
        ({"top_percent": 100}, {"score": 5}),
        ({"score": 5}, {"score": 6}),
    ]:
        with refused("invalid", "Nobody can win the tier 'second'"):
            make(wide, narrow)
        make(wide, narrow, reward=None)
        make(narrow, wide)
    make({"score": 5}, {"score": 6}, order="asc")
    league = {"size": 4, "divisions": ["tin", "gold"]}
    make({"top_rank": 3, "division": "tin"}, {"top_rank": 1}, league=league)
    with refused("invalid", "Nobody can win"):
        make({"top_rank": 3}, {"top_rank": 1, "division": "tin"}, league=league)


@pytest.mark.parametrize("reward", [float("nan"), {"gems": [float("inf")]}, [Decimal("NaN")]])
@only_sqlite
def test_a_reward_has_only_finite_numbers(deployment, reward):
    with refused("invalid", "reward"):
        deployment.board(windows=["daily"], tiers=[{"name": "gold", "top_rank": 1, "reward": reward}])


def test_a_period_says_whether_it_has_settled_and_what_became_of_each_award(deployment, clock):
    board = contest(deployment, tiers=[{"name": "all", "top_percent": 100, "reward": 1}])
    board.submit_each(**{f"p{score}": score for score in range(40, 70)})

    def state(**fields):
        reply = board.call(ListPeriodAwards, **fields)
        return reply.state, reply.total, [(each.rank, each.player, each.status) for each in reply.awards]

    assert state(period=DAY) == ("open", 0, [])
    clock.set(FINISH)
    assert state() == ("pending", 0, [])
    clock.set(DUE)
    assert state(limit=2, offset=1) == ("settled", 33, [(2, "p68", "unclaimed"), (3, "p67", "unclaimed")])
    deployment.call(ClaimAward, player="p69", id=board.call(ListPeriodAwards).awards[0].id, claim="paid")
    deployment.set_player("p68", banned=True)
    deployment.call(ErasePlayer, player="p67")
    assert state(limit=3)[1:] == (
        32,
        [(1, "p69", "claimed"), (2, "p68", "withdrawn"), (4, "p66", "unclaimed")],
    )
    assert deployment.board("plain", windows=["daily"]).call(ListPeriodAwards).state == "no_rewards"
