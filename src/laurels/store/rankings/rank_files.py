"""Files that give one player's rank in a large finished period, without loading its ranking.

A file has a row for each ranked player. The rows are in runs of a million ranks, each sorted by player, so
that writing them needs little memory. The header has each page's first and last player and its checksum, so
a look-up reads one page of each run.

A finished period changes only with its revision or its board's rules, and the header records both. A file
that is missing, stale or damaged is written again.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct, msgpack
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from laurels.index import files, tuning
from laurels.index.interface import Scope
from laurels.rules.periods import Period
from laurels.rules.records import Mark, Records
from laurels.rules.slices import in_steps
from laurels.store.state.board import Board
from laurels.store.state.state import State

_ROW = np.dtype([("player", "<i4"), ("rank", "<i4"), ("score", "<i8")])
_PAGE = np.dtype([("first", "<i4"), ("last", "<i4"), ("offset", "<i8"), ("size", "<i8"), ("checksum", "<u8")])

log = logging.getLogger("laurels")


class Ranked(NamedTuple):
    rank: int  # zero if the player has none
    score: int
    total: int


class _Header(Struct):
    mark: Mark
    version: bytes
    total: int = 0
    pages: bytearray = bytearray()


def is_worth_a_file(state: State, board: Board, period: Period) -> bool:
    """A compacted period holds only its best, and a small one is quick to load."""
    with state.lock:
        return (
            board.revision(period) is not None
            and not board.compaction.is_frozen(period)
            and board.rows_in(period) >= tuning.SAVED_REPORTS
            and state.folder == state.saved_in
        )


def version_of(board: Board, period: Period) -> bytes:
    """Changes whenever the finished period's ranks might."""
    terms = board.fold_for(period), board.rules.ties, board.counted_since, board.reweighed
    return msgpack.encode((period, board.revision(period), *terms))


def look_up(state: State, board: Board, period: Period, player: int) -> Ranked | None:
    """None if there is no valid file."""
    if (header := _valid_header(state, board, period)) is None:
        return None
    pages = np.frombuffer(header.pages, _PAGE)
    for _, _, offset, size, checksum in pages[
        (pages["first"] <= player) & (player <= pages["last"])
    ].tolist():
        try:
            with _path(state, board, period).open("rb", buffering=0) as file:
                file.seek(offset)
                page = file.read(size)
        except OSError:
            return None
        if xxh3_64_intdigest(page) != checksum:
            return None
        rows = np.frombuffer(page, _ROW)
        found, rank, score = rows[rows["player"].searchsorted(player)].item()
        if found == player:
            return Ranked(rank, score, header.total)
    return Ranked(0, 0, header.total)


def scanned(scope: Scope, player: int) -> Ranked:
    """For when the file could not be written."""
    for position in range(0, scope.total, tuning.GIL_STEP):
        rows = scope.page(position, tuning.GIL_STEP)
        for rank, score in rows[["rank", "score"]][rows["player"] == player].tolist():
            return Ranked(rank, score, scope.total)
    return Ranked(0, 0, scope.total)


def is_saved(state: State, board: Board, period: Period) -> bool:
    return _valid_header(state, board, period) is not None


def save(
    state: State, board: Board, period: Period, version: bytes, page: Callable[[int, int], Records]
) -> None:
    """Writes the ranks that the period has at `version`. `page` is as `Scope.page`."""
    header = _Header(state.mark, version)

    def pieces() -> Iterator[Records]:
        yield np.zeros(0, _ROW)
        while len(run := _sorted_run(page, header.total)):
            for rows in in_steps(run, tuning.STEP):
                players, checksum = rows["player"], xxh3_64_intdigest(rows.tobytes())
                described = players[0], players[-1], header.total * _ROW.itemsize, rows.nbytes, checksum
                header.pages += np.array([described], _PAGE).tobytes()
                header.total += len(rows)
            yield run

    try:
        files.save(_path(state, board, period), header, {"rows": pieces()})
    except OSError as error:  # The file is only a cache.
        log.warning("A period's ranks could not be saved, so a history must load it: %s.", error)
    trim(state, board)


def _sorted_run(page: Callable[[int, int], Records], position: int) -> Records:
    run, count = np.empty(tuning.RANK_RUN_ROWS, _ROW), 0
    while count < len(run) and len(rows := page(position + count, min(tuning.STEP, len(run) - count))):
        for field in ("player", "rank", "score"):
            run[field][count : count + len(rows)] = rows[field]
        count += len(rows)
    # As plain numbers, since NumPy keeps the GIL while it copies records.
    table = run[:count].view(np.int64).reshape(-1, 2)
    return table.take(np.ascontiguousarray(run["player"][:count]).argsort(), axis=0).reshape(-1).view(_ROW)


def trim(state: State, board: Board) -> None:
    """Deletes the files of compacted periods, and in each window the oldest beyond `RANK_FILES`."""
    with suppress(OSError):  # Another thread has removed one. The next call does the rest.
        by_window: dict[str, list[Path]] = {}
        for path in state.saved_in.glob(f"rankings/{board.number}/*.ranks"):
            window, last_day, _ = path.stem.split("_")
            if window in board.rules.windows and int(last_day) >= board.compaction.horizon:
                by_window.setdefault(window, []).append(path)
            else:
                path.unlink()
        for paths in by_window.values():
            for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns)[: -tuning.RANK_FILES]:
                path.unlink()


def _path(state: State, board: Board, period: Period) -> Path:
    hashed = xxh3_64_hexdigest(f"{period.name}/{period.received_before}".encode())
    name = f"{period.window}_{period.last_day}_{hashed}.ranks"
    return state.saved_in.joinpath("rankings", str(board.number), name)


def _valid_header(state: State, board: Board, period: Period) -> _Header | None:
    header = files.header_of(_path(state, board, period), _Header)
    if header is None or header.version != version_of(board, period):
        return None
    return header if header.mark.position <= state.mark.position and state.ledger.holds(header.mark) else None
