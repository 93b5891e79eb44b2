"""Asking PostgreSQL for the newest log entries without blocking, so that an event loop can do it."""

from collections.abc import Generator

import psycopg

from laurels.ledger import rows
from laurels.ledger.interface import News
from laurels.ledger.postgres_connections import Connection
from laurels.rules.records import Mark


class PostgresPoll:
    """See `interface.Poll`."""

    def __init__(self, connection: Connection, sql: str) -> None:
        self._connection, self._sql = connection, sql
        self.socket, self.close = connection.fileno(), connection.close

    def news(self, mark: Mark) -> Generator[object, bool, News]:
        query = self._sql, (mark.position, mark.position, rows.news_limit(mark))
        try:
            return rows.news(mark, (yield from self._connection.statements.exchange([query])))
        except psycopg.Error as error:
            raise ConnectionError from error
