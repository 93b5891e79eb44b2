"""Finds the players whose names may match a search: a bit-sliced Bloom filter over the starts of words.

Each named player has a row of 128 bits. Every prefix of a word sets a few of them, so "ada" sets those of
a, ad and ada. The bits are stored by column, and a search intersects the columns of its own prefixes. That
gives every match and a few other rows, so the caller checks each name.

Eight more bits hold the whole name's length and a hash of it. They pick out an exact name from among the many
that start with it.

A rename changes one row in place, and an erasure clears it. The index is built for the first search that
needs it, so it costs nothing until then. After that, snapshots include it.
"""

import threading
import time
import unicodedata
from collections.abc import Iterator
from itertools import zip_longest
from weakref import WeakSet

import numpy as np

from laurels.index import tuning
from laurels.index.arrays import with_room
from laurels.index.copy_on_write import Frozen
from laurels.index.files import Arrays, Pieces, with_spare_rows
from laurels.index.names import Names
from laurels.index.number_table import NumberTable
from laurels.rules.kernels import entry, hint, int64, kernel, long_entry
from laurels.rules.lines import NEWLINE
from laurels.rules.name_matching import SPACE, UNSPACED, Letters, folded, is_joint, is_spaced
from laurels.rules.records import NONE, Bytes, Flags, Numbers
from laurels.rules.slices import in_steps

_PREFIX_COLUMNS, _WHOLE_COLUMNS = 128, 8
_COLUMNS = _PREFIX_COLUMNS + _WHOLE_COLUMNS
_BLOCK_ROWS = 4096
_BLOCK_WORDS = _BLOCK_ROWS // 64
# A short search has few prefixes, so a word's first letters set more bits than those that follow.
_FIRST_BITS, _EARLY_BITS, _EARLY_LETTERS = 4, 2, 4
# More columns would rule out too few rows to be worth reading.
_SEARCHED_COLUMNS = 7
# Pause between steps. Retaking the lock at once would starve the threads that wait for it.
_BETWEEN_STEPS_SECONDS = 0.0001
# Raise the number when a name's bits change, as they may with Python's tables. A saved index is then dropped.
_VERSION = f"4 {unicodedata.unidata_version}".encode()


@kernel
def _hashed(earlier: int, letter: int) -> int:
    mixed = (earlier ^ letter) * 0x5BD1E995 & 0xFFFFFFFF
    return (mixed ^ mixed >> 15) * 0x2C1B3C6D & 0xFFFFFFFF


@kernel
def _list_prefix(prefix: int, length: int, columns: Bytes, count: int) -> int:
    for bit in range(_FIRST_BITS if length == 1 else _EARLY_BITS if length <= _EARLY_LETTERS else 1):
        columns[np.uint64(count)] = prefix >> 25 - 7 * bit & _PREFIX_COLUMNS - 1
        count += 1
    return count


@kernel
def _list_columns(letters: Letters, start: int, is_name: bool, columns: Bytes) -> tuple[int, int]:
    """Lists the columns of the text at `start`. Returns their count, and where the next text starts.

    In a script without spaces, each letter and each pair counts as a prefix. A name's pairs span its spaces.
    A name's last columns are those of its whole text.
    """
    count, length, prefix, before = int64(0), int64(0), int64(0), int64(SPACE)
    whole, whole_length = int64(0), 0
    joined, joined_length = int64(0), 0  # the word so far, if it has run on over an apostrophe
    while letters[np.uint64(start)] != NEWLINE:
        letter, start = int64(letters[np.uint64(start)]), start + 1
        if letter <= SPACE:
            if not is_joint(letters, start - 1):
                joined_length = 0
            elif not joined_length:
                joined, joined_length = prefix, length
            before = before if is_name and before >= UNSPACED else letter
            continue
        if letter >= UNSPACED and before >= UNSPACED:
            columns[np.uint64(count)] = _hashed(prefix, letter) >> 25
            count += 1
        if not (is_spaced(letter) and is_spaced(before)):
            length, prefix = 0, int64(0)
        length, prefix, before = length + 1, _hashed(prefix, letter), letter
        whole, whole_length = _hashed(whole, letter), whole_length + 1
        count = _list_prefix(prefix, length, columns, count)
        joined_length = joined_length + 1 if joined_length and letter < UNSPACED else 0
        if joined_length:
            joined = _hashed(joined, letter)
            count = _list_prefix(joined, joined_length, columns, count)
    summary = min(whole_length, 15) << 4 | whole >> 28
    for bit in range(_WHOLE_COLUMNS if is_name else 0):
        columns[np.uint64(count)] = _PREFIX_COLUMNS + bit
        count += summary >> bit & 1
    return count, start + 1


@entry
def _set_rows(bits: Bytes, rows: Numbers, old_rows: int, names: Letters, columns: Bytes, kept: Flags) -> None:
    """A bit that the old name and the new share is never cleared, so a search needs no lock."""
    start = int64(0)
    for row in rows:
        count, start = _list_columns(names, start, True, columns)
        if row == NONE:
            continue
        block, byte, bit = bits[row // _BLOCK_ROWS], np.uint64(row % _BLOCK_ROWS >> 3), 1 << (row & 7)
        for index in range(count):
            block[columns[index], byte] |= bit
        if row < old_rows:
            kept[:] = False
            for index in range(count):
                kept[columns[index]] = True
            for column in range(_COLUMNS):
                if not kept[column]:
                    block[column, byte] &= 0xFF ^ bit


@entry
def _columns_of_search(search: Letters, is_name: bool, columns: Bytes) -> int:
    return _list_columns(search, int64(0), is_name, columns)[0]


@long_entry
def _intersect(
    words: Numbers, columns: Numbers, block: int, enough: int, common: Numbers, rows: Numbers
) -> tuple[int, int]:
    """Lists the rows that have all the columns, a block at a time. Returns their count and the next block.

    A row must lack a column whose number is inverted.
    """
    count = 0
    while block < len(words) and count < enough:
        common[:], any_left = -1, int64(0)
        for signed in columns:
            column, flip = (signed, 0) if signed >= 0 else (~signed, -1)
            own, any_left = words[block, column], int64(0)
            for word in range(0, _BLOCK_WORDS if block + 1 < len(words) else 0, 8):
                hint(words[block + 1, column], word)
            for word in range(_BLOCK_WORDS):
                common[word] &= own[word] ^ flip
                any_left |= common[word]
            if not any_left:
                break
        for word in range(_BLOCK_WORDS if any_left else 0):
            for bit in range(64 if common[word] else 0):
                rows[np.uint64(count)] = block * _BLOCK_ROWS + word * 64 + bit
                count += common[word] >> bit & 1
        block += 1
    return count, block


def _room_for_columns(letters: Letters) -> Bytes:
    return np.empty((_FIRST_BITS + 1) * len(letters) + _WHOLE_COLUMNS, np.uint8)


def _columns_to_search(search: Letters, exact: bool) -> Numbers:
    """The words take turns. Each gives its last letters' columns first, since those rule out the most."""
    scratch, by_word = _room_for_columns(search), []
    for word in np.split(search, np.flatnonzero(search == SPACE)):
        letters = np.append(word, np.int32(NEWLINE))
        by_word.append(scratch[: _columns_of_search(letters, False, scratch)].tolist()[::-1])
    columns = dict.fromkeys(each for turn in zip_longest(*by_word) for each in turn if each is not None)
    chosen = list(columns)[: _SEARCHED_COLUMNS + len(by_word)]
    if exact:  # The length goes first, since it rules out the most for a short search.
        own = set(scratch[: _columns_of_search(search, True, scratch)].tolist())
        chosen[:0] = [each if each in own else ~each for each in reversed(range(_PREFIX_COLUMNS, _COLUMNS))]
    return np.array(chosen, np.int64)


class NameIndex:
    """Thread-safe. `lock` is the index lock, under which names change."""

    def __init__(self, names: Names, lock: threading.RLock, saved: Arrays | None = None) -> None:
        self._names, self._lock = names, lock
        self._building = threading.Lock()
        self.is_built = False
        self.unsaved = 0
        """How many names were indexed by a build that no snapshot has yet."""
        self._changed_since_saves: WeakSet[NumberTable] = WeakSet()
        self._rows = NumberTable()
        self._bits = np.zeros((0, _COLUMNS, _BLOCK_ROWS // 8), np.uint8)  # [block, column, byte]
        if saved and saved["version"].tobytes() == _VERSION:
            self._restore(saved)

    def candidates(self, search: Letters, exact: bool = False) -> Iterator[tuple[Numbers, int]]:
        """Batches of the players who may match, each with an estimate of how many more there are.

        With `exact`, only those whose whole name may be `search`. Call `build` first.
        """
        columns = _columns_to_search(search, exact)
        with self._lock:
            words = self._bits_in_use().view("<i8")
        rows, common = np.empty(tuning.SEARCH_STEP + _BLOCK_ROWS, np.int64), np.empty(_BLOCK_WORDS, np.int64)
        block = listed = 0
        while block < len(words):
            count, block = _intersect(words, columns, block, tuning.SEARCH_STEP, common, rows)
            with self._lock:
                players = self._rows.keys_of(rows[:count])
            listed += count
            in_later_blocks = listed * (len(words) - block) // block
            for start in range(0, count, most := 2 * tuning.SEARCH_STEP):
                yield players[start : start + most], in_later_blocks + max(0, count - start - most)

    def build(self) -> None:
        with self._building:
            if self.is_built:
                return
            with self._lock:
                self._names.on_change = None  # In case an earlier attempt was interrupted.
            self._write_bits(np.zeros(0, np.int64), 0, b"")  # So that nothing is compiled under the lock.
            rows = NumberTable(room=self._names.count_named())
            with self._lock:
                self._rows, self._bits = rows, self._bits[:0].copy()
                self._names.on_change, end = self._update, self._names.players
            for start in range(0, end, tuning.GIL_STEP):
                with self._lock:
                    self._update(np.arange(start, min(end, start + tuning.GIL_STEP)))
                time.sleep(_BETWEEN_STEPS_SECONDS)
            self.is_built, self.unsaved = True, self._rows.count

    def grow(self) -> bool:
        """See `Slots.grow`."""
        return self._rows.grow()

    def to_save(self) -> Pieces:
        """Call under the index lock. Rows that change while its pieces are read are set again on loading."""
        if not self.is_built or not self._rows.count:
            return {}
        self.unsaved = 0
        self._changed_since_saves.add(changed := NumberTable())

        def changed_players() -> Iterator[Numbers]:
            with self._lock:
                players = changed.keys_of(np.arange(changed.count))
            yield players

        return {
            "version": np.frombuffer(_VERSION, np.uint8),
            **self._rows.to_save(),
            "bits": Frozen(self._bits_in_use()),
            "changed": changed_players(),  # Last, so that it lists every change made during the save.
        }

    def _restore(self, saved: Arrays) -> None:
        self._rows, self._bits = (
            NumberTable.restored(saved, len(saved["keys"])),
            with_spare_rows(saved["bits"]),
        )
        is_in_use = np.arange(_BLOCK_ROWS) <= (self._rows.count - 1) % _BLOCK_ROWS
        self._bits_in_use()[-1] &= np.packbits(is_in_use, bitorder="little")
        for players in in_steps(saved["changed"][saved["changed"] < self._names.players], tuning.GIL_STEP):
            self._update(players)
        self._names.on_change, self.is_built = self._update, True

    def _bits_in_use(self) -> Bytes:
        return self._bits[: -(-self._rows.count // _BLOCK_ROWS)]

    def _update(self, players: Numbers) -> None:
        for changed in self._changed_since_saves:
            changed.add(players)
        old_rows = self._rows.count
        rows = self._rows.add(np.where(self._names.are_named(players), players, NONE))
        rows[rows == NONE] = self._rows.find(players[rows == NONE])  # Their names may have been removed.
        self._bits = with_room(self._bits, -(-self._rows.count // _BLOCK_ROWS))
        self._write_bits(rows, old_rows, self._names.lines(players))

    def _write_bits(self, rows: Numbers, old_rows: int, lines: bytes) -> None:
        names = folded(lines)
        _set_rows(self._bits, rows, old_rows, names, _room_for_columns(names), np.empty(_COLUMNS, np.bool_))
