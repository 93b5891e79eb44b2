"""Listing stored reports, and voiding, restoring or approving one."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

import numpy as np

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.reports import Approve, ListHeld, ListReports, StoredReport, StoredReports, Unvoid, Void
from laurels.api.values import Tiebreak, checked_text, decode_json, decode_meta
from laurels.features.members.attempts import check_attempt_is_left
from laurels.features.moderation.correction_ids import check_no_other_version
from laurels.features.scores.placement import own_periods
from laurels.features.standings.views import visible_player
from laurels.rules.moments import moments
from laurels.rules.outcomes import outcome_text
from laurels.rules.periods import window_of
from laurels.rules.records import (
    BACKFILL,
    HAS_META,
    HELD,
    LATEST,
    NO_DAY,
    ONLY_WINDOW,
    ONLY_WINDOW_SHIFT,
    VOID,
    Numbers,
    Records,
    TimeKind,
    joined,
)
from laurels.rules.scores import from_units
from laurels.rules.slices import in_steps
from laurels.rules.tiebreaks import from_words, words_of
from laurels.rules.viewers import TRUSTED
from laurels.store import Board, Item, Reader, Store, Summary, Texts, events, no_texts

Status = Literal["counted", "held", "void"]

_PLAYERS_AT_ONCE = 65_536
_REPORTS_AT_ONCE = 16_384
_DATED = np.dtype([("at", np.int64), ("address", np.int64)])


def list_reports(reader: Reader, request: ListReports, viewer: int) -> StoredReports:
    """Lists a player's reports, newest first by `at`. Ties go to the one received last."""
    board, player = (
        reader.board(request.board),
        visible_player(reader, request.board, str(request.player), viewer),
    )
    through, last = reader.position, request.offset + request.limit
    # Round up to a power of two, so that the next pages usually reuse the cached summary.
    kept = 1 << (max(last, limits.PAGE_ENTRIES) - 1).bit_length()
    before = LATEST if viewer == TRUSTED else board.freeze_time
    if before == LATEST and reader.history.long_among(board, np.array([player]), kept):
        add = partial(_add_to_newest, reader, board, kept)
        summary = reader.history.summary(board, player, through, kept, Summary(joined([], _DATED)), add)
        total, page = summary.reports, summary.rows["address"][::-1][request.offset : last]
        reports = reader.history.at(board, page, texts := no_texts())
        rows = reports["at"].argsort(kind="stable")[::-1]
    else:
        reports = reader.history.of_players(board, np.array([player]), through, texts := no_texts())
        rows = reports["at"].argsort(kind="stable")[::-1]
        rows = rows[reports["received"][rows] < before]
        total, rows = len(rows), rows[request.offset : last]
    rows = _not_erased(texts, rows)
    listed = _stored(reader, board, reports, texts, rows)
    for stored, own in zip(listed, own_periods(reader, board, reports.take(rows)), strict=True):
        stored.late = [window for window in own.late if stored.only_window in (None, window)] or None
        stored.uncounted = not any(stored.only_window in (None, period.window) for period in own.counted)
    return StoredReports(board.name, total, listed, frozen=reader.now >= before)


def _add_to_newest(reader: Reader, board: Board, kept: int, summary: Summary, addresses: Numbers) -> Summary:
    reports = reader.history.at(board, addresses)
    more = np.column_stack([reports["at"], reports["address"]]).reshape(-1).view(_DATED)
    rows = joined([summary.rows, more], _DATED)
    return Summary(rows.take(rows["at"].argsort(kind="stable")[-kept:]), reports=summary.reports + len(more))


def list_held(reader: Reader, request: ListHeld, viewer: int) -> StoredReports:
    board = reader.board(request.board)
    total, addresses = reader.held(board, request.offset, request.limit)
    return StoredReports(board.name, total, stored_at(reader, board, np.array(addresses, np.int64)))


def all_reports(reader: Reader, name: str, ids: list[str] | None) -> Iterator[list[StoredReport]]:
    """The board's reports, or only those of the players in `ids`, in the order received."""
    board, through = reader.board(name), reader.position

    def of_board() -> Iterator[list[StoredReport]]:
        for entries in reader.entries(0, through, board.number):
            for entry in entries:
                if not entry.body:
                    raise Error("board_not_found", f"The board {name!r} was deleted while it was being read.")
            reports = reader.history.read(board, entries, texts := no_texts())
            for rows in in_steps(np.arange(len(reports)), _REPORTS_AT_ONCE):
                yield _stored(reader, board, reports, texts, rows)

    def of_players(ids: list[str]) -> Iterator[list[StoredReport]]:
        steps = in_steps(ids, _PLAYERS_AT_ONCE)
        found = [
            reader.history.addresses_of(board, reader.players.find_all(board.game, step)) for step in steps
        ]
        addresses = np.unique(np.concatenate(found)[:, 1]) if found else np.zeros(0, np.int64)
        for some in in_steps(addresses, _REPORTS_AT_ONCE):
            yield stored_at(reader, board, some)

    return filter(None, of_board() if ids is None else of_players(ids))


def review(store: Store, request: Void | Approve | Unvoid, viewer: int) -> StoredReport:
    """Voids or approves a report, or undoes a void. Each is idempotent, and so safe to retry."""
    id = checked_text(request.id, "id")
    with store.transaction() as transaction:
        board = transaction.board(request.board)
        reports = find_report(transaction, board, str(request.player), id)
        address, flags, player, day = reports[["address", "flags", "player", "day"]].item()
        before, status = _status(flags), _status_after(board, request, reports)
        # Approving it a second time is a retry.
        not_held = (
            isinstance(request, Approve) and before != "held" and board.verdicts.get(address) is not False
        )
        if status != before or not_held:
            check_is_kept(transaction, board, id, day)
            if not_held:
                cause = "it was voided" if before == "void" else "it already counts"
                raise Error("not_held", f"The report {id!r} is not waiting for review: {cause}.")
            if before == "void":
                check_no_other_version(transaction, board, reports["player"].copy(), id)
                check_attempt_is_left(transaction, board, reports)
            transaction.add(
                events.Reviewed(board.number, address, player, day, status == "void", status == "held")
            )
            if "counted" in (before, status):
                transaction.note_revised(board, reports)
        (stored,) = stored_at(transaction, board, reports["address"])
    stored.status = status
    return stored


def find_report(reader: Reader, board: Board, player: str, id: str) -> Records:
    players, hashes = (
        reader.players.find_all(board.game, [player]),
        reader.history.id_hashes(board.number, [id]),
    )
    _, reports = reader.history.with_ids(board, players, [id], hashes)
    if not len(reports):
        since = " It may be past the board's `retain_days`." if board.compaction.position else ""
        raise Error("report_not_found", f"The player {player!r:.300} has no report {id!r} here.{since}")
    return reports


def check_is_kept(reader: Reader, board: Board, id: str, day: int) -> None:
    if NO_DAY < day < board.first_day_kept(reader.now):
        raise Error("compacted", f"The report {id!r} is past the board's `retain_days`, and is final.")


def _status_after(board: Board, request: Void | Approve | Unvoid, report: Records) -> Status:
    address, flags = report[["address", "flags"]].item()
    status = _status(flags)
    if isinstance(request, Void):
        return "void"
    if isinstance(request, Approve):
        return "counted"
    if status != "void":
        return status
    return "held" if flags & HELD and address not in board.voided_approvals else "counted"


def _status(flags: int) -> Status:
    return "void" if flags & VOID else "held" if flags & HELD else "counted"


def stored_at(reader: Reader, board: Board, addresses: Numbers) -> list[StoredReport]:
    reports = reader.history.at(board, addresses, texts := no_texts())
    return _stored(reader, board, reports, texts, np.arange(len(reports)))


def _not_erased(texts: Texts, rows: Numbers) -> Numbers:
    """Erased players' reports have no id."""
    return rows.compress([bool(texts.ids[row]) for row in rows.tolist()])


def _stored(
    reader: Reader, board: Board, reports: Records, texts: Texts, rows: Numbers
) -> list[StoredReport]:
    """Builds the replies for these rows. Erased players' reports are left out."""
    rows = _not_erased(texts, rows)
    reports = reports.take(rows)
    metas = reader.items(Item.META, reports["address"][reports["flags"] & HAS_META != 0].tolist())
    tiebreaks: list[Tiebreak | None] = [None] * len(rows)
    if (words := words_of(reports)).any() or board.rules.tiebreak:
        tiebreaks = [from_words(each, board.rules) for each in words.tolist()]
    columns = (
        rows.tolist(),
        reader.players.ids(reports["player"]),
        moments(reports["at"]),
        moments(reports["received"]),
        reports[["score", "outcome", "time_kind", "flags", "address"]].tolist(),
        tiebreaks,
    )
    return [
        StoredReport(
            player=player,
            id=texts.ids[row],
            score=None if outcome else from_units(score, board.rules.decimals),
            at=None if kind == TimeKind.UNTIMED else at,
            received=at if kind == TimeKind.UNTIMED else received,
            status=_status(flags),
            outcome=outcome_text(outcome),
            tiebreak=None if outcome else tiebreak,
            part=texts.parts[row] or None,
            metrics=decode_json(texts.metrics[row]) if texts.metrics[row] else None,
            meta=decode_meta(metas[address]) if address in metas else None,
            backfill=bool(flags & BACKFILL),
            only_window=window_of((flags & ONLY_WINDOW) >> ONLY_WINDOW_SHIFT),
        )
        for row, player, at, received, (score, outcome, kind, flags, address), tiebreak in zip(
            *columns, strict=True
        )
    ]
