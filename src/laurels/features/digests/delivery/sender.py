"""One sender thread's work: lease a slice, send from it for about a second, and record the result."""

import logging
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import numpy as np

from laurels.api.channels import Channel, WebhookChannel
from laurels.api.digests import DigestSettings
from laurels.api.errors import Error
from laurels.api.standings import Top
from laurels.api.values import encode_json
from laurels.api.webhook_events import PeriodEvent, PeriodResults
from laurels.features.digests.channels import kinds
from laurels.features.digests.channels.outcomes import Fate, Pace, Verdict
from laurels.features.digests.channels.push import Notice, Provider
from laurels.features.digests.channels.webhook import Endpoint
from laurels.features.digests.delivery import dead_devices
from laurels.features.digests.delivery.rate_limiter import Pacer, largest_turn
from laurels.features.digests.messages.audience import Audience
from laurels.features.digests.queue import leases, targets
from laurels.features.digests.queue.leases import Lease, LeaseLost
from laurels.features.digests.queue.plans import DigestPlan, EventPlan
from laurels.features.players.profiles import registrations
from laurels.features.standings.pages import top
from laurels.rules.records import Numbers
from laurels.rules.times import SECOND, moment
from laurels.rules.viewers import TRUSTED
from laurels.store import Store

# A slice is released after this long, to save its progress, give other runs a turn and notice a pause.
TURN_SECONDS = 1.0
_EVENT_ENTRIES = 100
_OPEN_CHANNELS = 8

log = logging.getLogger("laurels")


class _Stopping(Exception):
    """The process is shutting down."""


class Sender:
    """Leases slices of runs and sends their messages.

    `audience_of` returns a run's audience, which the process's senders share.
    """

    def __init__(
        self, store: Store, audience_of: Callable[[str, DigestPlan], Audience], stopping: threading.Event
    ) -> None:
        self._store = store
        self._audience_of = audience_of
        self._stopping = stopping
        self._open: dict[bytes, Endpoint | Provider[Any]] = {}

    def take_turn(self, among: Collection[str] | None) -> bool:
        """Work on one due slice of the runs `among` (None for all). Returns False if there is none."""
        store = self._store
        with store.sql_transaction() as execute:
            lease = leases.claim(execute, store.now(), among)
        if lease is None:
            return False
        with suppress(LeaseLost):
            try:
                self._send(lease)
            except _Stopping:
                pass
            except Error as error:
                lease.setback = Verdict(Fate.RETRY if error.status >= 500 else Fate.HALTED, error.detail)
            except LeaseLost:
                raise
            except Exception as error:
                log.exception("A sender failed.")
                lease.setback = Verdict(Fate.RETRY, f"Laurels failed ({type(error).__name__}). See its log.")
            with store.sql_transaction() as execute:
                leases.release(execute, lease, store.now())
            if lease.setback and not lease.halt_reason:
                log.warning("A delivery for %r failed. %s", lease.target.name, lease.setback.reason)
        return True

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def _send(self, lease: Lease) -> None:
        plan = lease.plan
        self._catch_up()
        members = self._fix_members(lease) if lease.members is None else lease.members
        if lease.halt_reason:
            lease.setback = Verdict(Fate.HALTED, lease.halt_reason)
        elif isinstance(plan, EventPlan):
            body = self._event(lease, plan)
            told = members if body else members[:0]
            self._post(lease, lease.run, body, members, told, self._pace_for(lease))
        elif isinstance(plan, DigestPlan):  # A missed run has no slices to lease.
            pace, ends = self._pace_for(lease), time.monotonic() + TURN_SECONDS
            while len(batch := members[lease.done : lease.done + plan.batch]):
                self._send_batch(lease, plan, batch, pace)
                if lease.setback or time.monotonic() > ends:
                    break
                self._catch_up()

    def _catch_up(self) -> None:
        self._store.refresh()

    def _fix_members(self, lease: Lease) -> Numbers:
        members = scored = np.zeros(1, np.int64)  # An event counts as one message.
        if isinstance(lease.plan, DigestPlan):
            audience = self._audience_of(lease.run, lease.plan)
            scored = audience.snapshot().slice(lease.key[1])
            members = audience.notifiable(scored)
        with self._store.sql_transaction() as execute:
            leases.fix_members(execute, lease, members, len(scored) - len(members), self._store.now())
        return members

    def _event(self, lease: Lease, plan: EventPlan) -> bytes:
        """The body of a webhook event. It is empty if a reset of the clock has reopened the period."""
        self._store.refresh()
        self._store.reader.board_in(
            lease.target.game, plan.board
        )  # The name may have passed to another game.
        page = self._store.read(top, Top(plan.board, plan.window, plan.period, limit=_EVENT_ENTRIES), TRUSTED)
        was_reset = self._store.reader.board(plan.board).rewinds
        if page.state == "open" and plan.event != "period.ended" and was_reset:
            return b""
        held = len(self._store.reader.board(plan.board).held)
        results = PeriodResults(**msgspec.structs.asdict(page), held=held)
        return encode_json(PeriodEvent(plan.event, moment(lease.started), results))

    def _send_batch(self, lease: Lease, plan: DigestPlan, batch: Numbers, pace: Pace) -> None:
        audience, channel = self._audience_of(lease.run, plan), self._channel(lease)
        if isinstance(channel, Provider):
            self._push(lease, plan, channel, batch, pace)
            return
        run = plan.given_id or lease.run
        data = {"digest": lease.target.name, "period": plan.period, "run": run, "messages": None}
        event = encode_json({"type": "digest.batch", "timestamp": moment(lease.started), "data": data})
        told, body = audience.render(batch, event.removesuffix(b"null}}"), b"}}")
        self._post(lease, f"{lease.run}-{lease.key[1]}-{lease.origin + lease.done}", body, batch, told, pace)

    def _post(self, lease: Lease, id: str, body: bytes, batch: Numbers, told: Numbers, pace: Pace) -> None:
        endpoint = self._channel(lease)
        assert isinstance(endpoint, Endpoint)
        if len(told) and (verdict := endpoint.post(id, body, partial(pace, len(told)))).fate != Fate.SENT:
            lease.fail(batch, verdict)
            lease.setback = verdict
        else:
            lease.sent += len(told)
            lease.skipped += len(batch) - len(told)
        lease.done += len(batch)

    def _push(self, lease: Lease, plan: DigestPlan, to: Provider[Any], batch: Numbers, pace: Pace) -> None:
        store, audience, rate = self._store, self._audience_of(lease.run, plan), lease.target.settings.rate
        owned = registrations(store.reader, batch.tolist())
        told, messages = audience.messages(batch[np.isin(batch, list(owned))])
        addresses = [[each.device for each in owned[player]] for player in told.tolist()]
        notice = Notice(lease.target.name, plan.period, audience.title, plan.lifetime_seconds)
        pushed = to.push(notice, messages, addresses, pace, largest_turn(rate) if rate else len(batch))
        if pushed.dead_devices:
            dead_devices.note_dead(store, told, pushed.dead_devices)
        fates = [verdict.fate for verdict in pushed.verdicts]
        for index, verdict in enumerate(pushed.verdicts):
            if verdict.fate not in (Fate.SENT, Fate.SKIPPED):
                lease.fail(told[index : index + 1], verdict)
            all_failed = verdict.fate == Fate.RETRY and Fate.SENT not in fates
            if verdict.fate == Fate.HALTED or verdict.slow_down or (all_failed and not lease.setback):
                lease.setback = verdict
        lease.sent += fates.count(Fate.SENT)
        lease.skipped += len(batch) - len(told) + fates.count(Fate.SKIPPED)
        lease.done += len(batch)

    def _channel(self, lease: Lease) -> Endpoint | Provider[Any]:
        settings = lease.target.settings
        is_digest = isinstance(settings, DigestSettings)
        channel: Channel = settings.channel if is_digest else WebhookChannel(settings.url, settings.secret)
        key = msgspec.json.encode(channel)
        if key not in self._open:
            if len(self._open) >= _OPEN_CHANNELS:
                self.close()
            self._open[key] = kinds.connect(channel)
        return self._open[key]

    def _pace_for(self, lease: Lease) -> Pace:
        store, settings = self._store, lease.target.settings

        def wait(seconds: float) -> None:
            if self._stopping.wait(min(seconds, TURN_SECONDS)):
                raise _Stopping
            # Renewing raises LeaseLost if this sender stalled and another has taken the slice.
            if (now := store.now()) - lease.renewed > leases.LEASE_SECONDS * SECOND // 3:
                with store.sql_transaction() as execute:
                    leases.renew(execute, lease, now)

        def reserve(earliest: int, length: int) -> int:
            with store.sql_transaction() as execute:
                if (starts := targets.reserve_rate(execute, lease.target.id, earliest, length)) is None:
                    raise LeaseLost
            return starts

        rate = settings.rate if isinstance(settings, DigestSettings) else None
        pacer = Pacer(rate, reserve, wait) if rate else None

        def pace(count: int) -> None:
            wait(0)
            if pacer:
                pacer.take(count)

        return pace
