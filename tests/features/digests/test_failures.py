"""Whatever goes wrong, everyone gets their message, and a repeat has the same id."""

import threading
from collections import defaultdict
from contextlib import closing

import pytest

from laurels.features.digests.channels import outcomes
from laurels.features.digests.delivery import sender
from laurels.features.digests.delivery.dead_devices import drop_noted
from laurels.features.digests.queue import leases
from tests.features.digests.doubles.apns import ApnsDouble
from tests.features.digests.doubles.fcm import FcmDouble, failure
from tests.features.digests.doubles.receiver import HANG
from tests.features.digests.doubles.wechat import WechatDouble
from tests.features.digests.rig import counts


def check_delivered(receiver, players):
    """Everyone was told, and no message or batch ever changed its id."""
    assert receiver.by_player.keys() == {f"p{number}" for number in range(players)}
    ids = {
        (message["player"], message["id"]) for attempt in receiver.attempts for message in attempt.messages
    }
    assert len(ids) == len({id for _, id in ids}) == players
    batches = {(each.id, tuple(message["id"] for message in each.messages)) for each in receiver.attempts}
    assert len(batches) == len({id for id, _ in batches})
    assert sum(len(members) for _, members in batches) == players


def test_a_receiver_that_fails_hangs_and_throttles_still_gets_everything(rig, receiver, monkeypatch):
    monkeypatch.setattr(outcomes, "TIMEOUT_SECONDS", 0.2)
    refusals = defaultdict(lambda: iter([500, (429, {"retry-after": "7"}), 400]))

    # Not by chance, which would now and then use up one batch's attempts.
    def behave(attempt):
        if len(receiver.attempts) == 5:
            return HANG
        is_every_third_batch = int(attempt.id.rpartition("-")[2]) % 12 == 0
        return next(refusals[attempt.id], 200) if is_every_third_batch else 200

    receiver.behave = behave
    rig.fill(300)
    rig.digest(receiver.channel | {"batch": 4})
    rig.start()
    assert counts(rig.finish()) == ("done", 300, 300, 0)
    assert len(receiver.attempts) >= 75 + 3 * 25
    check_delivered(receiver, 300)


def test_retry_after_holds_every_slice(rig, receiver):
    rig.fill(200)
    rig.digest(receiver.channel | {"batch": 1})
    receiver.behave = lambda attempt: (429, {"retry-after": "120"}) if len(receiver.attempts) == 3 else 200
    rig.run()
    rig.tick(seconds=119)
    assert len(receiver.attempts) == 3
    rig.tick(seconds=2)
    assert counts(rig.status) == ("done", 200, 200, 0)


def test_failures_back_off_become_dead_letters_and_are_replayed(rig, receiver, clock):
    rig.fill(50)
    rig.digest(receiver.channel | {"batch": 5}, attempts=4)
    tries = []
    receiver.behave = lambda attempt: tries.append((attempt.id, clock())) or 503
    rig.start()
    assert counts(rig.finish(step_seconds=0.5)) == ("done", 50, 0, 50)
    first = [at for id, at in tries if id == tries[0][0]]
    assert len(first) == 4
    assert first[3] - first[2] > first[2] - first[1] > first[1] - first[0]
    assert (rig.status.error, rig.db.deliveries().dead) == ("The receiver answered 503.", 50)
    receiver.behave = lambda attempt: 200
    assert counts(rig.db.replay_digest("nightly", rig.run_id, wait=False)) == ("running", 50, 0, 0)
    assert counts(rig.finish()) == ("done", 50, 50, 0)
    check_delivered(receiver, 50)


def test_a_batch_that_is_always_refused_stops_no_other(rig, receiver):
    rig.fill(50)
    rig.digest(receiver.channel | {"batch": 5}, attempts=2)
    receiver.behave = lambda attempt: 422 if attempt.id == receiver.attempts[0].id else 200
    rig.start()
    assert counts(rig.finish()) == ("done", 50, 45, 5)


def test_a_retried_batch_keeps_its_members_though_players_join_and_the_server_restarts(rig, receiver):
    board = rig.fill(20)
    rig.digest(receiver.channel | {"batch": 6})
    receiver.behave = lambda attempt: 500
    rig.run()
    board.submit("newcomer", 7)
    rig.close()
    rig.open()
    receiver.behave = lambda attempt: 200
    rig.finish()
    check_delivered(receiver, 20)


def test_a_worker_with_an_older_snapshot_leaves_nobody_out(rig, receiver, clock, monkeypatch):
    monkeypatch.setattr(sender, "TURN_SECONDS", 0)
    board = rig.fill(2)
    rig.digest(receiver.channel | {"batch": 2}, spread=2, include=["friend_rank"])
    rig.run()
    board.submit_many([{"player": f"p{number}", "score": number} for number in range(2, 30)])
    clock.advance(seconds=2)
    rig.worker_takes_a_turn()
    run = rig.finish()
    assert (run.skipped, run.sent) == (0, len(receiver.by_player))
    assert run.sent > 10


def test_a_sender_that_outlives_its_lease_changes_nothing(rig, receiver, clock):
    rig.fill(40)
    rig.digest(receiver.channel | {"batch": 10})
    stalled = threading.Event()
    receiver.behave = lambda attempt: stalled.set() or HANG if len(receiver.attempts) == 2 else 200
    rig.start()
    with closing(rig.senders.new_sender()) as slow:
        thread = threading.Thread(target=slow.take_turn, args=(None,))
        thread.start()
        assert stalled.wait(60)
        rig.tick(seconds=leases.LEASE_SECONDS - 1)
        assert len(receiver.attempts) == 2
        rig.tick(seconds=2)
        receiver.released.set()
        thread.join()
    assert (counts(rig.status), len(receiver.attempts)) == (("done", 40, 40, 0), 6)
    check_delivered(receiver, 40)


def test_what_is_held_up_past_expires_becomes_dead_letters(rig, receiver):
    rig.fill(5)
    rig.digest(receiver.channel)
    rig.start()
    rig.tick(hours=9)
    assert (counts(rig.status), receiver.attempts) == (("done", 5, 0, 5), [])
    rig.db.replay_digest("nightly", rig.run_id, wait=False)
    assert counts(rig.finish()) == ("done", 5, 5, 0)


def test_deleting_a_digest_or_its_board_ends_its_runs(rig, receiver):
    rig.fill(5)
    rig.digest(receiver.channel)
    rig.start()
    rig.db.delete_board("steps")
    assert "no board" in rig.finish().error
    rig.fill(5)
    rig.start()
    rig.db.delete_digest("nightly")
    rig.drain()
    assert (receiver.attempts, rig.db.deliveries().running) == ([], 0)


def test_the_queue_and_the_log_name_no_player(rig, receiver, caplog):
    rig.db.set_board("steps").submit("ada-lovelace", 5, name="Countess")
    rig.digest(receiver.channel, text="{name} {player}", attempts=1)
    receiver.behave = lambda attempt: 500
    assert rig.run(players=["ada-lovelace"]).dead == 1
    with rig.store.sql_transaction() as execute:
        rows = [execute(f"SELECT * FROM {table}", ()) for table in ("runs", "slices", "slice_members")]
    assert all(rows)
    for private in ("ada-lovelace", "Countess", receiver.secret):
        assert private not in repr(rows) + caplog.text


def devices(channel, *addresses):
    return [{"channel": channel, "address": address} for address in addresses]


def test_fcm_drops_dead_tokens_and_retries_only_who_failed(rig):
    rig.fill(4)
    for player, addresses in {"p0": ["aa", "gone"], "p1": ["bb"], "p2": ["gone-too"]}.items():
        rig.db.set_player(player, devices=devices("fcm", *addresses) + devices("apns", "gone"))
    with FcmDouble() as fcm:
        fcm.devices = {("token", "aa"), ("token", "bb")}
        rig.digest(fcm.channel)
        assert (counts(rig.run()), rig.status.skipped) == (("done", 2, 2, 0), 2)
        assert [each.address for each in rig.db.player("p0").devices] == ["aa", "gone"]
        assert [each.channel for each in rig.db.player("p2").devices] == ["apns"]
        fcm.shown.clear()
        fcm.scripted = [failure(503, "UNAVAILABLE")]
        assert counts(rig.run()) == ("running", 2, 1, 0)
        assert counts(rig.finish()) == ("done", 2, 2, 0)
        assert sorted(each["notification"]["body"] for each in fcm.shown) == ["0", "1"]


def test_a_worker_has_a_dead_apns_token_dropped_unless_it_was_registered_since(
    rig, clock, tmp_path, monkeypatch
):
    rig.fill(2)
    rig.db.set_player("p0", devices=devices("apns", "aa"))
    rig.db.set_player("p1", devices=devices("apns", "bb"))
    with ApnsDouble(tmp_path) as apns:
        monkeypatch.setenv("SSL_CERT_FILE", str(apns.certificate))
        apns.unregistered = {"aa": clock().timestamp() + 1, "bb": clock().timestamp() - 1}
        rig.digest(apns.channel)
        rig.start()
        rig.worker_takes_a_turn()
    drop_noted(rig.store)
    assert [len(rig.db.player(player).devices) for player in ("p0", "p1")] == [0, 1]


@pytest.mark.parametrize(("expires", "tries"), [(3600, 4), (7200, 8)])
def test_an_apns_outage_is_waited_out_for_no_longer_than_expires(rig, tmp_path, monkeypatch, expires, tries):
    with ApnsDouble(tmp_path) as apns:
        monkeypatch.setenv("SSL_CERT_FILE", str(apns.certificate))
        rig.fill(1)
        rig.db.set_player("p0", devices=[{"channel": "apns", "address": "aa"}])
        rig.digest(apns.channel, expires=expires)
        apns.scripted = [(503, "ServiceUnavailable")] * 20
        rig.start()
        assert counts(rig.finish(step_seconds=300)) == ("done", 1, 0, 1)
        assert 20 - len(apns.scripted) == tries


def test_a_wrong_setting_halts_the_run_and_a_replay_uses_the_corrected_one(rig):
    rig.fill(3)
    with WechatDouble() as wechat:
        for number in range(3):
            rig.db.set_player(f"p{number}", devices=devices("wechat", f"open{number}"))
            wechat.consents[f"open{number}"] = 1
        channel = wechat.channel | {"data": {"number1": "{rank}"}}
        rig.digest(channel | {"secret": "wrong"}, spread=3)
        rig.start()
        assert (counts(rig.finish()), len(wechat.token_calls)) == (("done", 3, 0, 3), 1)
        rig.digest(channel)
        rig.db.replay_digest("nightly", rig.run_id, wait=False)
        assert counts(rig.finish()) == ("done", 3, 3, 0)
        assert {each["touser"]: each["data"]["number1"]["value"] for each in wechat.shown}["open2"] == "1"
