"""Log entries and items as database rows. Each has a checksum, since a database checks only its structure."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise, starmap
from operator import itemgetter, lt
from typing import Any

from xxhash import xxh3_64_intdigest

from laurels.api.backups import Table
from laurels.api.errors import Error
from laurels.ledger.interface import FORMAT_VERSION, NEWS_ENTRIES, Changes, Item, LogEntry, News, Rows
from laurels.rules.records import START, Mark

_ITEM_BITS = 56
_PAGE_BYTES = 4 << 20
_PAGE_ENTRIES = 4096


def checksum(body: bytes, seed: int = 0) -> int:
    return xxh3_64_intdigest(body, seed & (1 << 64) - 1) >> 1


def corrupt(what: str) -> Error:
    return Error("corrupt_ledger", f"The ledger is damaged: {what}. Restore it from a backup.")


def checked_format(version: int) -> int:
    if version > FORMAT_VERSION:
        raise Error(
            "newer_format",
            f"The ledger has format {version}, and this Laurels reads up to {FORMAT_VERSION}. Upgrade it.",
        )
    return version


def secret_of(settings: Rows) -> bytes:
    values: dict[str, Any] = dict(settings)
    if type(secret := values.get("secret")) is not bytes:
        raise corrupt("it lacks its secret")
    if values.get("secret_checksum") not in (None, b"%d" % checksum(secret)):
        raise corrupt("its secret fails its checksum")
    return secret


def check_target(name: str, settings: str, stored: int | None) -> None:
    if stored is not None and (type(settings) is not str or checksum(settings.encode()) != stored):
        raise corrupt(f"the settings of the digest or webhook {name!r} fail their checksum")


def _entry_checksum(position: int, token: int, stream: int, body: bytes) -> int:
    return checksum(body, position ^ token ^ stream << 32)


def entry_row(entry: LogEntry) -> tuple[int, int, int, bytes, int]:
    return *entry, _entry_checksum(*entry)


def entry_of(row: tuple[Any, ...]) -> LogEntry:
    position, token, stream, body, stored = row
    is_typed = type(position) is type(token) is type(stream) is type(stored) is int and type(body) is bytes
    if not is_typed or _entry_checksum(position, token, stream, body) != stored:
        raise corrupt(f"entry {position} of its log fails its checksum")
    return tuple.__new__(LogEntry, row[:4])  # A restart reads many, and `LogEntry(...)` takes twice as long.


def item_key(kind: int, number: int) -> int:
    return kind << _ITEM_BITS | number


def item_row(kind: Item, number: int, body: bytes) -> tuple[int, bytes, int]:
    key = item_key(kind, number)
    return key, body, checksum(body, key)


def numbers_of(rows: Rows) -> list[int]:
    return [row[0] & (1 << _ITEM_BITS) - 1 for row in rows]


def items_of(rows: Rows) -> dict[int, bytes]:
    items = {}
    for number, (key, body, stored) in zip(numbers_of(rows), rows, strict=True):
        if type(body) is not bytes or checksum(body, key) != stored:
            kind = next((each.name.lower() for each in Item if each == key >> _ITEM_BITS), "unknown")
            raise corrupt(f"its {kind} item {number} fails its checksum")
        items[number] = body
    return items


def of_changes(changes: Changes) -> dict[str, list[Any]]:
    """The parameters of each statement that a commit runs."""
    items = changes.items.items()
    return {
        "remove": [(entry.first_position, entry.position) for entry in changes.removed],
        "append": list(map(entry_row, changes.removed + changes.appended)),
        "redact": list(map(entry_row, changes.redacted)),
        "put_item": [item_row(*item, body) for item, body in items if body is not None],
        "delete_item": [(item_key(*item),) for item, body in items if body is None],
    }


def news_limit(mark: Mark) -> int:
    return NEWS_ENTRIES + (mark != START)


def news(mark: Mark, rows: Rows) -> News:
    """Decodes the `news` query. Its first row is the entry at `mark`, if the log has that."""
    if mark != START and (not rows or rows[0][:2] != mark):
        return None
    entries = list(map(entry_of, rows[mark != START :]))
    _check_gapless(mark.position, entries)
    return entries


def _check_gapless(after: int, entries: list[LogEntry]) -> None:
    if entries and entries[-1].position != after + len(entries):
        for entry in entries:
            if entry.first_position > after + 1:
                raise corrupt(f"its log lacks entry {after + 1}")
            after = entry.position


def in_parts(name: str, columns: list[str], fetch: Callable[[int], Rows]) -> Iterator[Table]:
    """Yields a table in parts. `fetch(limit)` gives a table's next rows."""
    limit = 16
    while part := fetch(limit):
        yield Table(name, columns, part)
        limit = _next_limit(limit, sum(len(cell) for row in part for cell in row if type(cell) is bytes))


def checked_tables(tables: Iterable[Table]) -> Iterator[Table]:
    """Yields each part of a table after checking its checksums."""
    position, settings = 0, []
    for table in tables:
        if table.name == "log":
            entries = list(map(entry_of, _columns(table, "position", "token", "stream", "body", "checksum")))
            _check_gapless(position, entries)
            position = entries[-1].position
        elif table.name == "items":
            items_of(_columns(table, "key", "body", "checksum"))
        elif table.name == "settings":
            settings += _columns(table, "name", "value")
        elif table.name == "targets" and "checksum" in table.columns:
            for row in _columns(table, "name", "settings", "checksum"):
                check_target(*row)
        yield table
    secret_of(settings)


def _columns(table: Table, *names: str) -> Rows:
    return list(map(itemgetter(*map(table.columns.index, names)), table.rows))


def _next_limit(limit: int, size: int) -> int:
    return max(16, min(_PAGE_ENTRIES, 4 * limit, limit * _PAGE_BYTES // (size + 1)))


def pages(
    fetch: Callable[[int, int], Rows], after: int, through: int, *, gapless: bool
) -> Iterator[list[LogEntry]]:
    """Yields log entries in pages.

    `fetch(after, limit)` gives rows in order. Entries vary in size, so each page sets the next limit.
    """
    limit = 64
    while after < through:
        limit = min(limit, through - after)
        page = list(map(entry_of, fetch(after, limit)))
        if not all(starmap(lt, pairwise([after, *map(itemgetter(0), page)]))):
            raise corrupt(f"its log is out of order after entry {after}")
        last = page[-1].position if len(page) == limit else through
        if gapless:
            _check_gapless(after, page)
            if (reached := page[-1].position if page else after) < last:
                raise corrupt(f"its log lacks entry {reached + 1}")
            while page[-1].first_position > through:
                page.pop()
        if page:
            yield page
            limit = _next_limit(limit, sum(len(entry.body) for entry in page))
        after = last
