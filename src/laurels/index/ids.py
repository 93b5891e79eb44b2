"""Interns texts, such as player ids and attribute values, as numbers in the order first seen.

The bytes lie end to end in one arena. Texts are grouped in blocks of 128, and the i-th of a block starts at
`block's start + (i * length of the block's first text + offsets[number]) % 2**16`. Where lengths are equal
the offsets stay zero, and unwritten pages use no memory. So a 16-byte id costs about 22 bytes with its hash
slot.

Many texts are passed at once as *lines*: UTF-8, each ending in a newline, which no id can contain.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from laurels.api import limits
from laurels.index import tuning
from laurels.index.arrays import with_room
from laurels.index.bucket_sort import roughly_sorted, scratch_for
from laurels.index.copy_on_write import Freezer, Frozen
from laurels.index.files import Arrays, Pieces, with_spare_rows
from laurels.index.hash_slots import EMPTY, Slots, Table, following, home, put_all, slots_before
from laurels.rules.kernels import HINT_LEAD, entry, hint, int64, kernel
from laurels.rules.lines import NEWLINE, as_lines, count_lines, from_lines, line_end
from laurels.rules.records import NONE, Bytes, Flags, Numbers

BLOCK_BITS = 7
_BLOCK_MASK = (1 << BLOCK_BITS) - 1
_LENGTH_BITS = 9
_LENGTH_MASK = (1 << _LENGTH_BITS) - 1
# Set in a block's base once any of its offsets is not zero. Until then, lookups skip `offsets`.
_UNEVEN = 1 << _LENGTH_BITS
_START_SHIFT = _LENGTH_BITS + 1
_LONGEST_LINE = limits.GAME_BYTES + 1 + limits.TEXT_BYTES + 1
assert _LONGEST_LINE <= _LENGTH_MASK, "a block's first length must fit in its base"
_TEXT_LEAD = 3 * HINT_LEAD
RETIRED = 1
"""The flag of a deleted text: a lookup no longer finds it. Other flag bits belong to the caller."""

HashKey = tuple[int, int]


class Ids(NamedTuple):
    arena: Bytes
    bases: Numbers  # [block]: packs its start, the _UNEVEN bit and the length of its first text
    offsets: NDArray[np.uint16]  # [number], and one more for where the last ends
    flags: Bytes  # [number]


@kernel
def _rotated(word: np.uint64, bits: np.uint64) -> np.uint64:
    return word << bits | word >> np.uint64(64) - bits


@kernel
def _word(data: bytes | Bytes, start: int, length: int) -> np.uint64:
    word = np.uint64(0)
    for byte in range(length):
        word |= np.uint64(data[np.uint64(start) + np.uint64(byte)]) << np.uint64(8 * byte)
    return word


@kernel
def siphash(key: HashKey, data: bytes | Bytes, start: int, stop: int) -> int:
    """SipHash-1-3. It is keyed, so that ids cannot be chosen to collide."""
    k0, k1 = np.uint64(int64(key[0])), np.uint64(int64(key[1]))
    v0, v1 = k0 ^ np.uint64(0x736F6D6570736575), k1 ^ np.uint64(0x646F72616E646F6D)
    v2, v3 = k0 ^ np.uint64(0x6C7967656E657261), k1 ^ np.uint64(0x7465646279746573)
    words = (stop - start) // 8 + 1
    for step in range(words + 3):
        word = np.uint64(0)
        if step < words:
            first = start + 8 * step
            if step < words - 1:
                word = _word(data, first, int64(8))  # A constant length lets this compile to one load.
            else:
                word = _word(data, first, stop - first)
                word |= np.uint64(stop - start & 0xFF) << np.uint64(56)
        elif step == words:
            v2 ^= np.uint64(0xFF)
        v3 ^= word
        v0, v2 = v0 + v1, v2 + v3
        v1, v3 = _rotated(v1, np.uint64(13)) ^ v0, _rotated(v3, np.uint64(16)) ^ v2
        v0, v2 = _rotated(v0, np.uint64(32)) + v3, v2 + v1
        v1, v3 = _rotated(v1, np.uint64(17)) ^ v2, _rotated(v3, np.uint64(21)) ^ v0
        v2 = _rotated(v2, np.uint64(32))
        v0 ^= word
    return int64(v0 ^ v1 ^ v2 ^ v3)


@entry
def _hash_lines(key: HashKey, lines: bytes, mask: int, hashes: Numbers) -> None:
    start = 0
    for index in range(len(hashes)):
        stop = line_end(lines, int64(start))
        hashes[index] = siphash(key, lines, int64(start), stop) & mask if stop > start else 0
        start = stop + 1


def hash_lines(key: HashKey, lines: bytes, mask: int = -1) -> Numbers:
    """An empty line hashes to zero."""
    hashes = np.empty(lines.count(b"\n"), np.int64)
    _hash_lines(key, lines, mask, hashes)
    return hashes


@kernel
def start_of(ids: Ids, number: int) -> int:
    base = int64(ids.bases[number >> BLOCK_BITS])
    offset = (number & _BLOCK_MASK) * (base & _LENGTH_MASK)
    if base & _UNEVEN:
        offset += int64(ids.offsets[number])
    return (base >> _START_SHIFT) + (offset & 0xFFFF)


@kernel
def _hint_texts(ids: Ids, numbers: Numbers, index: int) -> None:
    """Prefetch a text's base, offset and bytes in stages. The loop must start at index -_TEXT_LEAD."""
    if index + _TEXT_LEAD < len(numbers):
        hint(ids.bases, numbers[index + _TEXT_LEAD] >> BLOCK_BITS)
    number = _number_at(numbers, index + 2 * HINT_LEAD)
    if number != NONE and ids.bases[number >> BLOCK_BITS] & _UNEVEN:
        hint(ids.offsets, number)
    number = _number_at(numbers, index + HINT_LEAD)
    if number != NONE:
        hint(ids.arena, start_of(ids, number))


@kernel
def _number_at(numbers: Numbers, index: int) -> int:
    return int64(numbers[index]) if 0 <= index < len(numbers) else NONE


@entry
def _starts(ids: Ids, numbers: Numbers, starts: Numbers) -> None:
    for index in range(len(numbers)):
        starts[index] = start_of(ids, numbers[index])


@entry
def _end_of(ids: Ids, count: int) -> int:
    return start_of(ids, count)


@kernel
def sorts_before(ids: Ids, one: int, other: int) -> bool:
    """Compare two texts by their bytes. Equal texts, of which one is retired, compare by number."""
    first, second = start_of(ids, one), start_of(ids, other)
    length, other_length = start_of(ids, one + 1) - first, start_of(ids, other + 1) - second
    for index in range(min(length, other_length)):
        if ids.arena[first + index] != ids.arena[second + index]:
            return bool(ids.arena[first + index] < ids.arena[second + index])
    return (length, one) < (other_length, other)


@kernel
def _is_text(ids: Ids, number: int, text: bytes, start: int, stop: int) -> bool:
    stored = start_of(ids, number)
    difference = start_of(ids, number + 1) - stored ^ stop - start | int64(ids.flags[number]) & RETIRED
    for index in range(0 if difference else stop - start):
        difference |= int64(ids.arena[np.uint64(stored + index)] ^ text[np.uint64(start + index)])
    return not difference


@kernel
def _find(ids: Ids, table: Table, key: HashKey, text: bytes, start: int, stop: int) -> int:
    slot, tag = home(table, siphash(key, text, start, stop))
    while table.slots[slot] != EMPTY:
        number = (int64(table.slots[slot]) ^ tag) - 1
        if number < table.number_mask and _is_text(ids, number, text, start, stop):
            return number
        slot = following(table, slot)
    return NONE


@kernel
def _first_candidate(table: Table, hashed: int) -> int:
    slot, tag = home(table, hashed)
    while table.slots[slot] != EMPTY:
        number = (int64(table.slots[slot]) ^ tag) - 1
        if number < table.number_mask:
            return number
        slot = following(table, slot)
    return NONE


@entry
def _find_one(ids: Ids, table: Table, key: HashKey, text: bytes) -> int:
    return _find(ids, table, key, text, int64(0), len(text))


@entry
def _find_lines(
    ids: Ids, table: Table, key: HashKey, lines: bytes, scratch: Numbers, numbers: Numbers
) -> None:
    """Look up each line's number.

    There are two passes, each with its own prefetching: find a candidate by hash, then compare its text.
    """
    starts = scratch[-1]
    starts[0] = 0
    for newest in range(len(numbers) + 2 * HINT_LEAD):
        if newest < len(numbers):
            stop = line_end(lines, starts[newest])
            numbers[newest], starts[newest + 1] = siphash(key, lines, starts[newest], stop), stop + 1
            hint(table.slots, home(table, numbers[newest])[0])
        if newest >= 2 * HINT_LEAD:
            numbers[newest - 2 * HINT_LEAD] = _first_candidate(table, numbers[newest - 2 * HINT_LEAD])
    likely, indexes = roughly_sorted(numbers, scratch)
    for turn in range(-_TEXT_LEAD, len(likely)):
        _hint_texts(ids, likely, turn)
        hint(ids.flags, _number_at(likely, turn + HINT_LEAD))
        if turn >= 0:
            start, stop = starts[indexes[turn]], starts[indexes[turn] + 1] - 1
            if not _is_text(ids, likely[turn], lines, start, stop):
                numbers[indexes[turn]] = _find(ids, table, key, lines, start, stop)


@entry
def _append(ids: Ids, number: int, lines: bytes) -> None:
    end = start_of(ids, number)
    for byte in lines:
        if byte != NEWLINE:
            ids.arena[end] = byte
            end += 1
            continue
        length = end - start_of(ids, number)
        if not length:
            ids.flags[number] = RETIRED
        if not number & _BLOCK_MASK:
            ids.bases[number >> BLOCK_BITS] |= length
        number += 1
        if not number & _BLOCK_MASK:
            ids.bases[number >> BLOCK_BITS] = end << _START_SHIFT
        elif end != start_of(ids, number):
            ids.offsets[number] = end - start_of(ids, number) & 0xFFFF
            ids.bases[number >> BLOCK_BITS] |= _UNEVEN


@entry
def _hash_stored(ids: Ids, key: HashKey, first: int, hashes: Numbers) -> None:
    for index in range(len(hashes)):
        number = first + index
        hashed = siphash(key, ids.arena, start_of(ids, number), start_of(ids, number + 1))
        hashes[index] = 0 if ids.flags[number] & RETIRED else hashed


@entry
def _gather(ids: Ids, numbers: Numbers, lines: Bytes) -> int:
    end = 0
    for place in range(-_TEXT_LEAD, len(numbers)):
        _hint_texts(ids, numbers, place)
        if place < 0:
            continue
        number = numbers[place]
        start = start_of(ids, number)
        length = start_of(ids, number + 1) - start
        for index in range(length):
            lines[np.uint64(end + index)] = ids.arena[np.uint64(start + index)]
        lines[np.uint64(end + length)] = NEWLINE
        end += length + 1
    return end


class IdTable:
    def __init__(self, key: HashKey, saved: Arrays | None = None) -> None:
        self._key = key
        self._freezer = Freezer()
        if saved is None:
            self.count = 0
            self.ids = Ids._make(np.zeros(2, kind) for kind in (np.uint8, np.int64, np.uint16, np.uint8))
            self._slots = Slots()
        else:
            self.count = len(saved["flags"])
            self.ids = Ids(*(with_spare_rows(saved[field]) for field in Ids._fields))
            self._slots = Slots(saved["slots"])

    def find(self, text: str) -> int:
        """The text's number, or NONE. Any string may be looked for."""
        return _find_one(self.ids, self._slots.table, self._key, text.encode("utf-8", "surrogatepass"))

    def find_all(self, texts: list[str]) -> Numbers:
        numbers = self.find_lines("\n".join([*texts, ""]).encode(errors="surrogatepass"))
        if len(numbers) != len(texts):  # A text with a newline is not a valid id.
            return self.find_all(["" if "\n" in text else text for text in texts])
        return numbers

    def find_lines(self, lines: bytes) -> Numbers:
        numbers = np.empty(count_lines(lines), np.int64)
        _find_lines(self.ids, self._slots.table, self._key, lines, scratch_for(len(numbers)), numbers)
        return numbers

    def intern(self, texts: list[str]) -> Numbers:
        """The texts' numbers, adding those that are new. An empty text has NONE."""
        numbers = self.find_all(texts)
        if new := {texts[row]: None for row in np.flatnonzero(numbers == NONE).tolist() if texts[row]}:
            self.append(as_lines(new))
            numbers = self.find_all(texts)
        return numbers

    def append(self, lines: bytes) -> None:
        """Give the next numbers to texts that are not in the table. An empty text is added as retired."""
        hashes = hash_lines(self._key, lines)
        count = self.count + len(hashes)
        self._slots.make_room(self.count, len(hashes), self._hashes)
        needed = _end_of(self.ids, self.count) + len(lines), (count >> BLOCK_BITS) + 1, count + 1, count
        self.ids = Ids._make(map(with_room, cast(Any, self.ids), needed))
        _append(self.ids, self.count, lines)
        put_all(self._slots.table, hashes, self.count)
        self.count = count

    def grow(self) -> bool:
        """See `Slots.grow`."""
        return self._slots.grow(self.count, tuning.GIL_STEP, self._hashes)

    def lines(self, numbers: Numbers) -> bytes:
        lines = np.empty(len(numbers) * _LONGEST_LINE, np.uint8)
        return lines[: _gather(self.ids, numbers, lines)].tobytes()

    def texts(self, numbers: Numbers) -> list[str]:
        return from_lines(self.lines(numbers))

    def set_flags(self, number: int, flags: int) -> None:
        self._freezer.keep(np.array([number]), "flags")
        self.ids.flags[number] = flags

    def to_save(self, unused: Flags | None = None) -> Pieces:
        """A snapshot with retired texts zeroed. `unused` marks more to retire; it is read lazily."""
        ids, count, retired = self.ids, self.count, []
        frozen_flags = self._freezer.freeze("flags", ids.flags[:count])

        def flags() -> Iterator[Bytes]:
            for start, piece in frozen_flags.pieces():
                if unused is not None:
                    piece[unused[start : start + len(piece)]] = RETIRED
                retired.append(start + np.flatnonzero((piece & RETIRED).view(np.bool_)))
                yield piece

        def arena() -> Iterator[Bytes]:
            numbers = np.concatenate(retired)
            starts, stops = np.empty((2, len(numbers)), np.int64)
            _starts(ids, numbers, starts)
            _starts(ids, numbers + 1, stops)
            for first, piece in Frozen(ids.arena[: _end_of(ids, count)]).pieces():
                inside = slice(stops.searchsorted(first, "right"), starts.searchsorted(first + len(piece)))
                for start, stop in zip(starts[inside].tolist(), stops[inside].tolist(), strict=True):
                    piece[max(start - first, 0) : stop - first] = 0
                yield piece

        return {
            "flags": flags(),
            "arena": arena(),
            "bases": ids.bases[: (count >> BLOCK_BITS) + 1].copy(),
            "offsets": ids.offsets[: count + 1],
            "slots": slots_before(self._slots.table, count),
        }

    def _hashes(self, start: int, stop: int) -> Numbers:
        hashes = np.empty(stop - start, np.int64)
        _hash_stored(self.ids, self._key, start, hashes)
        return hashes
