"""Copies a Redis sorted set to a file for `import`, refusing scores that a double may have rounded."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from pathlib import Path

import polars as pl
import redis

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.questions import SkippedRow
from laurels.api.redis_address import connection_options
from laurels.api.transfer import Progress

_EXACT_BELOW = 2**53
_SCANNED_AT_ONCE = 5000
_CHUNK_ROWS = 100_000


@dataclass
class Copy:
    """The settings and skipped rows of one copy of a sorted set.

    A score may have up to `places` decimals. With None it may have any number, and the import rounds.
    """

    places: int | None
    skip_bad: bool
    skipped: int = 0
    skipped_rows: list[SkippedRow] = field(default_factory=list)

    def write(self, address: str, key: str, file: Path, progress: Progress) -> None:
        options = connection_options(address, "The sorted set's")
        try:
            try:
                with closing(redis.Redis.from_pool(redis.ConnectionPool(**options))) as server:
                    rows = self._read(server, key, progress)
            except redis.exceptions.MovedError as moved:  # In a Cluster, another node has the key.
                options |= {"host": moved.host or options["host"], "port": moved.port}
                with closing(redis.Redis.from_pool(redis.ConnectionPool(**options))) as server:
                    rows = self._read(server, key, progress)
        except redis.RedisError as error:
            cause = " ".join(str(error).replace(options.get("password") or "\0", "***").split()).rstrip(".")
            raise Error(
                "unavailable", f"The sorted set cannot be read: {cause}. Check its address."
            ) from None
        except TypeError:
            raise Error("invalid", "The sorted set's address has an unknown option after its `?`.") from None
        rows.write_parquet(file)

    def _read(self, server: redis.Redis, key: str, progress: Progress) -> pl.DataFrame:
        if (kind := server.type(key)) != b"zset":
            found = "does not exist" if kind == b"none" else "is not a sorted set"
            raise Error(
                "not_found", f"The key {key!r:.200} {found}. Check it, and the database in the address."
            )
        total = server.zcard(key)
        rows, chunks = self._rows(server.zscan_iter(key, count=_SCANNED_AT_ONCE)), list[pl.DataFrame]()
        while not chunks or len(chunks[-1]) == _CHUNK_ROWS:
            schema = {"player": pl.String, "score": pl.String}
            chunks.append(pl.DataFrame(list(islice(rows, _CHUNK_ROWS)), schema, orient="row"))
            progress("Copying", min(total, sum(map(len, chunks))), total)
        # ZSCAN does not block the server, but it may return a member twice.
        return pl.concat(chunks).unique("player", keep="last", maintain_order=True)

    def _rows(self, members: Iterator[tuple[bytes, float]]) -> Iterator[tuple[str, str]]:
        for place, (member, score) in enumerate(members, 1):
            try:
                yield _text_of(member), self._digits(member, score)
            except Error as error:
                if not self.skip_bad:
                    raise Error(error.code, f"{error} Pass --skip-bad to leave such members out.") from None
                self.skipped += 1
                if len(self.skipped_rows) < limits.LISTED_ROWS:
                    self.skipped_rows.append(SkippedRow(place, error.code, error.detail))

    def _digits(self, member: bytes, score: float) -> str:
        """The shortest decimal that parses to this double, which recovers the number that was sent."""
        if abs(score) >= _EXACT_BELOW:
            fault = "which is past 2**53, so Redis may have rounded it."
        elif score.is_integer():
            return str(int(score))
        elif self.places is None or -Decimal(repr(score)).as_tuple().exponent <= self.places:  # type: ignore[operator]
            return f"{Decimal(repr(score)):f}"
        else:
            fault = f"which has over {self.places} decimals. Pass --decimals N to round scores to N."
        raise Error("invalid_score", f"{_text_of(member)!r:.100} has the score {score!r}, {fault}")


def _text_of(member: bytes) -> str:
    try:
        return member.decode()
    except UnicodeError:
        text = member.decode(errors="replace")
        raise Error("invalid", f"The member {text!r:.100} is not UTF-8, as a player's id must be.") from None
