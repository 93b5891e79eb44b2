"""Answers the operations on digests, runs, webhooks and the queue."""

import secrets
from collections.abc import Callable
from hashlib import sha256
from typing import Any

import msgspec
import numpy as np

from laurels.api import digests as api
from laurels.api.channels import WebhookChannel
from laurels.api.digests import DigestSettings, WebhookSettings
from laurels.api.errors import Error
from laurels.features.digests.delivery.pool import SenderPool
from laurels.features.digests.messages import templates
from laurels.features.digests.messages.audience import Audience, fields_of, segment_of
from laurels.features.digests.messages.languages import translations
from laurels.features.digests.queue import runs, targets
from laurels.features.digests.queue.plans import DigestPlan, MissedPlan
from laurels.features.digests.queue.runs import StoredRun
from laurels.features.digests.queue.targets import Named, Settings, Target
from laurels.features.digests.scheduling.due_times import next_instant
from laurels.features.digests.scheduling.run_builder import plan_run, rules_of
from laurels.features.digests.scheduling.scheduler import zones_of
from laurels.rules.periods import Period
from laurels.rules.records import NONE, Numbers
from laurels.rules.times import moment
from laurels.store import ABSENT, Execute, Reader, ScoreTable, Store

_PREVIEWED = 10
_TIMING = ("board", "at", "on")


class Handlers:
    def __init__(self, store: Store, senders: SenderPool) -> None:
        self._store = store
        self._senders = senders
        self._transaction = store.sql_transaction

    def by_request(self) -> dict[type, Callable[[Any, int], Any]]:
        handlers: dict[type, Callable[[Any], Any]] = {
            api.SetDigest: self.set_digest,
            api.GetDigest: lambda request: self._digest(self._named(DigestSettings, request)),
            api.DeleteDigest: lambda request: self._delete(DigestSettings, request),
            api.ListDigests: self.list_digests,
            api.StartRun: self.start_run,
            api.ListRuns: self.list_runs,
            api.GetRun: self.get_run,
            api.ReplayRun: self.replay_run,
            api.SetWebhook: self.set_webhook,
            api.GetWebhook: self.get_webhook,
            api.DeleteWebhook: lambda request: self._delete(WebhookSettings, request),
            api.ListWebhooks: self.list_webhooks,
            api.ReplayWebhook: self.replay_webhook,
            api.GetDeliveries: lambda request: self._deliveries(),
            api.PauseDeliveries: lambda request: self._deliveries(paused=True),
            api.ResumeDeliveries: lambda request: self._deliveries(paused=False),
        }
        return dict.fromkeys(handlers, lambda request, viewer: handlers[type(request)](request))

    def set_digest(self, request: api.SetDigest) -> api.Digest:
        from laurels.features.digests.channels import kinds

        if "channel" in (sent := request.sent()):
            kinds.check(sent["channel"])
        with self._transaction() as execute:
            old, settings = _merged(execute, DigestSettings, request)
            self._check(request.chosen_game, settings)
            # A changed schedule starts now, so setting a time that has just passed sends nothing.
            covered = self._store.now()
            if old and all(getattr(old.settings, name) == getattr(settings, name) for name in _TIMING):
                covered = old.covered
            saved = targets.save(execute, request, settings, covered)
        return self._digest(saved)

    def list_digests(self, request: api.ListDigests) -> api.Digests:
        with self._transaction() as execute:
            paused, found = (
                targets.is_paused(execute),
                targets.in_game(execute, DigestSettings, request.chosen_game),
            )
        return api.Digests(paused, list(map(self._digest, found)))

    def start_run(self, request: api.StartRun) -> api.Run:
        store, digest = self._store, self._named(DigestSettings, request)
        settings, id = (
            digest.settings,
            _stored_id(digest, request.id) if request.id else secrets.token_hex(10),
        )
        if request.id and not request.dry_run:
            with self._transaction() as execute:
                if runs.find(execute, digest.id, id):  # A retry must succeed even if the board has changed.
                    return _started(execute, digest, id, request)
        board = store.reader.board_in(digest.game, settings.board)
        window = board.window(settings.window)
        period = board.calendar.find(window, request.period or settings.period, store.now())
        members = None if request.players is None else store.read(_scored, settings, period, request.players)
        plan = plan_run(
            store, digest.game, settings, period, id, listed=None if members is None else len(members)
        )
        plan.given_id, plan.asked = request.id, _asked(request)
        if request.dry_run:
            return self._preview(digest, plan, members)
        with self._transaction() as execute:
            digest = targets.named(execute, DigestSettings, request)
            runs.enqueue(execute, digest.id, id, plan, store.now(), members)
            run = _started(execute, digest, id, request)
        self._senders.send_run(id)
        return run

    def list_runs(self, request: api.ListRuns) -> api.Runs:
        with self._transaction() as execute:
            digest = targets.named(execute, DigestSettings, request)
            latest = runs.latest(execute, digest.id, request.limit)
            return api.Runs([_run(execute, digest, run) for run in latest])

    def get_run(self, request: api.GetRun) -> api.Run:
        with self._transaction() as execute:
            digest = targets.named(execute, DigestSettings, request)
            return _run(execute, digest, _find_run(execute, digest, request.id))

    def replay_run(self, request: api.ReplayRun) -> api.Run:
        with self._transaction() as execute:
            run = _find_run(execute, targets.named(execute, DigestSettings, request), request.id)
        if isinstance(run.plan, MissedPlan):
            raise Error(
                "conflict", "That run was missed, so it has no dead letters. Start a run for its period."
            )
        id = run.id
        self._senders.forget(id)
        with self._transaction() as execute:
            digest = targets.named(execute, DigestSettings, request)
            runs.replay(execute, digest.id, id, self._store.now())
            replayed = _run(execute, digest, _find_run(execute, digest, request.id))
        self._senders.send_run(id)
        return replayed

    def set_webhook(self, request: api.SetWebhook) -> api.Webhook:
        position = self._store.reader.position
        from laurels.features.digests.channels import kinds  # Slow to import, so not inside the transaction.

        with self._transaction() as execute:
            old, settings = _merged(execute, WebhookSettings, request)
            kinds.check(WebhookChannel(settings.url, settings.secret))
            if "period.ended" not in settings.events:
                settings.ended_through = None
            elif settings.ended_through is None:
                settings.ended_through = self._store.now()
            saved = targets.save(execute, request, settings, old.covered if old else position)
            return _webhook(execute, saved)

    def get_webhook(self, request: api.GetWebhook | api.ReplayWebhook) -> api.Webhook:
        with self._transaction() as execute:
            return _webhook(execute, targets.named(execute, WebhookSettings, request))

    def list_webhooks(self, request: api.ListWebhooks) -> api.Webhooks:
        with self._transaction() as execute:
            found = targets.in_game(execute, WebhookSettings, request.chosen_game)
            return api.Webhooks([_webhook(execute, each) for each in found])

    def replay_webhook(self, request: api.ReplayWebhook) -> api.Webhook:
        with self._transaction() as execute:
            webhook = targets.named(execute, WebhookSettings, request)
            for run in runs.unsent(execute, webhook.id):
                runs.replay(execute, webhook.id, run.id, self._store.now())
        return self.get_webhook(request)

    def _named(self, kind: type[Settings], request: Named) -> Target[Settings]:
        with self._transaction() as execute:
            return targets.named(execute, kind, request)

    def _delete(self, kind: type[Settings], request: Named) -> None:
        with self._transaction() as execute:
            target = targets.named(execute, kind, request)
            runs.delete(execute, "target = ?", target.id)
            targets.delete(execute, target)

    def _deliveries(self, paused: bool | None = None) -> api.Deliveries:
        with self._transaction() as execute:
            if paused is not None:
                targets.set_paused(execute, paused)
            running, dead = len(runs.under_way(execute)), runs.dead_letters(execute)
            return api.Deliveries(targets.is_paused(execute), running, dead)

    def _check(self, game: str, settings: DigestSettings) -> None:
        board = self._store.reader.board_in(game, settings.board)
        window = board.window(settings.window)
        segment_of(self._store.reader, board, settings)
        for text, setting in translations(settings.fallback_text, "fallback_text"):
            templates.parse(text, setting, templates.ALWAYS)
        looks_back = "movement" in fields_of(settings, settings.channel) or settings.period == "previous"
        if looks_back and window == "all":
            raise Error(
                "invalid",
                "`movement` and `period: previous` need an earlier period, which the window `all` lacks. "
                "Choose another `window`.",
            )

    def _digest(self, digest: Target[DigestSettings]) -> api.Digest:
        store, settings = self._store, digest.settings
        board = store.reader.find_board(settings.board, digest.game)
        return api.Digest(
            **msgspec.structs.asdict(rules_of(settings)),
            name=digest.name,
            channel=settings.channel.shown(),
            next_run=next_instant(settings, zones_of(store, board), moment(store.now())) if board else None,
            disabled=digest.disabled if board else f"There is no board {settings.board!r}.",
        )

    def _preview(self, digest: Target[DigestSettings], plan: DigestPlan, listed: Numbers | None) -> api.Run:
        audience = Audience(self._store, plan)
        scored = audience.snapshot().players if listed is None else listed
        members = audience.notifiable(scored)  # type: ignore[arg-type]
        _, messages = audience.messages(members[:_PREVIEWED] if listed is None else members)
        messages.sort(key=lambda message: message.player)
        counts = len(members), 0, 0, len(scored) - len(members)
        return api.Run(
            None,
            digest.name,
            plan.period,
            "done",
            *counts,
            moment(self._store.now()),
            False,
            messages=messages,
        )


def _scored(reader: Reader, settings: DigestSettings, period: Period, ids: list[Any]) -> Numbers:
    """The numbers of those players who have a score in the period, and are in the digest's segment."""
    board = reader.board(settings.board)
    players = reader.players.find_all(board.game, list(dict.fromkeys(ids)))
    players = players[players != NONE]
    scores = ScoreTable.of_some(
        reader, board, period, players, segment_of(reader, board, settings)
    ).scores_of(players)
    return np.extract(scores != ABSENT, players)


def _merged(
    execute: Execute, kind: type[Settings], request: api.SetDigest | api.SetWebhook
) -> tuple[Target[Settings] | None, Settings]:
    """The stored digest or webhook, if any, and its settings with the request's changes applied."""
    old = (targets.named if request.must_exist else targets.find)(execute, kind, request)
    values = (msgspec.structs.asdict(old.settings) if old else {}) | request.sent()
    fields = msgspec.structs.fields(kind)
    if missing := "` and `".join(each.name for each in fields if each.required and each.name not in values):
        raise Error("invalid", f"{request.name!r} does not exist yet. To create it, also send `{missing}`.")
    return old, kind(**{each.name: values[each.name] for each in fields if each.name in values})


def _stored_id(digest: Target[DigestSettings], given: str) -> str:
    """Runs of all digests share one table, and two digests may be given the same id."""
    return _hashed(digest.id, given)


def _asked(request: api.StartRun) -> str:
    return _hashed(request.period, request.players and sorted(map(str, request.players)))


def _hashed(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:20]


def _started(execute: Execute, digest: Target[DigestSettings], id: str, request: api.StartRun) -> api.Run:
    run = _find_run(execute, digest, id)
    if isinstance(run.plan, DigestPlan) and run.plan.asked != _asked(request):
        raise Error(
            "conflict",
            f"The run {request.id!r} was started with another `period` or other `players`. "
            "Send the same request to retry, or use a new id for a new run.",
        )
    return _run(execute, digest, run)


def _find_run(execute: Execute, digest: Target[DigestSettings], id: str) -> StoredRun:
    run = runs.find(execute, digest.id, _stored_id(digest, id))
    if (run := run or (runs.find(execute, digest.id, id) if id.isalnum() else None)) is None:
        raise Error("run_not_found", f"The digest {digest.name!r} has no run {id!r:.60}. List its runs.")
    return run


def _run(execute: Execute, digest: Target[DigestSettings], run: StoredRun) -> api.Run:
    if isinstance(run.plan, MissedPlan):
        due = moment(run.started)
        return api.Run(run.id, digest.name, run.plan.period, "missed", 0, 0, 0, 0, due, True, error=run.error)
    assert isinstance(run.plan, DigestPlan)
    settled = run.sent + run.dead
    return api.Run(
        id=run.plan.given_id or run.id,
        digest=digest.name,
        period=run.plan.period,
        state="running" if run.pending else "done",
        total=max(settled, run.plan.estimate - run.skipped) if run.pending else settled,
        sent=run.sent,
        dead=run.dead,
        skipped=run.skipped,
        started=moment(run.started),
        scheduled=run.plan.scheduled,
        paused=bool(run.pending) and targets.is_paused(execute),
        error=run.error,
    )


def _webhook(execute: Execute, webhook: Target[WebhookSettings]) -> api.Webhook:
    settings, unsent = webhook.settings, runs.unsent(execute, webhook.id)
    return api.Webhook(
        name=webhook.name,
        url=settings.url,
        events=settings.events,
        boards=settings.boards,
        attempts=settings.attempts,
        pending=sum(run.pending > 0 for run in unsent),
        dead=sum(run.dead for run in unsent),
        error=next((run.error for run in reversed(unsent) if run.error), None),
        disabled=webhook.disabled,
    )
