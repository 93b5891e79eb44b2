"""Deleting awards that have expired, and chunks that were never published. Safe to repeat after a crash."""

from collections.abc import Callable

from laurels.api import limits
from laurels.features.awards.chunks import CHUNK_BITS
from laurels.features.awards.events import AwardsDeleted, AwardsExpired
from laurels.features.awards.state import AwardState
from laurels.rules.times import DAY
from laurels.store import Item, Store

LIFE = limits.AWARD_DAYS * DAY
KEPT = LIFE + DAY
"""An expired award is stored a little longer, so that a claim made at the last moment can be retried."""

_DELETED_AT_ONCE = 64


def expire_awards(store: Store) -> None:
    def expired(state: AwardState) -> list[int]:
        return [each.chunks.number for each in state.settlements if each.time + KEPT <= now]

    now = min(store.now(), store.timekeeper.latest_certain())
    if expired(store.reader.projection(AwardState)):
        with store.transaction() as transaction:
            now = min(now, transaction.now)
            if numbers := expired(transaction.projection(AwardState)):
                transaction.add(AwardsExpired(numbers))


def delete_dead_awards(store: Store, check_running: Callable[[], None]) -> None:
    while store.reader.projection(AwardState).dead_awards:
        check_running()
        with store.transaction() as transaction:
            gone, room = [], _DELETED_AT_ONCE
            for number in transaction.projection(AwardState).dead_awards[:room]:
                items = transaction.item_numbers(Item.AWARDS, (number << CHUNK_BITS) - 1, room)
                items = [item for item in items if item >> CHUNK_BITS == number]
                for item in items:
                    transaction.put_item(Item.AWARDS, item, None)
                if not (room := room - len(items)):
                    break
                gone.append(number)
            if gone:
                transaction.add(AwardsDeleted(gone))
