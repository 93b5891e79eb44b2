"""An import's checked rows, kept in parts beside the log until they are stored.

A part's item number is its job's number, shifted left, plus a count from 1. Item 0 of a job lists the ids of
the players who were erased while it ran.
"""

from collections.abc import Iterator
from typing import NamedTuple

from laurels.engine.draft import Draft
from laurels.index.ids import as_lines, from_lines
from laurels.ledger.interface import Item, Ledger

_PART_BITS = 20


class Part(NamedTuple):
    number: int
    body: bytes


def put_part(draft: Draft, job: int, count: int, body: bytes) -> None:
    draft.changes.items[Item.STAGED, (job << _PART_BITS) + count] = body


def delete_part(draft: Draft, number: int) -> None:
    draft.changes.items[Item.STAGED, number] = None


def part_numbers(ledger: Ledger, job: int, limit: int) -> list[int]:
    """The first of those that are left."""
    numbers = ledger.item_numbers(Item.STAGED, job << _PART_BITS, limit)
    return [number for number in numbers if number >> _PART_BITS == job]


def parts(ledger: Ledger, job: int) -> Iterator[Part]:
    """The first part that is left, again and again. The caller deletes each."""
    while numbers := part_numbers(ledger, job, 1):
        yield from map(Part._make, ledger.items(Item.STAGED, numbers).items())


def note_erased(draft: Draft, id: str) -> None:
    """So that no import under way brings the player back."""
    for job in draft.state.facts.imports:
        put_part(draft, job, 0, as_lines([*erased_ids(draft, job), id]))


def erased_ids(draft: Draft, job: int) -> set[str]:
    if draft.state.facts.last_erasure < job:
        return set()
    return set(from_lines(b"".join(draft.state.ledger.items(Item.STAGED, [job << _PART_BITS]).values())))


def forget_erased(draft: Draft, job: int) -> None:
    delete_part(draft, job << _PART_BITS)


def count_of(part: Part) -> int:
    return part.number & (1 << _PART_BITS) - 1
