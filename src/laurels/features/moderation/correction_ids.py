"""The ids of a report's corrections: ID~fix, and after that one is undone, ID~fix2 and so on.

An import knows its rows by the start of their ids, so whatever replaces the import replaces these too.
"""

import re
from collections.abc import Iterator
from hashlib import sha256
from itertools import count

from laurels.api import limits
from laurels.api.errors import Error
from laurels.rules.records import VOID, Numbers
from laurels.store import Board, Reader

SUFFIXES = r"(~fix\d*)+$"
_LONGEST_STEM_BYTES = limits.TEXT_BYTES - 16


def correction_id(id: str, number: int) -> str:
    if len(encoded := id.encode()) > _LONGEST_STEM_BYTES:
        id = encoded[: _LONGEST_STEM_BYTES // 2].decode(errors="ignore") + sha256(encoded).hexdigest()
    return f"{id}~fix{number if number > 1 else ''}"


def corrections_of(reader: Reader, board: Board, player: Numbers, id: str) -> Iterator[str]:
    """The ids of those that are stored, oldest first."""
    for number in count(1):
        if _flags(reader, board, player, each := correction_id(id, number)) is None:
            return
        yield each


def check_no_other_version(reader: Reader, board: Board, player: Numbers, id: str) -> None:
    """A report that is restored while its correction or its original counts would count twice."""
    versions = [re.sub(SUFFIXES, "", id) or id]
    for each in versions:
        if (flags := _flags(reader, board, player, each)) is not None and not flags & VOID:
            raise Error(
                "conflict",
                f"The report {each!r} stands in place of {id!r}, and both would count. Void that one first.",
            )
        versions += corrections_of(reader, board, player, each)


def _flags(reader: Reader, board: Board, player: Numbers, id: str) -> int | None:
    _, found = reader.history.with_ids(board, player, [id], reader.history.id_hashes(board.number, [id]))
    return int(found["flags"].item()) if len(found) else None
