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

_STATUSES = {
    "counted": "Counted",
    "uncounted": "Stored, but not counted",
    "duplicate": "Already stored",
    "held": "Held for review",
}
_WHY_NO_STANDING = {
    "counted": " It gives no standing: check whether the player is banned.",
    "uncounted": " It is outside the board's seasons.",
}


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
    passed: bool = False,
    if_reports: Annotated[int | None, Parameter(metavar="N")] = None,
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
        passed: List the friends whom it overtakes in the first window.
        if_reports: Store it only if the player has this many reports, as rank --details shows.
    """
    fields: dict[str, Any] = {
        "meta": None if meta is None else parsed_json(meta, "--meta"),
        "passed": passed,
        "if_reports": if_reports,
        "attrs": attribute_changes(attr) if attr else None,
        **_numbers(tiebreak, metrics),
    }
    with place.open() as db:
        reply = db.board(board).submit(
            player, score, id=id, at=at, outcome=outcome, part=part, name=name, backfill=backfill, **fields
        )
    late = f" Too late for: {', '.join(reply.late)}." if reply.late else ""
    why = "" if reply.standings or reply.late else _WHY_NO_STANDING.get(reply.status, "")
    overtaken = f" Passed: {', '.join(reply.passed)}." if reply.passed else ""
    title = f"{_STATUSES[reply.status]}: report {reply.id}.{late}{why}{overtaken}"
    if reply.ignored:
        title += f" Ignored {' and '.join(reply.ignored)}: the player is on a board beyond this key's."
    show(reply, format, _standings(reply.standings, format), title)


def submit_together(*, format: Format = "table", place: Place = HERE) -> None:
    """Store up to 100 reports piped in as JSON lines, all or none. Each names its board."""
    rows = list(_piped_reports().values())
    with place.open() as db:
        reply = db.submit_together(rows)
    columns: dict[str, list[Any]] = {name: [row[name] for row in rows] for name in ("board", "player")}
    columns |= {name: [getattr(each, name) for each in reply.results] for name in ("id", "status")}
    firsts = [next(iter(each.standings.values()), None) for each in reply.results]
    for name in ("period", "rank", "score", "improved"):
        columns[name] = [standing and getattr(standing, name) for standing in firsts]
    if any(each.ignored for each in reply.results):
        columns["ignored"] = [each.ignored for each in reply.results]
    show(reply, format, columns, f"{counted(len(rows), 'report')} in one commit.")


def submit_many(board: BoardName, /, *, format: Format = "table", place: Place = HERE) -> None:
    """Store reports piped in as JSON lines. An invalid report is refused alone.

    Unlike import, this needs only a write key, and the reports count as sent now.
    """
    lines = _piped_reports()
    with place.open() as db, progress_bar("Submitting"):
        reply = db.board(board).submit_many(list(lines.values()))
    numbers = list(lines)
    columns = {"line": [numbers[each.index] for each in reply.refused]} | columns_of(Refusal, reply.refused)
    del columns["index"]
    title = f"{reply.counted:,} counted, {reply.duplicate:,} already stored, {reply.held:,} held for review."
    if reply.uncounted:
        title += f" {reply.uncounted:,} stored but not counted: too late, or outside the seasons."
    if reply.ignored:
        title += (
            f" Ignored the name and attrs of {reply.ignored:,}: their players are beyond this key's boards."
        )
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


def correct(
    board: BoardName,
    player: PlayerId,
    id: ReportId,
    score: Annotated[str | None, ScoreText] = None,
    /,
    *,
    outcome: Text = None,
    tiebreak: Annotated[list[str] | None, Parameter(metavar="N")] = None,
    metrics: Pairs = None,
    reason: Reason = None,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Void a report and store the right one in its place. What is not given stays as it was.

    Args:
        score: A number, 1:23.4 or 70%.
        outcome: In place of a score, such as DNF.
        tiebreak: The second number, on a board that has one. Several take commas.
        metrics: All of them: likes=4,replies=1
    """
    fields: dict[str, Any] = {"outcome": outcome, **_numbers(tiebreak, metrics)}
    with place.open() as db:
        show_record(db.board(board).correct(player, id, score, reason=reason, **fields), format)


def _numbers(tiebreak: list[str] | None, metrics: list[str] | None) -> dict[str, Any]:
    return {
        "tiebreak": tiebreak and one_or_list(split_at_commas(tiebreak)),
        "metrics": pairs(split_at_commas(metrics), "--metrics") if metrics else None,
    }


def attribute_changes(texts: list[str]) -> dict[str, str | None]:
    """Each `--attr NAME=VALUE`. An empty value removes the attribute."""
    return {name: value or None for name, value in pairs(texts, "--attr").items()}


def _piped_reports() -> dict[int, Any]:
    """By line number. They are read whole first, so that a broken line stores nothing."""
    lines = {number: line for number, line in enumerate(piped_input(), 1) if line.strip()}
    return {number: parsed_json(line, f"Line {number}") for number, line in lines.items()}


def _standings(by_window: dict[str, Standing], format: str) -> dict[str, list[Any]]:
    standings = list(by_window.values())
    columns = columns_of(Standing, standings)
    columns = displayed(columns) if format == "table" else columns
    shown = ("period", "rank", "total", "score", "outcome", "tiebreak", "tier", "improved", "attempts_left")
    columns = {"window": list(by_window)} | {name: columns[name] for name in shown if name in columns}
    for name in ("rank", "score") if any(each.previous for each in standings) else ():
        columns[f"previous_{name}"] = [each.previous and getattr(each.previous, name) for each in standings]
    return columns


def _show_reports(reply: StoredReports, format: str, noun: str) -> None:
    title = f"{reply.board} · {counted(reply.total, noun)}"
    show(reply, format, columns_of(StoredReport, reply.scores), title)
