"""Rankings saved in the index folder."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from laurels.index import files, tuning
from laurels.index.memory.ranking import Ranking
from laurels.rules.periods import Period
from laurels.rules.records import LATEST, Mark
from laurels.store.state.board import Board
from laurels.store.state.state import State

log = logging.getLogger("laurels")


class _Saved(Struct):
    mark: Mark
    period: Period
    received: int = LATEST  # No report in it was received later.


def _path(state: State, board: Board, period: Period) -> Path:
    kind = "" if period == period.live else "frozen/"
    name = xxh3_128_hexdigest(f"{kind}{period.window}/{period.name}".encode())
    return state.saved_in / "rankings" / str(board.number) / f"{name}.ranking"


def saved_periods(state: State, board: Board) -> Iterator[Period]:
    for path in state.saved_in.glob(f"rankings/{board.number}/*.ranking"):
        if (saved := files.header_of(path, _Saved)) and board.has(saved.period):
            yield saved.period


def is_worth_saving(ranking: Ranking) -> bool:
    return ranking.unsaved >= tuning.SAVED_REPORTS and ranking.members.count > 0 and not ranking.for_strangers


def save(state: State, board: Board, period: Period, ranking: Ranking, mark: Mark) -> None:
    """Saves a ranking that is current as of `mark`, if worthwhile. No other thread may be changing it."""
    if is_worth_saving(ranking):
        try:
            frozen(state, board, period, ranking, mark)(lambda: None)
        except (
            OSError
        ) as error:  # The file is only a cache, so the read that evicted the ranking must not fail.
            log.warning("A ranking could not be saved, and will be folded again when needed: %s.", error)


def frozen(
    state: State, board: Board, period: Period, ranking: Ranking, mark: Mark
) -> Callable[[Callable[[], None]], None]:
    """Takes a copy-on-write snapshot of the ranking, and returns a function that writes it to its file.

    That function calls its `pause` argument between pieces.
    """
    pieces, unsaved = ranking.to_save(), ranking.unsaved
    header = _Saved(mark, period, board.day_index.received)

    def write(pause: Callable[[], None]) -> None:
        files.save(_path(state, board, period), header, pieces, pause)
        with state.lock:
            ranking.unsaved -= unsaved

    return write


def discard(state: State, board: Board, period: Period) -> None:
    _path(state, board, period).unlink(missing_ok=True)


def trim(state: State, wanted: list[tuple[Board, Period]]) -> None:
    """Deletes the oldest files beyond `SAVED_BYTES`. The files of the `wanted` periods are always kept."""
    spared, found = {_path(state, *each) for each in wanted}, {}
    with suppress(OSError):  # Another thread has removed one. The next call does the rest.
        for path in state.saved_in.glob("rankings/*/*.ranking"):
            found[path] = path.stat()
        room = max(tuning.SAVED_BYTES, sum(found[path].st_size for path in spared & found.keys()))
        for path in sorted(found.keys() - spared, key=lambda path: -found[path].st_mtime_ns):
            if (room := room - found[path].st_size) < 0:
                path.unlink()


def restore(state: State, board: Board, period: Period, ranking: Ranking) -> int:
    """Loads an empty ranking from its file. Returns its log position, or 0 if there is no valid file.

    The ranking that a freeze shows may also start from the live one's file, if that is older than the freeze.
    """
    for source in () if board.compaction.is_frozen(period) else dict.fromkeys([period, period.live]):
        path = _path(state, board, source)
        header = files.header_of(path, _Saved)
        if not (header and header.period == source and _is_in_date(state, board, header.mark)):
            continue
        is_too_late = source != period and header.received >= period.received_before
        if not is_too_late and (saved := files.load(path, _Saved)) and saved[0] == header:
            ranking.restore(saved[1])
            ranking.unsaved += 0 if source == period else ranking.members.count
            return header.mark.position
    return 0


def _is_in_date(state: State, board: Board, mark: Mark) -> bool:
    since = max(board.counted_since, board.compaction.whole_since)
    return since <= mark.position <= state.mark.position and state.ledger.holds(mark)
