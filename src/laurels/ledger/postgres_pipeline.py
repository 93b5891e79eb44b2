"""Running several statements in one round trip, with libpq's pipeline mode.

psycopg's cursors take several times the CPU time for this, which a commit would spend under the head's lock.
"""

import re
from collections.abc import Generator, Sequence
from functools import lru_cache
from itertools import count
from typing import Any

import psycopg
from psycopg.adapt import Transformer
from psycopg.errors import error_from_result
from psycopg.pq import ConnStatus, ExecStatus, Format
from psycopg.pq.abc import PGconn, PGresult
from psycopg.waiting import Wait

from laurels.ledger.interface import Rows

Statement = tuple[str, Sequence[Any]]
"""SQL with `?` for its parameters, which are ints, bytes, or strings for the SQL to cast."""
Exchange = Generator[Wait, Any, Rows]
"""Yields what to wait for on the socket. Send it a true value once that is so. Returns the last rows."""

_BIGINT, _BYTEA = (psycopg.postgres.types[name].oid for name in ("int8", "bytea"))
# The server infers a string's type from its cast. As `text`, an array would be parsed again for each row.
_INFERRED = 0


@lru_cache(maxsize=512)
def numbered(sql: str) -> bytes:
    """Replaces each `?` with PostgreSQL's $1, $2, ..."""
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql).encode()


class Pipeline:
    """One connection's prepared statements. Close the connection if an exchange leaves `is_broken` set."""

    def __init__(self, connection: PGconn, *, prepares: bool) -> None:
        self._connection, self._prepares = connection, prepares
        self._names: dict[str, bytes] = {}
        self._loader = Transformer()
        self.is_broken = False

    def exchange(self, statements: Sequence[Statement]) -> Exchange:
        connection, self.is_broken = self._connection, True
        connection.enter_pipeline_mode()
        for sql, parameters in statements:
            self._send(sql, parameters)
        connection.pipeline_sync()
        while connection.flush():
            if (yield Wait.RW):  # The server stops reading while its replies are not read.
                connection.consume_input()
        last = yield from self._last_result()
        connection.exit_pipeline_mode()
        self.is_broken = False
        if not last.ntuples:
            return []
        self._loader.set_pgresult(last)
        return self._loader.load_rows(0, last.ntuples, tuple)

    def _send(self, sql: str, parameters: Sequence[Any]) -> None:
        connection, types, values = self._connection, [], []
        for each in parameters:
            if isinstance(each, str):
                kind, value = _INFERRED, each.encode()
            elif isinstance(each, bytes | bytearray | memoryview):
                kind, value = _BYTEA, bytes(each)
            else:
                kind, value = _BIGINT, int(each).to_bytes(8, signed=True)
            types.append(kind)
            values.append(value)
        formats = [Format.TEXT if kind == _INFERRED else Format.BINARY for kind in types]
        if not self._prepares:
            return connection.send_query_params(numbered(sql), values, types, formats, Format.BINARY)
        if sql not in self._names:
            self._names[sql] = b"laurels_%d" % len(self._names)
            connection.send_prepare(self._names[sql], numbered(sql), types)
        connection.send_query_prepared(self._names[sql], values, formats, Format.BINARY)

    def _last_result(self) -> Generator[Wait, Any, PGresult]:
        """Raises the first error. The server skips the statements after it."""
        connection, last = self._connection, None
        while True:
            while connection.is_busy():
                if (yield Wait.R):
                    connection.consume_input()
            result = connection.get_result()
            if result is None or connection.status == ConnStatus.BAD:
                raise psycopg.OperationalError("the connection was lost")
            if result.status == ExecStatus.PIPELINE_SYNC and last:
                return last
            if result.status == ExecStatus.FATAL_ERROR:
                raise error_from_result(result)
            last = result
            connection.get_result()  # None ends each statement's results.
