"""Deliveries after the clock has been put back."""

from laurels.features.digests.queue import targets
from laurels.rules.times import DAY
from tests.features.digests.test_scheduler import subscribe, told


def test_digests_run_again_and_are_not_taken_for_those_sent_in_the_leap(rig, receiver, clock):
    rig.fill(1, windows=["all"])
    rig.digest(receiver.channel, at="20:00")
    rig.tick(days=1, hours=8)
    assert len(receiver.messages) == 1
    clock.advance(days=-1, hours=-8)
    rig.db.reset_clock()
    for hours in (0, 8, 24):
        rig.tick(hours=hours)
    assert len({message["id"] for message in receiver.messages}) == 3


def test_a_run_that_was_waiting_in_the_leap_is_sent(rig, receiver, clock):
    rig.fill(1, windows=["all"])
    rig.digest(receiver.channel)
    clock.advance(days=365)
    rig.start()
    clock.advance(days=-365)
    rig.db.reset_clock()
    rig.tick()
    assert (rig.status.sent, rig.status.started) == (1, clock.now)


def test_webhooks_hear_of_periods_that_truly_finished_and_of_no_others(rig, receiver, clock):
    board = rig.fill(1, grace=0)
    subscribe(rig, receiver)
    clock.advance(days=5)
    board.submit("ada", 5)
    clock.advance(days=1)
    board.submit("bo", 5)
    rig.housekeeper.run_round()
    clock.advance(days=-5)
    rig.db.reset_clock()
    rig.tick()
    assert told(receiver) == [("period.finished", "2026-03-04"), ("period.revised", "2026-03-04")]
    assert receiver.accepted[-1].event["data"]["total"] == 2
    rig.tick(days=1)
    assert told(receiver)[2:] == [("period.finished", "2026-03-05")]


def test_a_turn_of_the_rate_that_was_reserved_in_a_leap_holds_up_no_one(rig, receiver):
    rig.fill(1)
    rig.digest(receiver.channel, rate=10)
    with rig.store.sql_transaction() as execute:
        ((id,),) = execute("SELECT target FROM targets", ())
        assert [targets.reserve_rate(execute, id, now, 5) for now in (DAY, 7, 7)] == [DAY, 7, 12]
