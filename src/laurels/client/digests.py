"""The calls on digests, webhooks and the queue that delivers them."""

import time
from collections.abc import Iterable
from datetime import date
from typing import Any

from laurels.api import digests as api
from laurels.api.digests import Deliveries, Digest, Digests, Run, Runs, Webhook, Webhooks
from laurels.api.transfer import Progress
from laurels.client.calls import call
from laurels.client.frames import id_list
from laurels.client.inputs import AnyId, id_text, reason_text, request_from
from laurels.client.transport import Transport

FIRST_POLL_SECONDS = 0.005
SLOWEST_POLL_SECONDS = 0.25


class DigestCalls:
    _transport: Transport

    @call
    def set_digest(self, /, name: str, **settings: Any) -> Digest:
        """Make a digest, or change the settings given. A new one needs `board` and `channel`."""
        return self._transport.call(request_from(api.SetDigest, name=name, **settings))

    @call
    def digest(self, name: str) -> Digest:
        """A digest's settings, without its secrets, and when it next runs."""
        return self._transport.call(api.GetDigest(id_text(name, "name")))

    @call
    def digests(self) -> Digests:
        """Every digest, by name."""
        return self._transport.call(api.ListDigests())

    @call
    def delete_digest(self, name: str, *, reason: str | None = None) -> None:
        """Delete a digest, with its runs and whatever they have not sent."""
        self._transport.call(api.DeleteDigest(id_text(name, "name"), reason=reason_text(reason)))

    @call
    def preview_digest(
        self, name: str, *, period: str | date | None = None, players: Iterable[AnyId] | None = None
    ) -> Run:
        """Send nothing. The result has the first `messages`, and the `total` that a run would have."""
        return self._transport.call(_start(name, period, players, dry_run=True))

    @call
    def run_digest(
        self,
        name: str,
        *,
        period: str | date | None = None,
        players: Iterable[AnyId] | None = None,
        dry_run: bool = False,
        wait: bool = True,
        progress: Progress | None = None,
        reason: str | None = None,
    ) -> Run:
        """Send a digest now. With `wait`, return once it is done or deliveries are paused."""
        run = self._transport.call(_start(name, period, players, dry_run, reason))
        return self._wait_for(run, progress) if wait else run

    @call
    def digest_run(self, name: str, id: str) -> Run:
        """A run's progress."""
        return self._transport.call(api.GetRun(id_text(name, "name"), id_text(id, "id")))

    @call
    def digest_runs(self, name: str, limit: int = 20) -> Runs:
        """A digest's runs, newest first."""
        return self._transport.call(request_from(api.ListRuns, name=id_text(name, "name"), limit=limit))

    @call
    def replay_digest(
        self,
        name: str,
        id: str,
        *,
        wait: bool = True,
        progress: Progress | None = None,
        reason: str | None = None,
    ) -> Run:
        """Send a run's dead letters again, with whatever it has not yet sent."""
        run = self._transport.call(
            api.ReplayRun(id_text(name, "name"), id_text(id, "id"), reason=reason_text(reason))
        )
        return self._wait_for(run, progress) if wait else run

    @call
    def set_webhook(self, /, name: str, **settings: Any) -> Webhook:
        """Subscribe to events from now on, or change the settings given. It needs `url` and `secret`."""
        return self._transport.call(request_from(api.SetWebhook, name=name, **settings))

    @call
    def webhook(self, name: str) -> Webhook:
        """A webhook's settings, without its secret, and how many events are pending or dead."""
        return self._transport.call(api.GetWebhook(id_text(name, "name")))

    @call
    def webhooks(self) -> Webhooks:
        """Every webhook, by name."""
        return self._transport.call(api.ListWebhooks())

    @call
    def delete_webhook(self, name: str, *, reason: str | None = None) -> None:
        """Delete a webhook, with the events that it has not been sent."""
        self._transport.call(api.DeleteWebhook(id_text(name, "name"), reason=reason_text(reason)))

    @call
    def replay_webhook(self, name: str, *, reason: str | None = None) -> Webhook:
        """Queue a webhook's dead letters again."""
        return self._transport.call(api.ReplayWebhook(id_text(name, "name"), reason=reason_text(reason)))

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

    def _wait_for(self, run: Run, progress: Progress | None) -> Run:
        seconds = FIRST_POLL_SECONDS
        while run.id and run.state == "running" and not run.paused:
            if progress:
                stage = f"sending; last failure: {run.error}" if run.error else "sending"
                progress(stage, run.sent + run.dead, run.total)
            time.sleep(seconds)
            seconds = min(1.5 * seconds, SLOWEST_POLL_SECONDS)
            run = self._transport.call(api.GetRun(run.digest, run.id))
        return run


def _start(
    name: str,
    period: str | date | None,
    players: Iterable[AnyId] | None,
    dry_run: bool,
    reason: str | None = None,
) -> api.StartRun:
    listed = None if players is None else id_list(players)
    return request_from(
        api.StartRun,
        name=id_text(name, "name"),
        period=period,
        players=listed,
        dry_run=dry_run,
        reason=reason,
    )
