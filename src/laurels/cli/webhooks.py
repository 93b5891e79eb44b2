"""The commands on the webhooks that announce finished periods."""

from typing import Annotated

from cyclopts import App, Parameter

from laurels.api.digests import Webhook, WebhookSettings
from laurels.api.standings import columns_of
from laurels.cli.arguments import Game, Reason
from laurels.cli.digests import Secret
from laurels.cli.flags import defaults, split_at_commas
from laurels.cli.output import Format, show, show_record
from laurels.cli.place import HERE, Place
from laurels.cli.terminal import Yes, confirm, counted, say

app = App(name="webhook", help="Be told when a period finishes, or is revised afterwards.")

Name = Annotated[str, Parameter(help="The webhook's name.")]
Names = Annotated[list[str] | None, Parameter(metavar="A,B")]


@app.command(name="set")
def set_webhook(
    name: Name,
    receiver: str | None = None,
    /,
    *,
    secret: Secret = None,
    events: Names = None,
    boards: Names = None,
    attempts: Annotated[int | None, Parameter(metavar="N")] = None,
    unset: Annotated[list[str] | None, Parameter(metavar="SETTING")] = None,
    game: Game = None,
    format: Format = "table",
    reason: Reason = None,
    place: Place = HERE,
) -> None:
    """Subscribe to events from now on, or change the settings given. A new one needs a URL and --secret.

    Args:
        receiver: The URL to post to.
        events: period.ended, period.finished, period.revised. Default: the last two.
        boards: Only these boards. Default: all.
        attempts: Tries before an event becomes a dead letter.
        unset: Put a setting back to its default.
    """
    flags = {
        "url": receiver,
        "secret": secret,
        "events": events and split_at_commas(events),
        "boards": boards and split_at_commas(boards),
        "attempts": attempts,
    }
    changes = defaults(WebhookSettings("", ""), unset, without="url secret")
    changes |= {field: value for field, value in flags.items() if value is not None}
    with place.open(create=True) as db:
        show_record(db.set_webhook(name, reason=reason, game=game, **changes), format)


@app.command(name="list")
def list_webhooks(*, game: Game = None, format: Format = "table", place: Place = HERE) -> None:
    """List the webhooks."""
    with place.open() as db:
        reply = db.webhooks(game=game)
    show(reply, format, columns_of(Webhook, reply.webhooks), counted(len(reply.webhooks), "webhook"))


@app.command(name="show")
def show_webhook(name: Name, /, *, game: Game = None, format: Format = "table", place: Place = HERE) -> None:
    """Show a webhook, without its secret."""
    with place.open() as db:
        show_record(db.webhook(name, game=game), format)


@app.command(name="delete")
def delete_webhook(
    name: Name, /, *, game: Game = None, yes: Yes = False, reason: Reason = None, place: Place = HERE
) -> None:
    """Delete a webhook, with the events that it has not been sent."""
    with place.open() as db:
        db.webhook(name, game=game)
        confirm(f"delete the webhook {name} and its unsent events", yes)
        db.delete_webhook(name, reason=reason, game=game)
    say(f"Deleted {name}.")


@app.command
def replay(
    name: Name, /, *, game: Game = None, format: Format = "table", reason: Reason = None, place: Place = HERE
) -> None:
    """Queue a webhook's dead letters again. They go out while `laurels serve` runs."""
    with place.open() as db:
        show_record(db.replay_webhook(name, reason=reason, game=game), format)
