"""The commands that send and review reports."""

from typing import Annotated, Any

from cyclopts import Parameter

from laurels.api.errors import Error
from laurels.api.reports import Refusal, StoredReport, StoredReports
from laurels.api.standings import Standing, columns_of
from laurels.api.values import parsed_json
from laurels.cli.arguments import BoardName, Limit, Offset, PlayerId, Reason, ScoreText
from laurels.cli.flags import one_or_list, pairs, split_at_commas
from laurels.cli.output import Format, displayed, show, show_record
from laurels.cli.place import HERE, Place
from laurels.cli.terminal import Yes, confirm, counted, piped_input, progress_bar

ReportId = Annotated[str, Parameter(help="The report's id.")]
Text = Annotated[str | None, Parameter(metavar="TEXT")]
Pairs = Annotated[list[str] | None, Parameter(metavar="K=V")]


def submit(
    board: BoardName,
    player: PlayerId,
    score: Annotated[str | None, ScoreText] = None,
    /,
    *,
    id: Text = None,
    at: Annotated[str | None, Parameter(metavar="TIME")] = None,
    tiebreak: Annotated[list[str] | None, Parameter(metavar="N")] = None,
    outcome: Text = None,
    part: Text = None,
    metrics: Pairs = None,
    meta: Annotated[str | None, Parameter(metavar="JSON")] = None,
    name: Text = None,
    attr: Pairs = None,
    backfill: bool = False,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Store one score, and show the player's standings.

    Args:
        score: A number, 1:23.4 or 70%. Left out with --outcome, or on a board with weights.
        id: The report's id. Sent again, it counts once. Default: a new one.
        at: When it happened: RFC 3339, a time in the board's zone, or a date. Default: now.
        tiebreak: The second number, on a board that has one. Several take commas.
        outcome: In place of a score, such as DNF.
        part: Its part, on a board that sums over parts.
        metrics: On a board with weights: likes=4,replies=1
        meta: Shown with the kept score.
        name: Also set the player's name.
        attr: Also set an attribute of the player.
        backfill: Count it in finished periods too.
    """
    fields: dict[str, Any] = {
        "metrics": pairs(split_at_commas(metrics), "--metrics") if metrics else None,
        "meta": None if meta is None else parsed_json(meta, "--meta"),
        "attrs": attribute_changes(attr) if attr else None,
        "tiebreak": tiebreak and one_or_list(split_at_commas(tiebreak)),
    }
    with place.open() as db:
        reply = db.board(board).submit(
            player, score, id=id, at=at, outcome=outcome, part=part, name=name, backfill=backfill, **fields
        )
    standings = columns_of(Standing, list(reply.standings.values()))
    standings = displayed(standings) if format == "table" else standings
    shown = ("period", "rank", "total", "score", "outcome", "tiebreak", "tier")
    columns = {"window": list(reply.standings)} | {
        name: standings[name] for name in shown if name in standings
    }
    status = {"counted": "Counted", "duplicate": "Already stored", "held": "Held for review"}[reply.status]
    late = f" Too late for: {', '.join(reply.late)}." if reply.late else ""
    unplaced = reply.status == "counted" and not (reply.standings or reply.late)
    why = " It gives no standing: check the board's seasons, and whether the player is banned." * unplaced
    show(reply, format, columns, f"{status}: report {reply.id}.{late}{why}")


def submit_many(board: BoardName, /, *, format: Format = "table", place: Place = HERE) -> None:
    """Store reports piped in as JSON lines. An invalid report is refused alone.

    Unlike import, this needs only a write key, and the reports count as sent now.
    """
    # Read whole first, so that a broken line stores nothing.
    lines = {number: line for number, line in enumerate(piped_input(), 1) if line.strip()}
    rows = [parsed_json(line, f"Line {number}") for number, line in lines.items()]
    with place.open() as db, progress_bar("Submitting"):
        reply = db.board(board).submit_many(rows)
    numbers = list(lines)
    columns = {"line": [numbers[each.index] for each in reply.refused]} | columns_of(Refusal, reply.refused)
    del columns["index"]
    title = f"{reply.counted:,} counted, {reply.duplicate:,} already stored, {reply.held:,} held for review."
    show(reply, format, columns, title)
    if reply.refused:
        raise Error("invalid", f"{counted(len(reply.refused), 'report')} refused. The others were stored.")


def reports(
    board: BoardName,
    player: PlayerId,
    /,
    *,
    limit: Limit = 100,
    offset: Offset = 0,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """List a player's reports, newest first."""
    with place.open() as db:
        _show_reports(db.board(board).reports(player, limit, offset=offset), format, "report")


def held(
    board: BoardName,
    /,
    *,
    limit: Limit = 100,
    offset: Offset = 0,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """List the reports that wait for review, oldest first."""
    with place.open() as db:
        _show_reports(db.board(board).held(limit, offset=offset), format, "held report")


def approve(
    board: BoardName,
    player: PlayerId,
    id: ReportId,
    /,
    *,
    format: Format = "table",
    reason: Reason = None,
    place: Place = HERE,
) -> None:
    """Count a held report."""
    with place.open() as db:
        show_record(db.board(board).approve(player, id, reason=reason), format)


def void(
    board: BoardName,
    player: PlayerId,
    id: ReportId,
    /,
    *,
    yes: Yes = False,
    format: Format = "table",
    reason: Reason = None,
    place: Place = HERE,
) -> None:
    """Take a report out of the standings. `laurels unvoid` brings it back."""
    with place.open() as db:
        confirm(f"void report {id} of {player} on {board}", yes, final=False)
        show_record(db.board(board).void(player, id, reason=reason), format)


def unvoid(
    board: BoardName,
    player: PlayerId,
    id: ReportId,
    /,
    *,
    reason: Reason = None,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Undo a void."""
    with place.open() as db:
        show_record(db.board(board).restore(player, id, reason=reason), format)


def attribute_changes(texts: list[str]) -> dict[str, str | None]:
    """Each `--attr NAME=VALUE`. An empty value removes the attribute."""
    return {name: value or None for name, value in pairs(texts, "--attr").items()}


def _show_reports(reply: StoredReports, format: str, noun: str) -> None:
    title = f"{reply.board} · {counted(reply.total, noun)}"
    show(reply, format, columns_of(StoredReport, reply.scores), title)
