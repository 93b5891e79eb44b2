"""Listing the awards of one period. They are stored by player, so the first page by rank reads them all."""

from typing import Literal

import numpy as np
from msgspec.structs import asdict

from laurels.api.awards import ListPeriodAwards, PeriodAwards, Winner
from laurels.features.awards.chunks import chunk_numbers, table_of
from laurels.features.awards.expiry import LIFE
from laurels.features.awards.handlers import award_of, claims_by_player, period_asked, why_gone
from laurels.features.awards.state import AwardState, Settlement
from laurels.rules.periods import Period
from laurels.rules.player_flags import ERASED
from laurels.rules.records import Numbers
from laurels.rules.rewards import has_rewards
from laurels.rules.slices import in_steps
from laurels.store import Board, Item, MustWait, Reader

_CHUNKS_AT_ONCE = 32
_CACHED_AWARDS = 2000
# The columns of an award. A fourth is its settlement's place in a list.
_PLAYER, _RANK, _TIER = range(3)


def list_winners(reader: Reader, request: ListPeriodAwards, viewer: int) -> PeriodAwards:
    board, now = reader.board(request.board), reader.now
    period = period_asked(board, request.period, now)
    reader.require_finish_logged(board, period, now)
    state = _state_of(reader, board, period)  # Before the awards, so that `settled` never lacks any.
    settlements = [
        each
        for each in reader.projection(AwardState).settlements
        if each.board == board.number and each.period[:2] == period[:2]
    ]
    total, best = _cached_best(reader, board, settlements, request.offset + request.limit)
    rows, winners = best[request.offset :][: request.limit], []
    players = rows[:, _PLAYER].copy()
    claims = claims_by_player(reader, players.tolist())
    for (player, rank, tier, place), id, name in zip(
        rows.tolist(), reader.players.ids(players), reader.players.names(players), strict=True
    ):
        award = award_of(settlement := settlements[place], id, rank, tier)
        winners.append(winner := Winner(**asdict(award), player=id, name=name or None, status="unclaimed"))
        if award.id in claims.get(player, ()):
            winner.status = "claimed"
        elif why_gone(reader, settlement, player, now):
            winner.status = "expired" if now >= settlement.time + LIFE else "withdrawn"
    return PeriodAwards(board.name, period.name, state, total, winners)


def _state_of(
    reader: Reader, board: Board, period: Period
) -> Literal["open", "pending", "settled", "no_rewards"]:
    book = reader.projection(AwardState).books.get(board.number)
    if board.revision(period) is None:
        return "open"
    if book and book.find(period[:2]):
        return "pending"
    was_eligible = book and period[:2] not in book.overlapping and has_rewards(board.tiers_in(period))
    return "settled" if was_eligible else "no_rewards"


def _cached_best(
    reader: Reader, board: Board, settlements: list[Settlement], most: int
) -> tuple[int, Numbers]:
    """Stored awards never change, so the best of a period are kept for its next pages."""
    book = reader.projection(AwardState).books.get(board.number)
    if book is None or most > _CACHED_AWARDS:
        return _best_awards(reader, settlements, most)
    key = reader.last_erasure, *(each.chunks.number for each in settlements)
    if (found := book.best_awards.get(key)) is None:
        found = _best_awards(reader, settlements, _CACHED_AWARDS)
        book.best_awards.clear()
        book.best_awards[key] = found
    return found


def _best_awards(reader: Reader, settlements: list[Settlement], most: int) -> tuple[int, Numbers]:
    """How many there are, and the first `most`. An erased player's awards are gone."""
    total, best = 0, np.zeros((0, 4), np.int64)
    for place, settlement in enumerate(settlements):
        for numbers in in_steps(list(chunk_numbers(settlement.chunks)), _CHUNKS_AT_ONCE):
            if len(chunks := reader.items(Item.AWARDS, numbers)) < len(numbers):
                raise MustWait  # They have just expired.
            table = np.concatenate([table_of(chunks[number]) for number in numbers])
            table = table[reader.players.all_flags[table[:, _PLAYER]] & ERASED == 0]
            total += len(table)
            if len(best) == most:
                table = table[table[:, _RANK] <= best[-1, _RANK]]
            best = np.concatenate([best, np.column_stack([table, np.full(len(table), place)])])
            best = best[np.lexsort((best[:, _TIER], best[:, _RANK]))[:most]]
    return total, best
