"""A nightly digest and a webhook for periods: what they owe, and what their receiver gets.

Whatever crashes, each message owed must arrive, under one id however often it is sent, and no other may.
An event whose period the rules no longer have must become a dead letter.
"""

import base64
import errno
from collections import Counter
from contextlib import closing
from datetime import timedelta
from functools import partial

from laurels.api.digests import GetDeliveries, ListRuns, SetDigest, SetWebhook
from laurels.api.values import decode_json
from laurels.features.digests.channels.outcomes import SENT, Fate, Verdict
from laurels.features.digests.channels.webhook import Endpoint
from laurels.features.digests.queue.leases import LEASE_SECONDS
from laurels.features.digests.scheduling.scheduler import Scheduler
from tests.model.answers import KEY, Ranking
from tests.model.compare import Disagreement, plain, same
from tests.model.periods import DAY, period_of_day, seasons, start_of

# Nothing connects to it: `Deliveries._receive` takes the place of the network.
_RECEIVER = {"url": "http://127.0.0.1:8751/hook", "secret": "whsec_" + base64.b64encode(bytes(32)).decode()}
_NO_REPLY = Verdict(Fate.RETRY, "No reply from the receiver.")
_EXPIRES = timedelta(hours=30)
_RUNS_KEPT = timedelta(days=30)
_MOST_ROUNDS = 100
_MINUTE = timedelta(minutes=1)


class Deliveries:
    def __init__(self, machine, model, random, monkeypatch, board):
        self._machine, self._model, self._random, self._board = machine, model, random, board
        self._at = random.choice(["00:00", "02:30", "22:00"])
        self._began = self._covered = self._next_look = model.now()
        self._posted, self._setbacks_left = [], 0
        self._schedulers, self._dead_owed = {}, 0
        self._owed, self._got, self._revised = Counter(), {}, set()
        monkeypatch.setattr(Endpoint, "post", lambda _, *request: self._receive(*request))
        monkeypatch.setattr("random.uniform", random.uniform)  # The jitter of retries.
        # A sender's turn is then either one batch or a whole slice.
        monkeypatch.setattr(
            "laurels.features.digests.delivery.sender.TURN_SECONDS", random.choice([-1, 3600])
        )
        digest = {
            "board": board,
            "at": self._at,
            "spread": random.choice([0, 0, 3]),
            "expires": int(_EXPIRES.total_seconds()),
            "attempts": 20,
            "include": ["rank", "friend_rank"],
            "channel": _RECEIVER | {"type": "webhook", "batch": random.choice([2, 5, 1000])},
        }
        webhook = _RECEIVER | {"boards": [board], "attempts": 20}
        machine.persist(partial(machine.deployment.call, SetDigest, name="nightly", **digest))
        machine.persist(partial(machine.deployment.call, SetWebhook, name="prizes", **webhook))

    def next_due(self):
        zone, now = self._model.boards[self._board].rules["timezone"], self._model.clock()
        instants = (start_of(now.date() + days * DAY, zone, self._at) for days in range(-1, 3))
        return next(instant for instant in instants if instant > now)

    def send_all(self, keep_house):
        """Rounds of a server's background work, with time passing between them, until the queue is empty."""
        machine, earlier, self._setbacks_left = self._machine, set(self._got), 3
        self._dead_owed = machine.deployment.call(GetDeliveries).dead
        # The schedule is looked at once a minute, so a new zone is not noticed before the next.
        if self._model.now() < self._next_look <= self._model.now() + _MINUTE:
            self._model.clock.now = self._next_look
        for _ in range(_MOST_ROUNDS):
            keep_house()
            dead_before = machine.deployment.call(GetDeliveries).dead
            machine.persist(self._enqueue)
            if self._model.now() - self._began > _RUNS_KEPT:  # A new run deletes old ones' dead letters.
                self._dead_owed -= max(0, dead_before - machine.deployment.call(GetDeliveries).dead)
            self._note_owed()
            machine.persist(self._drain)
            self._check_posted()
            queue = machine.deployment.call(GetDeliveries)
            if not queue.running:
                break
            leases = self._random.choice([1, 1, 1, 1, 4, -2])
            self._model.clock.now = self._model.now() + timedelta(seconds=leases * (LEASE_SECONDS + 1))
        else:
            raise Disagreement("The queue never empties.")
        same("deliveries", _listed(Counter(self._got.values())), _listed(self._owed))
        if queue.dead < self._dead_owed:  # A revision of such a period may add to them.
            raise Disagreement(f"There are {queue.dead} dead letters, and {self._dead_owed} are owed.")
        self._check_revised()
        runs = machine.deployment.call(ListRuns, name="nightly", limit=1000).runs
        messages = Counter(id[0] for id in self._got.keys() - earlier if isinstance(id, tuple))
        counted = {run.id: (run.sent, run.dead) for run in runs if run.id in messages}
        same("the runs' counts", counted, {run: (count, 0) for run, count in messages.items()})

    def _enqueue(self):
        store = self._machine.deployment.service.store
        self._schedulers = {store: self._schedulers.get(store) or Scheduler(store)}
        self._next_look = self._model.now().replace(second=0, microsecond=0) + _MINUTE
        self._schedulers[store].enqueue_due()

    def _drain(self):
        with closing(self._machine.deployment.service.senders.new_sender()) as sender:
            while sender.take_turn(None):
                pass

    def _receive(self, id, body, pace):
        pace()
        step = partial(self._machine.storage.step, failure=OSError(errno.ECONNRESET, "Connection reset"))
        setback = self._setbacks_left and self._random.choice([None] * 8 + ["request lost", "reply lost"])
        self._setbacks_left -= bool(setback)
        try:
            step("post")
            if setback != "request lost":
                self._posted.append((id, decode_json(body)))
            step("posted")
        except OSError:
            return _NO_REPLY
        return _NO_REPLY if setback else SENT

    def _note_owed(self):
        model, board = self._model, self._model.boards[self._board]
        rules, now = board.rules, model.now()
        # A new calendar can end one again. They share an event.
        for window, period in {*board.news, *board.inherited_news}:
            if _has_period(rules, window, period):
                self._owed["finished", window, period] += 1
            else:
                self._dead_owed += 1
        board.news.clear()
        board.inherited_news.clear()
        zones = {rules["timezone"]} | (model.zones if rules["local_days"] else set())
        days = [now.date() - back * DAY for back in range(-1, 10)]
        due = [(zone, start_of(day, zone, self._at)) for zone in sorted(zones) for day in days]
        due = [(zone, instant) for zone, instant in due if max(self._covered, now - 8 * DAY) < instant <= now]
        for zone, instant in due:
            self._covered = now
            if now - instant <= _EXPIRES and (period := self._period_at(board, instant, zone)):
                ranking = Ranking(model, self._board, rules["windows"][0], period, public=True)
                for player in ranking.playing:
                    entry = ranking.by_player.get(player) or ranking.playing[player]
                    if board.zone(model.players[player].timezone) == zone and entry["score"] is not None:
                        among_friends = ranking.friends(KEY, player, limit=0, offset=0)["me"] or {}
                        told = player, entry["score"], entry.get("rank"), among_friends.get("rank")
                        self._owed["digest", period.name, *told] += 1

    def _period_at(self, board, instant, zone):
        if (window := board.rules["windows"][0]) == "season":
            return next((each for each in reversed(seasons(board.rules)) if each.start <= instant), None)
        return period_of_day(board.rules, window, board.day(instant, zone))

    def _check_posted(self):
        for id, event in self._posted:
            data = event["data"]
            if event["type"] == "period.finished":
                self._note_got(id, "finished", data["window"], data["period"])
            elif event["type"] == "period.revised":
                self._revised.add((data["window"], data["period"]))
            for each in data.get("messages", []):
                told = each["player"], each["score"], each.get("rank"), each.get("friend_rank")
                self._note_got((data["run"], each["id"]), "digest", data["period"], *told)
        self._posted.clear()

    def _check_revised(self):
        """Every revised period must get an event. Changes may share one, and an extra one does no harm."""
        board = self._model.boards[self._board]
        missing = [each for each in board.revised - self._revised if _has_period(board.rules, *each)]
        same("revisions never told", sorted(missing), [])
        board.revised.clear()
        self._revised.clear()

    def _note_got(self, id, *content):
        same(f"a repeat of {id}", content, self._got.setdefault(id, content))


def _has_period(rules, window, name):
    return window in rules["windows"] and (window != "season" or name in (it.name for it in seasons(rules)))


def _listed(counts):
    return {" ".join(map(str, map(plain, content))): count for content, count in counts.items()}
