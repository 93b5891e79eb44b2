"""The calls on digests, webhooks and the queue that delivers them."""

import time
from collections.abc import Iterable
from datetime import date
from typing import Any

from laurels.api import digests as api
from laurels.api.digests import Deliveries, Digest, Digests, Run, Runs, Webhook, Webhooks
from laurels.api.operations import Checked
from laurels.api.transfer import Progress
from laurels.client.calls import call
from laurels.client.frames import id_list
from laurels.client.inputs import AnyId, id_text, new_id, reason_text, request_from
from laurels.client.transport import Transport

FIRST_POLL_SECONDS = 0.005
SLOWEST_POLL_SECONDS = 0.25


class DigestCalls:
    _transport: Transport

    @call
    def set_digest(self, /, name: str, *, game: str | None = None, **settings: Any) -> Digest:
        """Make a digest, or change the settings given. A new one needs `board` and `channel`."""
        return self._transport.call(request_from(api.SetDigest, name=name, game=game, **settings))

    @call
    def digest(self, name: str, *, game: str | None = None) -> Digest:
        """A digest's settings, without its secrets, and when it next runs."""
        return self._transport.call(_named(api.GetDigest, name, game))

    @call
    def digests(self, *, game: str | None = None) -> Digests:
        """A game's digests, by name."""
        return self._transport.call(request_from(api.ListDigests, game=game))

    @call
    def delete_digest(self, name: str, *, game: str | None = None, reason: str | None = None) -> None:
        """Delete a digest, with its runs and whatever they have not sent."""
        self._transport.call(_named(api.DeleteDigest, name, game, reason=reason))

    @call
    def preview_digest(
        self,
        name: str,
        *,
        period: str | date | None = None,
        players: Iterable[AnyId] | None = None,
        game: str | None = None,
    ) -> Run:
        """Send nothing. The result has the first `messages`, and the `total` that a run would have."""
        return self._transport.call(_start(name, game, period, players, dry_run=True))

    @call
    def run_digest(
        self,
        name: str,
        *,
        period: str | date | None = None,
        players: Iterable[AnyId] | None = None,
        id: str | None = None,
        dry_run: bool = False,
        wait: bool = True,
        progress: Progress | None = None,
        game: str | None = None,
        reason: str | None = None,
    ) -> Run:
        """Send a digest now. With `wait`, return once it is done or deliveries are paused.

        Calling it again with the same `id` starts no second run.
        """
        run = self._transport.call(
            _start(name, game, period, players, dry_run, reason, new_id() if id is None else id)
        )
        return self._wait_for(run, game, progress) if wait else run

    @call
    def digest_run(self, name: str, id: str, *, game: str | None = None) -> Run:
        """A run's progress."""
        return self._transport.call(_named(api.GetRun, name, game, id=id_text(id, "id")))

    @call
    def digest_runs(self, name: str, limit: int = 20, *, game: str | None = None) -> Runs:
        """A digest's runs, newest first."""
        return self._transport.call(_named(api.ListRuns, name, game, limit=limit))

    @call
    def replay_digest(
        self,
        name: str,
        id: str,
        *,
        wait: bool = True,
        progress: Progress | None = None,
        game: str | None = None,
        reason: str | None = None,
    ) -> Run:
        """Send a run's dead letters again, with whatever it has not yet sent."""
        run = self._transport.call(_named(api.ReplayRun, name, game, id=id_text(id, "id"), reason=reason))
        return self._wait_for(run, game, progress) if wait else run

    @call
    def set_webhook(self, /, name: str, *, game: str | None = None, **settings: Any) -> Webhook:
        """Subscribe to events from now on, or change the settings given. It needs `url` and `secret`."""
        return self._transport.call(request_from(api.SetWebhook, name=name, game=game, **settings))

    @call
    def webhook(self, name: str, *, game: str | None = None) -> Webhook:
        """A webhook's settings, without its secret, and how many events are pending or dead."""
        return self._transport.call(_named(api.GetWebhook, name, game))

    @call
    def webhooks(self, *, game: str | None = None) -> Webhooks:
        """A game's webhooks, by name."""
        return self._transport.call(request_from(api.ListWebhooks, game=game))

    @call
    def delete_webhook(self, name: str, *, game: str | None = None, reason: str | None = None) -> None:
        """Delete a webhook, with the events that it has not been sent."""
        self._transport.call(_named(api.DeleteWebhook, name, game, reason=reason))

    @call
    def replay_webhook(self, name: str, *, game: str | None = None, reason: str | None = None) -> Webhook:
        """Queue a webhook's dead letters again."""
        return self._transport.call(_named(api.ReplayWebhook, name, game, reason=reason))

    @call
    def deliveries(self) -> Deliveries:
        """Whether deliveries are paused, the runs and events under way, and the dead letters."""
        return self._transport.call(api.GetDeliveries())

    @call
    def pause_deliveries(self, *, reason: str | None = None) -> Deliveries:
        """Pause every digest and webhook, on every worker."""
        return self._transport.call(api.PauseDeliveries(reason=reason_text(reason)))

    @call
    def resume_deliveries(self, *, reason: str | None = None) -> Deliveries:
        """Send again after a pause or a restore."""
        return self._transport.call(api.ResumeDeliveries(reason=reason_text(reason)))

    def _wait_for(self, run: Run, game: str | None, progress: Progress | None) -> Run:
        seconds = FIRST_POLL_SECONDS
        while run.id and run.state == "running" and not run.paused:
            if progress:
                stage = f"sending; last failure: {run.error}" if run.error else "sending"
                progress(stage, run.sent + run.dead, run.total)
            time.sleep(seconds)
            seconds = min(1.5 * seconds, SLOWEST_POLL_SECONDS)
            run = self._transport.call(api.GetRun(run.digest, run.id, game=game))
        return run


def _named(kind: type[Checked], name: str, game: str | None, **fields: Any) -> Checked:
    return request_from(kind, name=id_text(name, "name"), game=game, **fields)


def _start(
    name: str,
    game: str | None,
    period: str | date | None,
    players: Iterable[AnyId] | None,
    dry_run: bool,
    reason: str | None = None,
    id: str | None = None,
) -> api.StartRun:
    listed = None if players is None else id_list(players)
    return _named(
        api.StartRun, name, game, period=period, players=listed, dry_run=dry_run, reason=reason, id=id
    )
