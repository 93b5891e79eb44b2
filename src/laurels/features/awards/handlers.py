"""Listing and claiming a player's awards, and settling a period early.

A player's claims are one item. It is read and written in one transaction, so only one claim can be first.
"""

from collections.abc import Container
from hashlib import blake2b
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from laurels.api import limits
from laurels.api.awards import Award, Awards, ClaimAward, Claimed, ListAwards, PeriodSettled, Settle
from laurels.api.errors import Error
from laurels.api.values import decode_meta
from laurels.features.awards.chunks import chunk_that_may_hold, rank_and_tier
from laurels.features.awards.expiry import KEPT, LIFE
from laurels.features.awards.settling import settle
from laurels.features.awards.state import AwardState, Settlement
from laurels.rules.periods import Period
from laurels.rules.player_flags import BANNED
from laurels.rules.rewards import has_rewards
from laurels.rules.times import moment
from laurels.store import Board, Item, MustWait, Reader, Store, Transaction, corrupt, no_player


class _Claim(Struct, array_like=True):
    digest: bytes  # of the caller's id for it, which may name the player
    time: int


class _Won(NamedTuple):
    award: Award
    settlement: Settlement


def list_awards(
    reader: Reader, request: ListAwards, viewer: int, reach: Container[str] | None = None
) -> Awards:
    """With `reach`, it lists only the awards of those boards."""
    player, won = _won_by(reader, request, reach)
    claims, now = _claims_of(reader, player) if won else {}, reader.now
    return Awards(
        [
            award
            for award, settlement in won.values()
            if award.id not in claims
            and (reach is None or award.board in reach)
            and not why_gone(reader, settlement, player, now)
        ]
    )


def claim_award(
    store: Store, request: ClaimAward, viewer: int, reach: Container[str] | None = None
) -> Claimed:
    digest = _hash(request.claim)
    with store.transaction() as transaction:
        try:
            player, won = _won_by(transaction, request, reach)
        except MustWait:
            raise corrupt("it lacks a chunk of awards") from None
        claims, now, found = _claims_of(transaction, player), transaction.now, won.get(request.id)
        if found is None or (reach is not None and found.award.board not in reach):
            raise Error(
                "award_not_found",
                f"The player {request.player!r:.300} has no award {request.id!r:.80}. "
                f"Check the id. An award lasts {limits.AWARD_DAYS} days.",
            )
        if (earlier := claims.get(request.id)) and earlier.digest == digest:
            return Claimed("duplicate", found.award)
        if earlier:
            raise Error(
                "conflict",
                f"The award {request.id} was claimed at {moment(earlier.time):%FT%TZ} with another `claim`. "
                "Do not pay it again.",
            )
        if cause := why_gone(transaction, found.settlement, player, now):
            raise Error("award_not_found", f"The award {request.id} {cause}. Do not pay it.")
        # A recent claim stays even without its award, which a clock reset may give again.
        claims = {id: each for id, each in claims.items() if id in won or each.time + KEPT > now}
        claims[request.id] = _Claim(digest, now)
        transaction.put_item(Item.CLAIMS, player, msgspec.msgpack.encode(claims))
    return Claimed("claimed", found.award)


def erase_claims(transaction: Transaction, player: int, id: str) -> None:
    """The awards hold only the player's number, which no id leads to any more."""
    transaction.put_item(Item.CLAIMS, player, None)


def settle_now(store: Store, request: Settle, viewer: int) -> PeriodSettled:
    with store.transaction() as transaction:
        board = transaction.board(request.board)
        period = period_asked(board, request.period, transaction.now)
        if period.ends > board.cutoff_at(transaction.now):
            raise Error(
                "conflict",
                f"The period {period.name} of {board.name!r} has not finished, so it cannot settle. "
                "Wait for its end and its `grace`.",
            )
        if not has_rewards(board.tiers_in(period)):
            raise Error(
                "conflict",
                f"No tier of {board.name!r} had a `reward` when the period {period.name} finished, "
                "so it has no awards to give.",
            )
        transaction.note_finished(board)
    outcome = settle(store, board.number, period[:2])
    if outcome.obstacle:
        raise Error("conflict", f"The period {period.name} cannot settle: {outcome.obstacle}.")
    book = store.reader.projection(AwardState).books.get(board.number)
    if book and period[:2] in book.overlapping:
        raise Error(
            "conflict",
            f"The period {period.name} of {board.name!r} gives no awards, since it overlaps a period that "
            "has already settled. That follows a change of calendar, such as of `timezone`.",
        )
    return PeriodSettled(board.name, period.name, outcome.awards, outcome.groups_waiting)


def period_asked(board: Board, name: str | None, now: int) -> Period:
    """Of the first window. The default is the last to finish; or, if none has, one that has not."""
    calendar, window, cutoff = board.calendar, board.window(None), board.cutoff_at(now)
    period = calendar.find(window, "current" if name is None else name, now)
    while name is None and period.ends > cutoff and window != "all":
        if window != "season":
            period = calendar.period_on(window, period.first_day - 1)
        elif earlier := calendar.season_before(period):
            period = earlier
        else:
            break
    return period


def _won_by(
    reader: Reader, request: ListAwards | ClaimAward, reach: Container[str] | None
) -> tuple[int, dict[str, _Won]]:
    """The player's number, and every stored award of theirs by id, oldest first."""
    game, id = request.chosen_game, str(request.player)
    player, won = reader.players.known(game, id), dict[str, _Won]()
    likely = {
        number: each
        for each in reader.projection(AwardState).settlements
        if each.game == game and (number := chunk_that_may_hold(each.chunks, player)) is not None
    }
    if len(chunks := reader.items(Item.AWARDS, list(likely))) < len(likely):
        raise MustWait  # Another server has just deleted some.
    for number, each in sorted(likely.items(), key=lambda it: (it[1].period.ends, it[1].name, it[0])):
        if found := rank_and_tier(chunks[number], player):
            award = award_of(each, id, *found)
            won.setdefault(award.id, _Won(award, each))
    # To a limited key, a player who is on none of its boards is unknown.
    if reach is not None and not (
        any(each.award.board in reach for each in won.values())
        or reader.on_boards(np.array([player]), lambda board: board.name in reach).item()
    ):
        raise no_player(id)
    return player, won


def award_of(settlement: Settlement, player: str, rank: int, tier: int) -> Award:
    prize, id = settlement.chunks.prizes[tier], _award_id(settlement, player)
    return Award(id, settlement.name, settlement.period.name, rank, prize.tier, decode_meta(prize.reward))


def _award_id(settlement: Settlement, player: str) -> str:
    """Made only of names, so that a period which settles again after a restore gives the same ids."""
    period = settlement.period
    # A season's name may be used again for other dates.
    start = period.first_day if period.window == "season" else 0
    return _hash(settlement.game, settlement.name, period.window, period.name, start, player).hex()


def _hash(*values: str | int) -> bytes:
    return blake2b("\n".join(map(str, values)).encode(), digest_size=16).digest()


def _claims_of(reader: Reader, player: int) -> dict[str, _Claim]:
    return claims_by_player(reader, [player]).get(player, {})


def claims_by_player(reader: Reader, players: list[int]) -> dict[int, dict[str, _Claim]]:
    stored = reader.items(Item.CLAIMS, players)
    return {player: msgspec.msgpack.decode(body, type=dict[str, _Claim]) for player, body in stored.items()}


def why_gone(reader: Reader, settlement: Settlement, player: int, now: int) -> str:
    """Why an unclaimed award cannot be claimed, or "" if it can."""
    if reader.players.flags(player) & BANNED:
        return "was withdrawn, since the player is banned"
    if player in settlement.disqualified:
        return "was withdrawn, since the player is disqualified"
    return f"expired after {limits.AWARD_DAYS} days" if now >= settlement.time + LIFE else ""
