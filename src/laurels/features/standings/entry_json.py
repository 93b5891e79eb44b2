"""Writes entries as JSON straight from a ranking's rows, with no Python object for each."""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple, cast

import numpy as np
from msgspec import Raw

from laurels.api.standings import Entry
from laurels.api.values import encode_json, encode_json_lines
from laurels.features.standings.entries import Extras, anonymous_rows, entries_of, extra_columns, shown_lines
from laurels.features.standings.views import BoardView
from laurels.rules.json_text import (
    ESCAPE_BYTES,
    NUMBER_BYTES,
    TIME_BYTES,
    write_bytes,
    write_number,
    write_text,
    write_time,
)
from laurels.rules.kernels import deferred_entry, int64, kernel
from laurels.rules.lines import NEWLINE, as_lines, find_groups, line_end
from laurels.rules.moves import DEMOTE, NO_MOVE, PROMOTE, STAY, ZONES
from laurels.rules.records import Bytes, Numbers, Records
from laurels.store import ROW, WIDE_ROW

Listing = Callable[..., list[Entry]]
"""`entries_of`, or `entries_json` where the reply is only going to be encoded."""

_RANK, _SEAT, _SCORE, _AT = map(ROW.names.index, ("rank", "position", "score", "at"))  # type: ignore[union-attr]
_NO_RANK, _OUTCOME = map(WIDE_ROW.names.index, ("no_rank", "outcome"))  # type: ignore[union-attr]
_OPEN_RANK, _PLAYER_KEY, _SCORE_KEY, _AT_KEY = b'{"rank":', b',"player":', b',"score":', b',"at":"'
_GLOBAL_RANK_KEY, _NAME_KEY, _NULL = b',"global_rank":', b',"name":', b"null"
_ATTRS_KEY = b',"attrs":{'
_STAY_ZONE, _PROMOTE_ZONE, _DEMOTE_ZONE = (
    f',"zone":"{ZONES[move]}"'.encode() for move in (STAY, PROMOTE, DEMOTE)
)
_QUOTE, _COMMA, _OPEN_LIST, _CLOSE_LIST, _CLOSE, _N = b'",[]}n'
_ROW_BYTES = 128 + 3 * NUMBER_BYTES + TIME_BYTES  # 128 covers the keys, a zone, the nulls and the punctuation
_NO_NUMBERS = np.zeros(0, np.int64)


class _Texts(NamedTuple):
    ids: bytes  # a line for each row
    names: bytes  # likewise, or empty if nobody has a name
    keys: bytes  # a line for each extra field, such as ,"tier":
    values: bytes  # for each row, a line of JSON for each key; null leaves the field out
    attr_keys: bytes  # a line for each attribute that is shown, such as "avatar":
    attrs: bytes  # for each of those, a line for each row; an empty one leaves it out


def entries_json(
    view: BoardView,
    rows: Records,
    ranks: Numbers | None = None,
    ids: list[str] | None = None,
    extras: Extras | None = None,
    moves: Bytes | None = None,
) -> list[Entry]:
    """Stands in for `entries_of`, and encodes as its list would. The result has no other use."""
    if view.details or not len(rows):  # Details are read from the log, which costs far more than objects.
        return entries_of(view, rows, ranks, ids, extras, moves)
    players, numbers, anonymous = view.reader.players, rows["player"], anonymous_rows(view, rows)
    keys = values = attr_keys = attrs = b""
    cursors = _NO_NUMBERS
    if shown := view.board.rules.show:
        attr_keys, attrs, cursors = (
            _keys_of(*shown),
            shown_lines(view, numbers),
            np.empty(len(shown), np.int64),
        )
    if columns := extra_columns(view, rows, anonymous, extras):
        keys = as_lines([f',"{field}":' for field in columns])
        values = encode_json_lines(chain.from_iterable(zip(*columns.values(), strict=True)))
    id_lines = as_lines(ids) if ids else players.id_lines(numbers)
    names = players.name_lines(numbers) if players.have_names else b""
    size = len(rows) * (_ROW_BYTES + len(keys) + 3 * len(attr_keys)) + len(values)
    size += ESCAPE_BYTES * (len(id_lines) + len(names) + len(attrs))
    table: Any = np.ndarray((len(rows), rows.itemsize // 8), np.int64, np.ascontiguousarray(rows))
    end = _write_entries(
        table,
        _NO_NUMBERS if ranks is None else ranks,
        np.array(anonymous, np.int64) if anonymous else _NO_NUMBERS,
        view.board.rules.decimals,
        _Texts(id_lines, names, keys, values, attr_keys, attrs),
        cursors,
        b"" if moves is None else moves.tobytes(),
        out := bytearray(size),
    )
    return cast(list[Entry], Raw(memoryview(out)[:end]))


@lru_cache(1024)
def _keys_of(*attributes: str) -> bytes:
    return b"".join(encode_json(name) + b":\n" for name in attributes)


@kernel
def _write_all(out: bytearray, at: int, text: bytes) -> int:
    return write_bytes(out, at, text, int64(0), len(text))


@kernel
def _write_number(out: bytearray, at: int, key: bytes, value: int, decimals: int, is_null: bool) -> int:
    at, plain = _write_all(out, at, key), bool(int64(0))
    return (
        _write_all(out, at, _NULL) if is_null else write_number(out, at, value, decimals, plain, plain, plain)
    )


@kernel
def _write_string(out: bytearray, at: int, key: bytes, lines: bytes, start: int, is_null: bool) -> int:
    at = _write_all(out, at, key)
    if is_null:
        return _write_all(out, at, _NULL)
    out[at] = _QUOTE
    at = write_text(out, at + 1, lines, start)
    out[at] = _QUOTE
    return at + 1


@kernel
def _write_attrs(
    out: bytearray, at: int, keys: bytes, attrs: bytes, cursors: Numbers, is_hidden: bool
) -> int:
    """Writes one row's attributes, and moves each attribute's cursor to its next line."""
    key, start = int64(0), at
    for index in range(len(cursors)):
        key_end, value = line_end(keys, key), cursors[index]
        if attrs[value] != NEWLINE and not is_hidden:
            out[at] = _COMMA
            at = _write_all(out, at, _ATTRS_KEY) if at == start else at + 1
            at = write_bytes(out, at, keys, key, key_end)
            out[at] = _QUOTE
            at = write_text(out, at + 1, attrs, value)
            out[at] = _QUOTE
            at += 1
        key, cursors[index] = key_end + 1, line_end(attrs, value) + 1
    out[at] = _CLOSE
    return at + (at != start)


@deferred_entry
def _write_entries(
    table: Numbers,
    ranks: Numbers,
    anonymous: Numbers,
    decimals: int,
    texts: _Texts,
    cursors: Numbers,
    moves: bytes,
    out: bytearray,
) -> int:
    """`table` is the rows as [row, field]. `anonymous` is in ascending order."""
    ids, names, keys, values, attr_keys, attrs = texts
    find_groups(attrs, len(table), cursors)
    at = id = name = value = hidden = zero = int64(0)
    is_wide = table.shape[1] > _NO_RANK
    for index in range(len(table)):
        row = table[index]
        is_anonymous = hidden < len(anonymous) and anonymous[hidden] == index
        hidden += is_anonymous
        out[at] = _COMMA if index else _OPEN_LIST
        rank = ranks[index] if len(ranks) else row[_RANK]
        at = _write_number(out, at + 1, _OPEN_RANK, rank, zero, is_wide and row[_NO_RANK] != 0)
        at = _write_string(out, at, _PLAYER_KEY, ids, id, is_anonymous)
        id = line_end(ids, id) + 1
        at = _write_number(out, at, _SCORE_KEY, row[_SCORE], decimals, is_wide and row[_OUTCOME] > 0)
        at = write_time(out, _write_all(out, at, _AT_KEY), row[_AT])
        out[at] = _QUOTE
        at += 1
        if len(ranks):
            at = _write_number(out, at, _GLOBAL_RANK_KEY, row[_RANK], zero, row[_RANK] == 0)
        if is_anonymous or (len(names) and names[name] != NEWLINE):
            at = _write_string(out, at, _NAME_KEY, names, name, is_anonymous)
        if len(names):
            name = line_end(names, name) + 1
        key = zero
        while key < len(keys):
            key_end, value_end = line_end(keys, key), line_end(values, value)
            if values[value] != _N:
                at = write_bytes(out, write_bytes(out, at, keys, key, key_end), values, value, value_end)
            key, value = key_end + 1, value_end + 1
        if len(cursors):
            at = _write_attrs(out, at, attr_keys, attrs, cursors, is_anonymous)
        move = moves[row[_SEAT]] if len(moves) else NO_MOVE
        if move == STAY:
            at = _write_all(out, at, _STAY_ZONE)
        elif move == PROMOTE:
            at = _write_all(out, at, _PROMOTE_ZONE)
        elif move == DEMOTE:
            at = _write_all(out, at, _DEMOTE_ZONE)
        out[at] = _CLOSE
        at += 1
    out[at] = _CLOSE_LIST
    return at + 1
