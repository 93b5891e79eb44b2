"""The commands on digests and their runs."""

import re
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Group, Parameter

from laurels.api.digests import Digest, DigestRules, Message, Run
from laurels.api.errors import Error
from laurels.api.standings import columns_of
from laurels.api.values import parsed_json
from laurels.cli.arguments import Game, Reason
from laurels.cli.flags import defaults, flags_of, values_of
from laurels.cli.output import Format, show, show_record
from laurels.cli.place import HERE, Place
from laurels.cli.terminal import Yes, confirm, counted, note, progress_bar, say

app = App(name="digest", help="Send every player their score: set, preview, run and follow digests.")

Name = Annotated[str, Parameter(help="The digest's name.")]
Period = Annotated[
    str | None, Parameter(metavar="TEXT", help="current, previous, a date or a name. Default: the digest's.")
]
Players = Annotated[
    list[str] | None, Parameter(metavar="ID", consume_multiple=True, help="Only these players.")
]
Wait = Annotated[bool, Parameter(negative="--no-wait", help="Wait until the run ends.")]
Secret = Annotated[
    str | None,
    Parameter(metavar="TEXT", env_var="LAURELS_WEBHOOK_SECRET", help="whsec_ and 24 to 64 bytes in base64."),
]

RuleFlags: Any = flags_of(DigestRules, Group("Settings", sort_key=5), changes=True)
NO_RULES = RuleFlags()


@app.command(name="set")
def set_digest(
    name: Name,
    /,
    *,
    rules: RuleFlags = NO_RULES,
    webhook: Annotated[str | None, Parameter(metavar="URL")] = None,
    secret: Secret = None,
    channel: Annotated[str | None, Parameter(metavar="FILE")] = None,
    unset: Annotated[list[str] | None, Parameter(metavar="SETTING")] = None,
    game: Game = None,
    format: Format = "table",
    reason: Reason = None,
    place: Place = HERE,
) -> None:
    """Make a digest, or change the settings given. A new one needs --board, and --webhook or --channel.

    Args:
        webhook: Post batches here, signed with --secret.
        channel: Any channel's settings: a JSON file, or the JSON itself.
        unset: Put a setting back to its default.
    """
    changes = defaults(DigestRules(""), unset, without="board") | values_of(DigestRules, rules)
    for setting in ("text", "fallback_text"):
        if re.match(r'\s*\{\s*"', changes.get(setting, "")):  # No template starts so.
            changes[setting] = parsed_json(changes[setting], f"--{setting.replace('_', '-')}")
    if webhook is not None and (channel is not None or secret is None):
        raise Error("invalid", "--webhook goes with --secret, and without --channel.")
    if webhook is not None:
        changes["channel"] = {"type": "webhook", "url": webhook, "secret": secret}
    elif channel is not None:
        text = channel if channel.lstrip().startswith("{") else Path(channel).read_text("utf-8")
        changes["channel"] = parsed_json(text, "--channel")
    with place.open() as db:
        show_record(db.set_digest(name, reason=reason, game=game, **changes), format)


@app.command(name="list")
def list_digests(*, game: Game = None, format: Format = "table", place: Place = HERE) -> None:
    """List the digests."""
    with place.open() as db:
        reply = db.digests(game=game)
    names = ["name", "board", "at", "next_run", "text"]
    names += ["disabled"] * any(digest.disabled for digest in reply.digests)
    summary = {name: [getattr(digest, name) for digest in reply.digests] for name in names}
    rest = columns_of(Digest, reply.digests) if format == "csv" else {}
    show(reply, format, summary | rest, counted(len(reply.digests), "digest") + " · paused" * reply.paused)


@app.command(name="show")
def show_digest(name: Name, /, *, game: Game = None, format: Format = "table", place: Place = HERE) -> None:
    """Show a digest, without its secrets."""
    with place.open() as db:
        show_record(db.digest(name, game=game), format)


@app.command(name="delete")
def delete_digest(
    name: Name, /, *, game: Game = None, yes: Yes = False, reason: Reason = None, place: Place = HERE
) -> None:
    """Delete a digest, with its runs and whatever they have not sent."""
    with place.open() as db:
        db.digest(name, game=game)
        confirm(f"delete the digest {name} and its runs", yes)
        db.delete_digest(name, reason=reason, game=game)
    say(f"Deleted {name}.")


@app.command
def preview(
    name: Name,
    /,
    *,
    period: Period = None,
    players: Players = None,
    game: Game = None,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show the first messages of a run, and send nothing."""
    with place.open() as db, progress_bar("Building messages"):
        reply = db.preview_digest(name, period=period, players=players, game=game)
    columns = columns_of(Message, reply.messages or [])
    del columns["id"]
    show(reply, format, columns, f"{name} · {reply.period} · {counted(reply.total, 'message')}")


@app.command
def run(
    name: Name,
    /,
    *,
    period: Period = None,
    players: Players = None,
    id: Annotated[
        str | None, Parameter(metavar="TEXT", help="The run's id. Giving it again starts no second run.")
    ] = None,
    wait: Wait = True,
    game: Game = None,
    format: Format = "table",
    reason: Reason = None,
    place: Place = HERE,
) -> None:
    """Send a digest now, staggered over its --spread. Scheduled runs still happen."""
    with place.open() as db, progress_bar("sending") as progress:
        if players is None and (spread := db.digest(name, game=game).spread):
            note(f"Its players are spread over {counted(spread, 'second')}.")
        reply = db.run_digest(
            name,
            period=period,
            players=players,
            id=id,
            wait=wait,
            progress=progress,
            reason=reason,
            game=game,
        )
    _report(reply, game, format)


@app.command
def status(
    name: Annotated[str | None, Parameter(help="One digest. Default: the whole queue.")] = None,
    id: Annotated[str | None, Parameter(help="One run. Default: the latest twenty.")] = None,
    /,
    *,
    game: Game = None,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show the progress of a digest's runs."""
    with place.open() as db:
        if name is None:
            show_record(db.deliveries(), format)
        elif id is not None:
            show_record(db.digest_run(name, id, game=game), format)
        else:
            reply = db.digest_runs(name, game=game)
            show(reply, format, columns_of(Run, reply.runs), counted(len(reply.runs), "run"))


@app.command
def replay(
    name: Name,
    id: Annotated[
        str | None, Parameter(help="The run. Default: the latest that has anything unsent.")
    ] = None,
    /,
    *,
    wait: Wait = True,
    game: Game = None,
    format: Format = "table",
    reason: Reason = None,
    place: Place = HERE,
) -> None:
    """Send a run's dead letters again, with whatever it has not yet sent."""
    with place.open() as db, progress_bar("sending") as progress:
        if id is None:
            unsent = (
                each.id
                for each in db.digest_runs(name, game=game).runs
                if each.dead or each.state == "running"
            )
            if (id := next(unsent, None)) is None:
                note(f"No recent run of {name} has anything unsent.")
                return
        reply = db.replay_digest(name, id, wait=wait, progress=progress, reason=reason, game=game)
    _report(reply, game, format)


@app.command
def pause(*, format: Format = "table", reason: Reason = None, place: Place = HERE) -> None:
    """Pause every digest and webhook, on every worker."""
    with place.open() as db:
        show_record(db.pause_deliveries(reason=reason), format)


@app.command
def resume(*, format: Format = "table", reason: Reason = None, place: Place = HERE) -> None:
    """Let digests and webhooks go out again, after a pause or a restore."""
    with place.open() as db:
        show_record(db.resume_deliveries(reason=reason), format)


def _report(run: Run, game: str | None, format: str) -> None:
    show_record(run, format)
    if run.paused and run.state == "running":
        note("Deliveries are paused, so this waits for `laurels digest resume`.")
    elif run.state == "running":
        note("It is queued, and goes out while `laurels serve` runs.")
    elif run.dead:
        raise Error(
            "unavailable",
            f"{counted(run.dead, 'message')} could not be sent. {run.error} "
            f"Fix that, then run: laurels digest replay {run.digest} {run.id}"
            + (f" --game {game}" if game else ""),
        )
