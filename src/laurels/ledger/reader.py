"""The reads that are the same in SQLite and PostgreSQL."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from laurels.ledger import rows
from laurels.ledger.interface import Item, LogEntry, News, Poll, Rows
from laurels.rules.records import START, Mark


class Reader(ABC):
    @abstractmethod
    def _query(self, name: str, *parameters: Any) -> Rows:
        """Runs the named statement in a transaction of its own. A parameter may be a list of integers."""

    def head(self) -> Mark:
        found = self._query("head")
        return Mark(*found[0]) if found else START

    def server_time(self) -> int | None:
        return self._query("server_time")[0][0]  # type: ignore[no-any-return]

    def holds(self, mark: Mark) -> bool:
        return mark == START or self._query("token_at", mark.position) == [(mark.token,)]

    def news(self, mark: Mark) -> News:
        return rows.news(mark, self._query("news", mark.position, mark.position, rows.news_limit(mark)))

    def open_poll(self) -> Poll:
        raise NotImplementedError("only a shared ledger is polled")

    def entries(self, after: int, through: int, stream: int | None = None) -> Iterator[list[LogEntry]]:
        def fetch(after: int, limit: int) -> Rows:
            if stream is None:
                return self._query("entries", after, limit)
            return self._query("stream_entries", stream, after, through, limit)

        return rows.pages(fetch, after, through, gapless=stream is None)

    def entries_at(self, positions: list[int]) -> list[LogEntry]:
        return list(map(rows.entry_of, self._query("entries_at", positions)))

    def items(self, kind: Item, numbers: list[int]) -> dict[int, bytes]:
        keys = [rows.item_key(kind, number) for number in numbers]
        return rows.items_of(self._item_rows(keys)) if keys else {}

    def item_numbers(self, kind: Item, after: int, limit: int) -> list[int]:
        first, end = rows.item_key(kind, after), rows.item_key(kind + 1, 0)
        return rows.numbers_of(self._query("item_keys", first, end, limit))

    def _item_rows(self, keys: list[int]) -> Rows:
        return self._query("items", keys)
