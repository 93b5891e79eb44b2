"""Telling a score file's header from the titles above it and the data below it."""

import re
from dataclasses import dataclass

from laurels.features.files.formats.tables import Rows, plain, used_width, usual_width

# A number, a date or a time.
_VALUE = re.compile(r"\W*\d[\d\WTZ]*")
# After more full-width rows than this, the data has begun.
_TITLE_ROWS = 4


@dataclass(frozen=True)
class Vocabulary:
    """The column names that an import recognises, normalised by `plain`."""

    known: set[str]
    players: list[set[str]]  # the likeliest first
    needed: list[set[str]]  # for each column that the import cannot do without

    def is_name(self, cell: str) -> bool:
        return plain(cell) in self.known

    def has_values(self, row: list[str]) -> bool:
        return any(_VALUE.fullmatch(cell) and not self.is_name(cell) for cell in row)

    def find_header(self, rows: Rows) -> int:
        """The header's index. A familiar name may be chance, so a later row needs several signs to win."""
        width, _ = usual_width(rows)
        widths = list(map(used_width, rows))
        names = [self.known.intersection(map(plain, row)) for row in rows]
        full = [index for index in range(len(rows)) if widths[index] >= width]

        def fit(index: int) -> tuple[int, bool]:
            return sum(bool(names[index] & usual) for usual in self.needed), widths[index] >= width

        def likeness(index: int) -> tuple[object, ...]:
            players = [bool(names[index] & group) for group in self.players]
            return fit(index), not self.has_values(rows[index]), players

        def displaces(index: int, earlier: int) -> bool:
            has_two_names = len(names[index]) > 1
            if (has_two_names or index == full[0]) and fit(index) > fit(earlier):
                return True
            if fit(index) < fit(earlier) or not names[index]:
                return False
            between = sum(earlier < other < index for other in full)
            if between > (0 if len(names[earlier]) > 1 else _TITLE_ROWS):
                return False
            below = next((row for row in rows[index + 1 :] if used_width(row)), [])
            is_set_apart = not widths[index - 1] and any(widths[index + 1 : index + 2])
            heads_values = any(
                cell.strip() and not _VALUE.fullmatch(cell) and _VALUE.fullmatch(under)
                for cell, under in zip(rows[index], below, strict=False)
            )
            signs = [has_two_names, is_set_apart, heads_values, likeness(index) > likeness(earlier)]
            is_data = not has_two_names and self.has_values(rows[index])
            return not is_data and sum(signs) >= (3 if between else 2)

        header = next(index for index in range(len(rows)) if index == full[0] or len(names[index]) > 1)
        for index in range(header + 1, len(rows)):
            if displaces(index, header):
                header = index
        if names[header]:
            return header
        # In a short file, titles of one cell may outnumber the rows.
        return next((index for index in full if widths[index] > 1), header)
