"""Digests, their runs, and the webhooks that announce finished periods."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from laurels.api import limits
from laurels.api.boards import Positive, Weekday
from laurels.api.channels import Channel, Secret, Text, Url
from laurels.api.operations import InGame, MustExist, Request, changes_to, operation
from laurels.api.values import Id, Limit, Reason, Score, check_count, checked_text, matching

Extra = Literal["name", "rank", "friend_rank", "movement", "leader", "streak", "division"]
Translated = Text | Annotated[dict[str, Text], Meta(max_length=limits.LANGUAGES)]
"""One text, or a text for each language with a `default`."""
RunId = Annotated[
    str, matching(r"^[A-Za-z0-9][A-Za-z0-9._:-]*\Z", "a letter or digit, then those or any of . _ : -", 128)
]
Event = Literal["period.ended", "period.finished", "period.revised"]
Attempts = Annotated[int, Meta(ge=1, le=100, description="Tries before a delivery becomes a dead letter.")]


class DigestRules(Struct, forbid_unknown_fields=True):
    """What a digest says, and when."""

    board: Annotated[str, Meta(description="The board whose players get it.")]
    window: Annotated[str | None, Meta(description="Default: the board's first window.")] = None
    segment: Annotated[
        str | list[str] | None,
        Meta(description="Send only to one segment, such as `country:FR`, with ranks within it."),
    ] = None
    at: Annotated[
        Annotated[str, matching(r"^([01][0-9]|2[0-3]):[0-5][0-9]\Z", "a time such as 22:00")] | None,
        Meta(description="HH:MM in the board's zone, or each player's. Without it, runs only when asked."),
    ] = None
    on: Annotated[
        Annotated[list[Weekday], Meta(min_length=1, max_length=7)] | None,
        Meta(description="The weekdays on which it runs. Default: all."),
    ] = None
    period: Annotated[
        Literal["current", "previous"], Meta(description="The period to report, relative to `at`.")
    ] = "current"
    spread: Annotated[
        int, Meta(ge=0, le=limits.SPREAD_SECONDS, description="Seconds over which the messages are spread.")
    ] = 0
    rate: Annotated[Positive | None, Meta(description="Messages a second, at most, over all workers.")] = None
    expires: Annotated[
        int,
        Meta(ge=0, le=limits.EXPIRES_SECONDS, description="How many seconds late a run may be sent."),
    ] = 3600
    attempts: Attempts = 9
    text: Annotated[
        Translated,
        Meta(description='The message, with fields such as {score}; or {"default": "...", "zh": "..."}.'),
    ] = "{score}"
    fallback_text: Annotated[Translated, Meta(description="Used if a player lacks a field of `text`.")] = (
        "{score}"
    )
    include: Annotated[
        list[Extra],
        Meta(max_length=len(get_args(Extra)), description="Extra fields for a webhook's messages."),
    ] = []


class DigestSettings(DigestRules, kw_only=True):
    channel: Channel


class Digest(DigestRules, kw_only=True):
    """`channel` omits its secrets. If the digest cannot send, `disabled` gives the reason."""

    name: str
    channel: dict[str, Any]
    next_run: datetime | None
    disabled: str | None


class Digests(Struct):
    paused: bool
    digests: list[Digest]


class Message(Struct, omit_defaults=True):
    """One player's message. `total`, the number of ranked players, is present when `rank` is."""

    id: str
    player: str
    score: Score
    text: str
    name: str | None = None
    rank: int | None = None
    total: int | None = None
    friend_rank: int | None = None
    movement: int | None = None
    display: str | None = None
    leader: str | None = None
    division: str | None = None
    streak: int | None = None


class Run(Struct, omit_defaults=True):
    """`total` is an estimate until the run is done; then it is `sent` plus `dead`.

    `error` is the latest failure. A `missed` run was due at `started`, and `error` says why it sent nothing.
    A dry run has no `id`, and shows its first `messages`.
    """

    id: str | None
    digest: str
    period: str
    state: Literal["running", "done", "missed"]
    total: int
    sent: int
    dead: int
    skipped: int
    started: datetime
    scheduled: bool
    paused: bool = False
    error: str | None = None
    messages: list[Message] | None = None


class Runs(Struct):
    runs: list[Run]


class Deliveries(Struct):
    """The state of the queue, across all digests and webhooks."""

    paused: bool
    running: int
    dead: int


if TYPE_CHECKING:

    class DigestChanges(InGame[Digest]): ...

else:
    DigestChanges = changes_to(DigestSettings, InGame)


@operation("PUT", "/v1/digests/{name}", "admin")
class SetDigest(DigestChanges, Request[Digest], kw_only=True):
    """Make a digest, or change the fields sent. A new one needs `board` and `channel`."""

    name: str
    must_exist: MustExist | UnsetType = UNSET
    reason: Reason = None

    def __post_init__(self) -> None:
        checked_text(self.name, "name")


@operation("GET", "/v1/digests/{name}", "admin")
class GetDigest(InGame[Digest]):
    """Read a digest, without its secrets."""

    name: str


@operation("DELETE", "/v1/digests/{name}", "admin")
class DeleteDigest(InGame[None]):
    """Delete a digest, with its runs and whatever they have not sent."""

    name: str
    reason: Reason = None


@operation("GET", "/v1/digests", "admin")
class ListDigests(InGame[Digests]):
    """List the digests, by name."""


@operation("POST", "/v1/digests/{name}/runs", "admin")
class StartRun(InGame[Run]):
    """Send a digest now. This never replaces a scheduled run."""

    name: str
    period: Annotated[str | None, Meta(description="The period to report. Default: the digest's own.")] = None
    players: Annotated[list[Id] | None, Meta(description="Send only to these.")] = None
    id: Annotated[RunId | None, Meta(description="The run's id. Sending it again starts no second run.")] = (
        None
    )
    dry_run: Annotated[bool, Meta(description="Send nothing, and show the first messages.")] = False
    reason: Reason = None

    def __post_init__(self) -> None:
        if self.players is not None:
            check_count(self.players, "players", limits.BATCH_ITEMS)
            self.players = [checked_text(player, "players") for player in self.players]


@operation("GET", "/v1/digests/{name}/runs", "admin")
class ListRuns(InGame[Runs]):
    """List a digest's runs, newest first."""

    name: str
    limit: Limit = 20


@operation("GET", "/v1/digests/{name}/runs/{id}", "admin")
class GetRun(InGame[Run]):
    """Read a run's progress."""

    name: str
    id: str


@operation("POST", "/v1/digests/{name}/runs/{id}/replay", "admin")
class ReplayRun(InGame[Run]):
    """Send a run's dead letters again, with the same ids, through the digest's current channel."""

    name: str
    id: str
    reason: Reason = None


class WebhookSettings(Struct, forbid_unknown_fields=True):
    url: Url
    secret: Secret
    events: list[Event] = msgspec.field(default_factory=lambda: ["period.finished", "period.revised"])
    boards: list[str] | None = None
    attempts: Attempts = 14
    ended_through: int | None = None  # periods that end later are owed a `period.ended`; None if not wanted


class Webhook(Struct):
    """`boards` is null for all. `pending` and `dead` count events; `error` is the latest failure."""

    name: str
    url: str
    events: list[Event]
    boards: list[str] | None
    attempts: int
    pending: int
    dead: int
    error: str | None
    disabled: str | None


class Webhooks(Struct):
    webhooks: list[Webhook]


@operation("PUT", "/v1/webhooks/{name}", "admin")
class SetWebhook(InGame[Webhook]):
    """Subscribe to events from now on, or change the fields sent. A new one needs `url` and `secret`."""

    name: str
    url: Url | UnsetType = UNSET
    secret: Secret | UnsetType = UNSET
    events: Annotated[list[Event], Meta(min_length=1, max_length=3)] | UnsetType = UNSET
    boards: Annotated[list[str], Meta(min_length=1, max_length=limits.BATCH_ITEMS)] | UnsetType | None = UNSET
    attempts: Attempts | UnsetType = UNSET
    must_exist: MustExist | UnsetType = UNSET
    reason: Reason = None

    def __post_init__(self) -> None:
        checked_text(self.name, "name")


@operation("GET", "/v1/webhooks/{name}", "admin")
class GetWebhook(InGame[Webhook]):
    """Read a webhook, without its secret."""

    name: str


@operation("DELETE", "/v1/webhooks/{name}", "admin")
class DeleteWebhook(InGame[None]):
    """Delete a webhook, with its undelivered events."""

    name: str
    reason: Reason = None


@operation("GET", "/v1/webhooks", "admin")
class ListWebhooks(InGame[Webhooks]):
    """List the webhooks, by name."""


@operation("POST", "/v1/webhooks/{name}/replay", "admin")
class ReplayWebhook(InGame[Webhook]):
    """Send a webhook's dead letters again, with the same ids."""

    name: str
    reason: Reason = None


@operation("GET", "/v1/deliveries", "admin")
class GetDeliveries(Request[Deliveries]):
    """Whether deliveries are paused, the runs and events under way, and the dead letters."""


@operation("POST", "/v1/deliveries/pause", "admin")
class PauseDeliveries(Request[Deliveries]):
    """Pause every digest and webhook, on every worker."""

    reason: Reason = None


@operation("POST", "/v1/deliveries/resume", "admin")
class ResumeDeliveries(Request[Deliveries]):
    """Resume sending, after a pause or a restore."""

    reason: Reason = None
