"""Enqueues the digests that have come due, and the events that the log holds for webhooks.

Several schedulers may run at once without making a run twice. A target's `covered` value moves in the same
transaction as its runs are enqueued, and a run's id is a hash of its target and its time or event.
"""

import hmac
import logging
from datetime import timedelta

from laurels.api.digests import DigestSettings, Event, WebhookSettings
from laurels.api.errors import Error
from laurels.features.digests.queue import runs, targets
from laurels.features.digests.queue.clock_reset import rewind_queue
from laurels.features.digests.queue.plans import DigestPlan, EventPlan, MissedPlan
from laurels.features.digests.queue.targets import Target
from laurels.features.digests.scheduling.due_times import Occurrence, occurrences
from laurels.features.digests.scheduling.run_builder import plan_run
from laurels.rules.periods import Period
from laurels.rules.times import MINUTE, micros, moment
from laurels.store import Board, Store, Subscription, ending_between, events

# Even with `expires: 0`, a run is not missed for being noticed a moment late.
_ON_TIME = timedelta(seconds=10)
_LOOK_BACK = timedelta(days=8)
# With more boards, their periods' ends are looked for once a minute, not in every round.
_FEW_BOARDS = 256
_EVENTS: dict[type, Event] = {events.Finished: "period.finished", events.Revised: "period.revised"}

log = logging.getLogger("laurels")


def zones_of(store: Store, board: Board) -> list[str]:
    players = store.reader.players.zones_in(board.game) if board.rules.local_days else []
    return [board.rules.timezone, *players]


class Scheduler:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._minute_checked: int | None = None
        self._resets = 0
        self._subscriptions: dict[str, Subscription] = {}  # by webhook

    def enqueue_due(self) -> None:
        store = self._store
        resets, now = store.reader.clock_resets, store.now()
        if resets != self._resets:  # Every scheduler does this: it may have enqueued since the reset.
            with store.sql_transaction() as execute:
                rewind_queue(execute, now)
            self._resets = resets
        # Digests are due on whole minutes.
        minute = now // MINUTE
        with store.sql_transaction() as execute:
            if targets.is_paused(execute):
                return
            digests = targets.every(execute, DigestSettings) if minute != self._minute_checked else []
            webhooks = targets.every(execute, WebhookSettings)
        for digest in digests:
            self._enqueue_runs(digest, now)
        is_new_minute, self._minute_checked = minute != self._minute_checked, minute
        known = self._subscriptions
        self._subscriptions = {each.id: known.get(each.id) or store.subscribe(*_EVENTS) for each in webhooks}
        for webhook in webhooks:
            ended = self._ended(webhook, now, is_new_minute)
            self._enqueue_events(webhook, self._subscriptions[webhook.id], ended, now)

    def _id(self, *parts: object) -> str:
        """A keyed hash of `parts`, which is the same in every process that shares the ledger."""
        # New ids, or a receiver would drop a run as a duplicate of one sent while the clock was ahead.
        parts += (self._resets,) if self._resets else ()
        return hmac.digest(self._store.secret, repr(parts).encode(), "sha256")[:10].hex()

    def _enqueue_runs(self, digest: Target[DigestSettings], now: int) -> None:
        store, settings = self._store, digest.settings
        if (board := store.reader.find_board(settings.board, digest.game)) is None:
            return
        since = max(moment(digest.covered), moment(now) - _LOOK_BACK)
        if not (due := occurrences(settings, zones_of(store, board), since, moment(now))):
            return
        plans, missed = {}, []
        for each in due:
            run, period = self._id(digest.id, each.instant, each.wall), None
            try:
                window = board.window(settings.window)
                period = board.calendar.find(window, settings.period, micros(each.instant), each.zones[0])
                plans[run] = self._plan(digest, board, period, each, now)
            except Error as error:
                if error.status >= 500:
                    raise
                log.warning("The digest %r did not run at %s. %s", digest.name, each.instant, error)
                missed.append(
                    (run, MissedPlan(period.name if period else ""), micros(each.instant), error.detail)
                )
        with store.sql_transaction() as execute:
            if targets.advance(execute, digest, now):
                for record in missed:
                    runs.record_missed(execute, digest.id, *record)
                for run, plan in plans.items():
                    runs.enqueue(execute, digest.id, run, plan, now)

    def _plan(
        self, digest: Target[DigestSettings], board: Board, period: Period, due: Occurrence, now: int
    ) -> DigestPlan:
        settings = digest.settings
        if moment(now) - due.instant > max(timedelta(seconds=settings.expires), _ON_TIME):
            raise Error(
                "conflict", "The server was down or paused at its time, for longer than `expires` allows."
            )
        # From the local time, so that a player who moves west into a second run gets the same message id.
        id = self._id(digest.id, due.wall)
        zones = list(due.zones) if board.rules.local_days else None
        return plan_run(self._store, digest.game, settings, period, id, scheduled=True, zones=zones)

    def _ended(self, webhook: Target[WebhookSettings], now: int, is_new_minute: bool) -> dict[EventPlan, str]:
        """The `period.ended` events that are due, with their ids. They follow the clock, not the log."""
        reader, settings = self._store.reader, webhook.settings
        if settings.ended_through is None:
            return {}
        boards = reader.boards() if settings.boards is None else list(map(reader.find_board, settings.boards))
        return {
            EventPlan("period.ended", board.name, *period[:2]): self._id(
                webhook.id, board.number, tuple(period)
            )
            for board in filter(None, boards if is_new_minute or len(boards) <= _FEW_BOARDS else ())
            if board.game == webhook.game
            for period in ending_between(
                board, max(settings.ended_through, board.finality.calendar_since), now
            )
        }

    def _enqueue_events(
        self,
        webhook: Target[WebhookSettings],
        subscription: Subscription,
        ended: dict[EventPlan, str],
        now: int,
    ) -> None:
        store, settings = self._store, webhook.settings
        plans = dict(ended)
        for mark, event in subscription.poll(webhook.covered):
            assert isinstance(event, events.Finished | events.Revised)
            kind, board = _EVENTS[type(event)], store.reader.board_or_successor(event.board)
            if (
                kind in settings.events
                and board
                and board.game == webhook.game
                and (settings.boards is None or board.name in settings.boards)
            ):
                for period in event.periods:
                    plans.setdefault(
                        EventPlan(kind, board.name, *period), self._id(webhook.id, tuple(mark), period)
                    )
        if plans or subscription.is_worth_storing(webhook.covered):
            with store.sql_transaction() as execute:
                if not targets.advance(execute, webhook, subscription.position):
                    return
                if ended:
                    targets.set_ended_through(execute, webhook, now)
                # An event's body is built when it is sent, so a waiting event covers this change too.
                waiting = runs.never_claimed(execute, webhook.id)
                for place, (plan, run) in enumerate(plans.items()):
                    if plan not in waiting:
                        runs.enqueue(execute, webhook.id, run, plan, now - len(plans) + place)
        subscription.acknowledge()
