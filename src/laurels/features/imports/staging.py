"""An import's checked rows, kept in parts beside the log until they are stored.

A part's item number is its job's number, shifted left, plus a count from 1. Item 0 of a job lists the stored
ids of the players who were erased while it ran.
"""

from collections.abc import Iterator
from typing import NamedTuple

from laurels.features.imports.jobs import ImportJobs
from laurels.rules.games import split
from laurels.rules.lines import as_lines, from_lines
from laurels.store import Item, Reader, Transaction

_PART_BITS = 20


class Part(NamedTuple):
    number: int
    body: bytes


def put_part(transaction: Transaction, job: int, count: int, body: bytes) -> None:
    transaction.put_item(Item.STAGED, (job << _PART_BITS) + count, body)


def delete_part(transaction: Transaction, number: int) -> None:
    transaction.put_item(Item.STAGED, number, None)


def part_numbers(reader: Reader, job: int, limit: int) -> list[int]:
    """The item numbers of the job's first `limit` remaining parts."""
    numbers = reader.item_numbers(Item.STAGED, job << _PART_BITS, limit)
    return [number for number in numbers if number >> _PART_BITS == job]


def parts(reader: Reader, job: int) -> Iterator[Part]:
    """Yields the first remaining part until none is left. The caller must delete each one."""
    while numbers := part_numbers(reader, job, 1):
        yield from map(Part._make, reader.items(Item.STAGED, numbers).items())


def note_erased(transaction: Transaction, player: int, id: str) -> None:
    """Records the erased id, so that no running import recreates the player."""
    for job in transaction.projection(ImportJobs).imports:
        put_part(
            transaction, job, 0, as_lines([*_erased(transaction, job), transaction.players.stored_id(player)])
        )


def erased_ids(transaction: Transaction, job: int, game: str) -> set[str]:
    return {each.name for each in map(split, _erased(transaction, job)) if each.game == game}


def _erased(transaction: Transaction, job: int) -> set[str]:
    if transaction.last_erasure < job:
        return set()
    return set(from_lines(b"".join(transaction.items(Item.STAGED, [job << _PART_BITS]).values())))


def forget_erased(transaction: Transaction, job: int) -> None:
    delete_part(transaction, job << _PART_BITS)


def count_of(part: Part) -> int:
    return part.number & (1 << _PART_BITS) - 1
