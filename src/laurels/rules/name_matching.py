"""What it means for a name to match a search.

Both are first *folded* into code points without case or accents: "Zoë_O'Neil" becomes "zoe o'neil". A name
matches if each word of the search starts one of its words. O'Neil has the words o, neil and oneil. In scripts
that need no spaces, a word starts at every character and runs on over spaces, so 小明 is found in 王小明, and
山田太郎 in 山田 太郎.
"""

import threading
import unicodedata

import numpy as np
from numpy.typing import NDArray

from laurels.rules.kernels import entry, int64, kernel
from laurels.rules.lines import NEWLINE
from laurels.rules.records import Flags

Letters = NDArray[np.int32]
"""Folded texts, each followed by NEWLINE. A letter is a code point, which may have the bit UNSPACED."""

SPACE = ord(" ")
APOSTROPHE = SPACE - 1  # Like a space, it is below every letter.
UNSPACED = 1 << 21
APOSTROPHES = "'`\u00b4\u2018\u2019\u02bb\u02bc\uff07"

# Thai and Lao; Myanmar; Hangul's letters; Khmer; kana, Chinese characters and Yi; more Chinese characters.
_UNSPACED_RANGES = (
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1100, 0x11FF),
    (0x1780, 0x17FF),
    (0x2E80, 0xA4CF),
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)
# The marks outside these ranges are vowels and the like, which tell words apart.
_ACCENT_RANGES = (
    (0x0300, 0x08FF),
    (0x1AB0, 0x1AFF),
    (0x1DC0, 0x1DFF),
    (0x20D0, 0x20FF),
    (0xFE00, 0xFE2F),
    (0xE0100, 0xE01EF),
)
# Unicode does not split these into a plain letter and an accent. The last two are the Arabic stretching
# stroke and the space of zero width.
_RESPELLED = str.maketrans(
    dict(zip("øłđðħŧ\u0131", "olddhti", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th", "\u0640": "", "\u200b": " "}
)

_CODE_POINTS = 0x110000
_PAGE = 256
_LENGTH_BITS = 5
# One Arabic ligature of three bytes folds to 18 letters.
_LETTERS_PER_BYTE = 6


def _is_in(code: int, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(first <= code <= last for first, last in ranges)


def _letters_of(character: str) -> list[int]:
    if character == "\n":
        return [NEWLINE]
    if character in APOSTROPHES:
        return [APOSTROPHE]
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    letters = []
    for each in plain.translate(_RESPELLED):
        code, kind = ord(each), unicodedata.category(each)
        if kind == "Cf" or (kind[0] == "M" and _is_in(code, _ACCENT_RANGES)):
            continue
        if kind[0] in "LMN":
            letters.append(code | UNSPACED * _is_in(code, _UNSPACED_RANGES))
        else:  # Emoji can be searched for, even those that are newer than Python's tables.
            letters.append(code | UNSPACED if kind in ("So", "Co", "Cn") else SPACE)
    return letters


class _Table:
    """Each code point's letters. A page is filled when first needed, since all of them would take seconds."""

    def __init__(self) -> None:
        self.places = np.zeros(_CODE_POINTS, np.int32)  # an offset into `letters` and a length; 0 if unknown
        self.letters = np.zeros(2 * _CODE_POINTS, np.int32)
        self._end = 1
        self._lock = threading.Lock()

    def fill_page_of(self, code: int) -> None:
        first = code - code % _PAGE
        with self._lock:
            for each in range(first, first + _PAGE):
                if not self.places[each]:
                    letters = _letters_of(chr(each))
                    start, self._end = self._end, self._end + len(letters)
                    self.letters[start : self._end] = letters
                    self.places[each] = start << _LENGTH_BITS | len(letters)


_TABLE = _Table()


@entry
def _fold(places: NDArray[np.int32], table: Letters, lines: bytes, letters: Letters) -> int:
    """Returns the number of letters; or, inverted, a code point that the table lacks."""
    count = index = 0
    while index < len(lines):
        code, index = int64(lines[np.uint64(index)]), index + 1
        if code >= 0x80:
            more = 1 if code < 0xE0 else 2 if code < 0xF0 else 3
            code &= 0x3F >> more
            for _ in range(more):
                code, index = code << 6 | int64(lines[np.uint64(index)]) & 0x3F, index + 1
        place = int64(places[np.uint64(code)])
        if not place:
            return ~code
        for offset in range(place & (1 << _LENGTH_BITS) - 1):
            letters[np.uint64(count)] = table[np.uint64((place >> _LENGTH_BITS) + offset)]
            count += 1
    return count


def folded(lines: bytes) -> Letters:
    letters = np.empty(_LETTERS_PER_BYTE * len(lines), np.int32)
    while (count := _fold(_TABLE.places, _TABLE.letters, lines, letters)) < 0:
        _TABLE.fill_page_of(~count)
    return letters[:count]


def folded_search(text: str) -> Letters | None:
    """None if it has no words, and so matches no name."""
    letters = folded(text.replace("\n", " ").encode(errors="replace") + b"\n")
    letters[letters == APOSTROPHE] = SPACE
    return letters if (letters > SPACE).any() else None


@kernel
def is_spaced(letter: int) -> bool:
    """Whether it is a letter of a script that has spaces between its words."""
    return SPACE < letter < UNSPACED


@kernel
def is_joint(letters: Letters, at: int) -> bool:
    """Whether it is an apostrophe inside a word. Before the first letter is the last, a NEWLINE."""
    return (
        letters[at] == APOSTROPHE and is_spaced(int64(letters[at - 1])) and is_spaced(int64(letters[at + 1]))
    )


@kernel
def _starts_with(names: Letters, at: int, search: Letters, first: int, stop: int) -> bool:
    runs_on = not is_joint(names, at - 1)
    for index in range(first, stop):
        while search[index] >= UNSPACED and APOSTROPHE <= names[at] <= SPACE:
            at += 1
        if runs_on and is_joint(names, at):
            at += 1
        if names[at] != search[index]:
            return False
        at += 1
    return True


@kernel
def _has_word(names: Letters, start: int, search: Letters, first: int, stop: int) -> bool:
    wanted = int64(search[first])
    for at in range(start, len(names)):
        letter = int64(names[np.uint64(at)])
        if letter == NEWLINE:
            break
        if letter == wanted:
            is_inside = at > start and is_spaced(letter) and is_spaced(int64(names[at - 1]))
            if not is_inside and _starts_with(names, at, search, first, stop):
                return True
    return False


@entry
def _match(names: Letters, search: Letters, matches: Flags) -> None:
    start = int64(0)
    for row in range(len(matches)):
        first, has_all = int64(0), True
        while has_all and search[first] != NEWLINE:
            stop = first + 1
            if search[first] != SPACE:
                while search[stop] > SPACE and (search[stop] ^ search[first]) < UNSPACED:
                    stop += 1
                has_all = _has_word(names, start, search, first, stop)
            first = stop
        matches[row] = has_all
        while names[np.uint64(start)] != NEWLINE:
            start += 1
        start += 1


def are_same(names: bytes, search: Letters) -> Flags:
    """Whether each of the names, which are lines, has just the letters of the search. Spaces are ignored."""
    letters, wanted = (each[(each != SPACE) & (each != APOSTROPHE)] for each in (folded(names), search))
    ends = np.flatnonzero(letters == NEWLINE)
    same: Flags = np.diff(ends, prepend=-1) == len(wanted)
    same[same] = (letters[ends[same, None] + np.arange(1 - len(wanted), 1)] == wanted).all(axis=1)
    return same


def matches(names: bytes, search: Letters) -> Flags:
    """Whether each of the names, which are lines, matches."""
    found = np.empty(names.count(b"\n"), np.bool_)
    _match(folded(names), search, found)
    return found
