"""Reading a board's reports from the log, and interpreting them under its current rules."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial

import numpy as np

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.values import decode_json
from laurels.index import tuning
from laurels.index.ids import HashKey, hash_lines
from laurels.index.players import Players
from laurels.index.receipts import Receipts
from laurels.ledger.chunks import Chunk
from laurels.ledger.interface import REMOVED, Item, Ledger, LogEntry
from laurels.ledger.reports import Texts, unpack
from laurels.ledger.rows import corrupt
from laurels.rules.carried_rows import CARRIED, as_reports, carried_of, counted_in
from laurels.rules.lines import as_lines
from laurels.rules.metric_rows import metric_rows
from laurels.rules.periods import Period
from laurels.rules.records import (
    HELD,
    NO_DAY,
    ROW_BITS,
    VOID,
    Flags,
    Numbers,
    Records,
    TimeKind,
    each_once,
    joined,
)
from laurels.rules.scores import to_units, weighted
from laurels.rules.slices import in_steps
from laurels.rules.times import SECOND
from laurels.rules.values import Fold
from laurels.store.history.carried_rows import Outdated, chunk_numbers, read_chunks
from laurels.store.history.summaries import Summaries, Summary
from laurels.store.state.board import Board

ENTRIES_AT_ONCE = 128
_NO_MATCHES = np.zeros(0, np.int64), joined([])


def no_texts() -> Texts:
    return Texts([], [], [])


def rescale(reports: Records, decimals: int, field: str = "score") -> None:
    """Converts scores in place to units with more decimals: 12.3 goes from 123 units to 1,230 for two.

    Each report's `decimals` field is unchanged, and still says how its score was first rounded.
    """
    if (reports["decimals"] != decimals).any():
        if (reports["decimals"] > decimals).any():  # The board has been given more since the read began.
            raise Outdated
        factors = 10 ** (decimals - reports["decimals"])
        if (np.abs(reports[field]) > limits.SCORE_UNITS // factors).any():
            raise Error("overflow", f"A score is too large to be kept with {decimals} decimals. Use fewer.")
        reports[field] *= factors


class History:
    def __init__(self, ledger: Ledger, players: Players, receipts: Receipts, key: HashKey) -> None:
        self._ledger = ledger
        self._players = players
        self._receipts = receipts
        self._key = key
        self._summaries = Summaries()

    def hashes(self, board: int, texts: list[str], mask: int = -1) -> Numbers:
        return hash_lines((self._key[0], self._key[1] ^ board), as_lines(texts), mask)

    def id_hashes(self, board: int, ids: list[str]) -> Numbers:
        return self.hashes(board, ids, 0xFFFFFFFF)

    def read(self, board: Board, entries: list[LogEntry], texts: Texts | None = None) -> Records:
        if self._reweighs(board, entries[0].position):
            texts = texts or no_texts()
        return self._interpreted(board, unpack(entries, texts), texts)

    def scan(self, board: Board, after: int, through: int) -> Iterator[Records]:
        for entries in self._ledger.entries(after, through, board.number):
            if len(reports := self.read(board, entries)):
                yield reports

    def at(self, board: Board, addresses: Numbers, texts: Texts | None = None) -> Records:
        """The board's reports at these addresses, in log order and without duplicates."""
        addresses = each_once(addresses)
        positions = each_once(addresses >> ROW_BITS).tolist()
        if positions and self._reweighs(board, positions[0]):
            texts = texts or no_texts()
        found = []
        for some in in_steps(positions, ENTRIES_AT_ONCE):
            entries = self._ledger.entries_at(some)
            if sum(entry.stream != REMOVED for entry in entries) < len(some):
                self.check_whole(board)
            all_texts = texts and type(texts)([], [], [])
            reports = unpack([entry for entry in entries if entry.stream == board.number], all_texts)
            first, beyond = addresses.searchsorted([some[0] << ROW_BITS, some[-1] + 1 << ROW_BITS])
            rows = _places_of(addresses[first:beyond], reports["address"])
            found.append(reports.take(rows))
            if texts and all_texts:
                for column, taken in zip(vars(texts).values(), _taken(all_texts, rows), strict=True):
                    column += taken
        return self._interpreted(board, joined(found), texts)

    def of_players(
        self, board: Board, players: Numbers, through: int, texts: Texts | None = None, *, after: int = 0
    ) -> Records:
        """The players' reports in the log range (after, through), in log order."""
        return self.at(board, self._addresses(board, players, after, through), texts)

    def addresses_of(self, board: Board, players: Numbers, after: int = 0) -> Numbers:
        """Pairs of an index into `players` and a report's address, found without reading the ledger.

        A few addresses may belong to other boards. `at` filters those out.
        """
        return self._receipts.of_players(board.number, players, after)

    def long_among(self, board: Board, players: Numbers, kind: Hashable) -> list[int]:
        """The players who have so many reports that they should be read through `summary`."""
        if board.day_index.reports < tuning.LONG_HISTORY:
            return []
        are_long = np.array([self._summaries.has(board, each, kind) for each in players.tolist()], np.bool_)
        others = players[~are_long]
        counts = np.bincount(self._receipts.of_players(board.number, others)[:, 0], minlength=len(others))
        return [*players[are_long].tolist(), *others[counts >= tuning.LONG_HISTORY].tolist()]

    def summary(
        self,
        board: Board,
        player: int,
        through: int,
        kind: Hashable,
        empty: Summary,
        add: Callable[[Summary, Numbers], Summary],
    ) -> Summary:
        """The player's cached summary, updated through a log position.

        `add` adds the reports at the given addresses to a summary, and is called in log order. `kind` is the
        cache key, so always pass the same `add` with the same `kind`.
        """

        def advance(earlier: Summary | None) -> Summary:
            summary = earlier or empty
            addresses = each_once(self._addresses(board, np.array([player]), summary.through, through))
            while len(addresses):
                step = max(tuning.GIL_STEP, len(summary.rows))  # Each step copies the summary.
                summary, addresses = add(summary, addresses[:step]), addresses[step:]
            return summary

        return self._summaries.advanced(board, player, kind, through, advance)

    def with_ids(
        self, board: Board, players: Numbers, ids: list[str], hashes: Numbers, found: Texts | None = None
    ) -> tuple[Numbers, Records]:
        """Finds stored reports by player and report id.

        Returns the matching input indexes, and the reports. Their texts are put in `found`.
        """
        candidates = self._receipts.of_reports(board.number, players, hashes)
        if not len(candidates):
            return _NO_MATCHES
        reports = self.at(board, candidates[:, 1], texts := no_texts())
        row_at = {address: row for row, address in enumerate(reports["address"].tolist())}
        matches = [
            (place, row_at[address])
            for place, address in candidates.tolist()
            if address in row_at and texts.ids[row_at[address]] == ids[place]
        ]
        places, rows = np.array(matches, np.int64).reshape(-1, 2).T
        if found:
            found.ids, found.parts, found.metrics = _taken(texts, rows)
        return places, reports.take(rows)

    def carried(self, board: Board, period: Period, players: Numbers | None = None) -> Iterator[Chunk]:
        """The period's carried rows, which replace its compacted reports. `players` filters them."""
        carried = board.compaction.by_period.get(period.live)
        for number, chunk in read_chunks(self._ledger, chunk_numbers(carried, players) if carried else []):
            if chunk is None:
                self.check_whole(board)
                raise corrupt(f"it lacks chunk {number} of the compacted reports")
            rows = chunk.rows
            if players is not None:
                rows = rows.take(np.flatnonzero(np.isin(rows["player"], players)))
            rescale(rows, board.rules.decimals)
            rescale(rows, board.rules.decimals, "last_score")
            rows["decimals"] = board.rules.decimals
            if board.rewinds:
                _rewind_carried(board, period, rows)
            yield chunk._replace(rows=rows)

    def as_carried(self, board: Board, fold: Fold, reports: Records, texts: Texts) -> Chunk:
        """Rows for the scores and metrics of the reports that count in a period, yet to be reduced."""
        rows, names = carried_of(fold, reports), dict[int, str]()
        if board.rules.sum_over == "part":
            names.update(pair for pair in zip(reports["part"].tolist(), texts.parts, strict=True) if pair[1])
        if any(texts.metrics):
            counted = counted_in(fold, reports)
            metrics = [texts.metrics[row] for row in counted.tolist()]
            hashes = partial(self.hashes, board.number)
            totals = metric_rows(reports["player"][counted].tolist(), metrics, hashes, names)
            # A departure goes by address. No player's reports here are from both sides of one.
            addresses = dict(reports[["player", "address"]][counted].tolist())
            totals["address"] = [addresses[player] for player in totals["player"].tolist()]
            rows = joined([rows, totals], CARRIED)
        rows["decimals"] = board.rules.decimals  # The unit that they were read in, not stored in.
        return Chunk(board.number, rows, names)

    def with_carried(self, board: Board, period: Period, players: Numbers, reports: Records) -> Records:
        """The rows to fold: the players' carried rows, then `reports` unless the period is frozen."""
        carried = [as_reports(chunk.rows) for chunk in self.carried(board, period, players)]
        return joined(carried if board.compaction.is_frozen(period) else [*carried, reports])

    def check_whole(self, board: Board) -> None:
        """Raises Outdated if data that `board` refers to was deleted.

        Call after reading without the write lock.
        """
        marks = self._ledger.items(Item.COMPACTION, [board.number])
        if int(marks.get(board.number, 0)) > board.compaction.position:
            raise Outdated

    def _addresses(self, board: Board, players: Numbers, after: int, through: int) -> Numbers:
        addresses = self._receipts.of_players(board.number, players, after)[:, 1]
        return addresses[addresses >> ROW_BITS <= through]

    def _reweighs(self, board: Board, position: int) -> bool:
        return board.rules.weights is not None and position < board.reweighed

    def _rewind(self, board: Board, reports: Records) -> Flags:
        """Corrects, in place, the times that were recorded while the clock was ahead.

        Returns a mask of the reports that were compacted before the clock was reset.
        """
        gone, kinds = np.zeros(len(reports), np.bool_), reports["time_kind"].copy()
        received, cutoff = reports["received"], reports["cutoff"]
        for rewind in board.rewinds:
            before = reports["address"] >> ROW_BITS < rewind.position
            dated = before & (reports["day"] != NO_DAY)
            gone |= dated & (reports["day"] < rewind.cut)
            moved = before & (received > rewind.time)
            if (wrong := moved | before & (cutoff > rewind.time - rewind.grace)).any():
                received[moved] = np.maximum(received[moved] - rewind.shift, rewind.floor)
                cutoff[wrong] = np.minimum(cutoff[wrong], received[wrong] - rewind.grace)
                # The sender's clock was ahead too, so use the corrected arrival time instead.
                future = dated & (reports["at"] > rewind.time + limits.FUTURE_SECONDS * SECOND)
                reports["time_kind"][future] = TimeKind.STAMPED
                board.calendar.place(reports, self._players.zone_names)
        reports["time_kind"] = kinds  # A retry is still compared with what was sent.
        return gone

    def _interpreted(self, board: Board, reports: Records, texts: Texts | None) -> Records:
        rules = board.rules
        board.calendar.place(reports, self._players.zone_names)
        rewound_gone = self._rewind(board, reports) if board.rewinds else False
        if (
            board.compaction.position
            and (gone := board.compaction.are_gone(reports["day"]) | rewound_gone).any()
        ):
            reports = reports.take(rows := np.flatnonzero(~gone))
            if texts:
                texts.ids, texts.parts, texts.metrics = _taken(texts, rows)
        if texts and rules.weights and board.reweighed:
            for row in np.flatnonzero(reports["address"] >> ROW_BITS < board.reweighed).tolist():
                if texts.metrics[row] and not reports["outcome"][row]:
                    score = weighted(decode_json(texts.metrics[row]), rules.weights)
                    reports["score"][row], reports["decimals"][row] = (
                        to_units(score, rules.decimals),
                        rules.decimals,
                    )
        if rules.decimals:
            rescale(reports, rules.decimals)
        if board.verdicts:
            _apply_verdicts(board.verdicts, reports)
        return reports


def _rewind_carried(board: Board, period: Period, rows: Records) -> None:
    # A row may be the sum of many days. Date it before the cut, so that a new report does not replace it.
    rows["day"] = np.minimum(rows["day"], max(period.first_day, board.compaction.cut - 1))
    for rewind in board.rewinds:
        before = rows["address"] >> ROW_BITS < rewind.position
        for field in ("at", "last_at"):
            rows[field][before] = np.minimum(rows[field][before], rewind.time)


def _taken(texts: Texts, rows: Numbers) -> list[list[str]]:
    places = rows.tolist()
    return [[column[row] for row in places] for column in vars(texts).values()]


def _apply_verdicts(verdicts: dict[int, bool], reports: Records) -> None:
    addresses, flags = np.ascontiguousarray(reports["address"]), reports["flags"]
    if len(verdicts) < len(reports):
        rows = _places_of(np.array(list(verdicts), np.int64), addresses).tolist()
    else:
        rows = [row for row, address in enumerate(addresses.tolist()) if address in verdicts]
    for row in rows:
        flags[row] = flags[row] | VOID if verdicts[addresses.item(row)] else flags[row] & ~HELD


def _places_of(addresses: Numbers, in_order: Numbers) -> Numbers:
    """The indexes of `addresses` in the sorted array `in_order`. Missing addresses are skipped."""
    places = in_order.searchsorted(addresses)
    inside = places < len(in_order)
    found: Numbers = places[inside][in_order[places[inside]] == addresses[inside]]
    return found
