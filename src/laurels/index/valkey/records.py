"""Converts between a ranking's arrays and the records and sort keys that a shard stores.

    key = merit | time | player id | 0 | player number | address of the report with meta, if any
    merit = parts, if more rank higher | score | the words of the tiebreaks, if any

Numbers are big-endian, offset by 2**63 and lower when better, so byte order is rank order. A shard's sorted
set holds a player's key once after the prefix WHOLE, and once after the prefix of each of their segments.
A player who is listed after the ranked has other prefixes, whose first byte has LISTED set.

A record is stored without the id and the player number, which the server knows.

    stored = merit | time | marks | the other fields, unless they are the usual ones
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple, cast

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from laurels.index.memory.ranking import Ranking
from laurels.index.players import Players
from laurels.rules.fold import (
    CELL,
    KEPT,
    MISSED_DAYS,
    NO_CELL,
    NO_CELLS,
    NO_RANK,
    SCORED,
    Standings,
    set_scores,
)
from laurels.rules.player_flags import ERASED
from laurels.rules.records import NONE, Numbers
from laurels.rules.values import Fold

WHOLE = b"\0"
NUMBER_BYTES = 8
LISTED = 0x80
PAST_ALL = b"\xff" * (11 * NUMBER_BYTES + 1)
"""`prefix + PAST_ALL` sorts after every key that starts with `prefix`."""

RECORD_START = b"\xf5"
"""Precedes each record in a group, and is escaped within one."""

_OFFSET = 2**63
_ESCAPE, _ESCAPED_ESCAPE, _ESCAPED_START = b"\xf6", b"\xf6\0", b"\xf6\1"
_TAIL = np.dtype([("player", ">u4"), ("meta", ">i8")])
_WITH_ID, _WITHOUT_ID = b"\1", b"\0"


class Record(Struct, array_like=True, gc=False, omit_defaults=True):
    """One player's standing. A player who is not shown has no prefixes, and no id in their key."""

    key: bytes
    marks: int  # the fold's flags, such as SCORED
    prefixes: tuple[bytes, ...]
    days: tuple[int, ...]  # of a streak
    cells: bytes  # the subtotals of a board with `sum_over`
    count: int = 0
    score_at: int = 0  # the score's offset in the key
    outcome: int = 0
    cell_extras: bytes = b""

    @property
    def is_ranked(self) -> bool:
        return WHOLE in self.prefixes


class Layout(NamedTuple):
    head: int  # the length of a key's merit and time
    group: int  # the records in one field of a shard's hash, if every player has one


class Difference(NamedTuple):
    removed: list[bytes]
    added: list[bytes]
    totals: dict[bytes, list[int]]  # by prefix, what to add to a TOTAL


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Record).decode
_USUAL = Record(_WITH_ID, 0, (WHOLE,), (), b"")


def head_bytes(fold: Fold) -> int:
    """The length of a key's merit and time."""
    return merit_bytes(fold) + NUMBER_BYTES


def layout_of(fold: Fold) -> Layout:
    """A field costs 80 bytes beyond its records, and is read whole. Records with subtotals can be long."""
    return Layout(head_bytes(fold), 32 if fold.cells == NO_CELLS else 2)


def packed(record: Record, head: int) -> bytes:
    key = record.key
    end = key.index(0, head)
    rest = replace(record, key=(_WITH_ID if end > head else _WITHOUT_ID) + key[end + 5 :], marks=0)
    stored = b"%b%c%b" % (key[:head], record.marks, b"" if rest == _USUAL else _encode(rest))
    return stored.replace(_ESCAPE, _ESCAPED_ESCAPE).replace(RECORD_START, _ESCAPED_START)


def unpacked(stored: bytes, head: int, player: int, id: bytes) -> Record:
    """The inverse of `packed`. `id` is ignored if the key had none."""
    stored = stored.replace(_ESCAPED_START, RECORD_START).replace(_ESCAPED_ESCAPE, _ESCAPE)
    if len(stored) == head + 1:
        return Record(stored[:head] + key_end(id, player), stored[head], _USUAL.prefixes, (), b"")
    record = _decode(stored[head + 1 :])
    record.marks = stored[head]
    record.key = stored[:head] + key_end(id if record.key[:1] == _WITH_ID else b"", player) + record.key[1:]
    return record


def key_end(id: bytes, player: int) -> bytes:
    return id + player.to_bytes(5)  # The first byte is the zero that ends the id.


def bounds_of(records: Iterable[Record], fold: Fold, *, shared: bool) -> list[bytes]:
    """The bounds at which these players' ranks and positions in the whole ranking are counted."""
    keys = [WHOLE + record.key for record in records if record.is_ranked]
    return keys + [key[: len(WHOLE) + merit_bytes(fold)] for key in keys if shared]


def _numbers_of(players: Numbers) -> list[bytes]:
    return cast(list[bytes], players.astype(">u4").view("V4").tolist())


def prefix_of(place: int, value: bytes) -> bytes:
    """A segment's prefix. `place` is its attribute's index in the board's `segments`."""
    return b"%c%b\0" % (place + 1, value)


def listed(prefix: bytes) -> bytes:
    """The prefix of those who are listed after the ranked of `prefix`."""
    return b"%c%b" % (prefix[0] | LISTED, prefix[1:])


def merit_bytes(fold: Fold) -> int:
    return (fold.parts_first + 1 + (fold.finer_words and 1 + fold.finer_words)) * NUMBER_BYTES


def key_start(*numbers: int) -> bytes:
    return b"".join([(number + _OFFSET).to_bytes(NUMBER_BYTES) for number in numbers])


def parsed(fold: Fold, keys: list[bytes]) -> Numbers:
    """A row each for players, addresses of meta (or zero), times, parts, scores and tiebreak words."""
    head, first = head_bytes(fold), int(fold.parts_first)
    heads = np.frombuffer(b"".join([key[:head] for key in keys]), ">u8") ^ np.uint64(_OFFSET)
    numbers = heads.view(np.int64).reshape(-1, head // NUMBER_BYTES).T
    tails = [key[key.index(0, head) + 1 :].ljust(_TAIL.itemsize, b"\0") for key in keys]
    tail, table = np.frombuffer(b"".join(tails), _TAIL), np.zeros((6 + fold.finer_words, len(keys)), np.int64)
    table[0], table[1], table[2] = tail["player"], tail["meta"], numbers[-1]
    table[4 - first : 3 - first + len(numbers)] = numbers[:-1]
    if first:
        table[3] *= -1
    return table


def difference(olds: Iterable[Record], news: Iterable[Record]) -> Difference:
    """The changes to the sorted set and the segment totals when `news` replace `olds`."""
    totals: dict[bytes, list[int]] = defaultdict(lambda: [0, 0, 0])
    keys: dict[int, list[bytes]] = {-1: [], 1: []}
    for sign, records in ((-1, olds), (1, news)):
        for record in records:
            for prefix in record.prefixes:
                keys[sign].append(prefix + record.key)
                if 0 < prefix[0] < LISTED:
                    score = int.from_bytes(record.key[record.score_at :][:NUMBER_BYTES]) - _OFFSET
                    total = totals[prefix]
                    total[0] += sign
                    total[1] += sign * (score >> 32)
                    total[2] += sign * (score & 0xFFFFFFFF)
    return Difference(keys[-1], keys[1], totals)


def records_of(directory: Players, ranking: Ranking, attributes: list[str], players: Numbers) -> list[Record]:
    """Every player must be in `ranking`, and no other thread may change it meanwhile."""
    standings, members, fold = ranking.standings, ranking.members.find(players), ranking.fold
    heads = np.zeros((len(members), head_bytes(fold) // NUMBER_BYTES), np.int64)
    marks, first = standings.marks[members], int(fold.parts_first)
    heads[:, first], heads[:, -1] = standings.scores(members), standings.kept["at"][members]
    if fold.parts_first:
        heads[:, 0] = -standings.counts[members]
    if fold.finer_words:
        heads[:, first + 1] = standings.tiebreaks[members]
    if len(standings.extras) and fold.finer_words:
        heads[:, first + 2 : -1] = standings.extras[members, 1:]
    with directory.lock:
        ids = directory.table.lines(players).split(b"\n")
        unranked = directory.are_left_out(players, fold.finishes)
        for row in np.flatnonzero(directory.table.ids.flags[players] & ERASED).tolist():
            ids[row] = b""
        values = [_values(directory, attribute, players, fold) for attribute in attributes]
    prefixes: list[tuple[bytes, ...]] = [(WHOLE,)] * len(members)
    for place, column in enumerate(values):
        pairs = zip(prefixes, column, strict=True)
        prefixes = [(*own, prefix_of(place, value)) if value else own for own, value in pairs]
    for row in np.flatnonzero(marks & NO_RANK).tolist():
        prefixes[row] = tuple(map(listed, prefixes[row]))
    for row in np.flatnonzero(unranked | (marks & (SCORED | MISSED_DAYS) != SCORED)).tolist():
        ids[row], prefixes[row] = b"", ()
    big_endian = (heads.view(np.uint64) ^ np.uint64(_OFFSET)).astype(">u8")
    starts = big_endian.view(f"V{heads.shape[1] * NUMBER_BYTES}").ravel().tolist()
    keys = list(map(b"".join, zip(starts, ids, repeat(b"\0"), _numbers_of(players), strict=False)))
    if len(standings.sources):
        sources = standings.sources[members]
        for row in np.flatnonzero(sources & 1).tolist():
            keys[row] += (sources.item(row) >> 1).to_bytes(NUMBER_BYTES)
    days = map(tuple, standings.days[members].tolist()) if fold.streak_days else repeat(())
    cells, cell_extras = _chains(standings, members) if fold.cells != NO_CELLS else (repeat(b""), repeat(b""))
    counts = standings.counts[members].tolist() if fold.counts else repeat(0)
    outcomes = standings.extras[members, 0].tolist() if len(standings.extras) else repeat(0)
    rest = counts, repeat(first * NUMBER_BYTES), outcomes, cell_extras
    return list(map(Record, keys, marks.tolist(), prefixes, days, cells, *rest))


def ranking_of(directory: Players, fold: Fold, records: list[Record]) -> Ranking:
    """The inverse of `records_of`: an unsorted ranking, into which more reports can be folded."""
    ranking = Ranking(directory, fold, [])
    if not records:
        return ranking
    table = parsed(fold, [each.key for each in records])
    players, metas, times, _, scores, tiebreaks = table[:6]
    ranking.members.add(players)
    kept, highs = np.empty(len(records), KEPT), np.empty(len(records), np.int32)
    kept["at"] = times
    set_scores(kept, highs, scores)
    marks = np.array([each.marks for each in records], np.uint8)
    # A source without meta only has to be lower than that of any later report.
    columns = {"kept": kept, "highs": highs, "marks": marks, "sources": 2 * metas + (metas != 0)}
    columns["extras"] = np.column_stack([[each.outcome for each in records], *table[6:]])
    if fold.finer_words:
        columns["tiebreaks"] = tiebreaks
    if fold.counts:
        columns["counts"] = np.array([each.count for each in records], np.int32)
    if fold.streak_days:
        columns["days"] = np.array([each.days for each in records], np.int64)
    if fold.cells != NO_CELLS:
        columns["first_cells"], columns["cells"] = _linked([each.cells for each in records])
        row_bytes = (1 + fold.finer_words) * NUMBER_BYTES
        extras = (each.cell_extras or bytes(len(each.cells) // CELL.itemsize * row_bytes) for each in records)
        joined = bytearray().join([bytes(row_bytes), *extras])
        columns["cell_extras"] = np.frombuffer(joined, np.int64).reshape(-1, 1 + fold.finer_words)
    ranking.standings = ranking.standings._replace(**columns)
    return ranking


def _values(directory: Players, attribute: str, players: Numbers, fold: Fold) -> list[bytes]:
    """Each player's value of the attribute. As text, since servers may number the values differently."""
    numbers = directory.values_before(attribute, players, fold.ends)
    if not len(known := numbers[numbers != NONE]):
        return [b""] * len(players)
    texts = iter(directory.segment_names(attribute).lines(known).split(b"\n"))
    return [b"" if number == NONE else next(texts) for number in numbers.tolist()]


def _chains(standings: Standings, members: Numbers) -> tuple[Iterable[bytes], Iterable[bytes]]:
    """Each member's cells, and their extras unless all are zero. The lists are walked together."""
    rows, links = np.arange(len(members)), standings.first_cells[members]
    owners, places = [rows[:0]], [links[:0]]
    while len(rows):
        rows, links = rows[links != NO_CELL], links[links != NO_CELL]
        owners.append(rows)
        places.append(links)
        links = standings.cells["next"][links]
    owner = np.concatenate(owners)
    in_order = np.concatenate(places)[owner.argsort(kind="stable")]
    cells, counts = standings.cells.take(in_order), np.bincount(owner, minlength=len(members))
    cells["next"] = NO_CELL

    def split(rows: np.ndarray) -> list[bytes]:
        joined, ends = rows.tobytes(), (counts.cumsum() * rows[:1].nbytes).tolist()
        return [joined[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    if len(standings.cell_extras) and (extras := standings.cell_extras[in_order]).any():
        return split(cells), [each if any(each) else b"" for each in split(extras)]
    return split(cells), repeat(b"")


def _linked(chains: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `_chains`: the arrays `first_cells` and `cells`."""
    cells = np.frombuffer(bytearray().join([bytes(CELL.itemsize), *chains]), CELL)
    lengths = np.array([len(chain) // CELL.itemsize for chain in chains])
    lasts = lengths.cumsum()
    cells["next"] = np.arange(1, len(cells) + 1)
    cells["next"][lasts] = cells["next"][NO_CELL] = NO_CELL
    cells["key"][NO_CELL] = len(cells) - 1
    return np.where(lengths, lasts - lengths + 1, NO_CELL).astype(np.int32), cells
