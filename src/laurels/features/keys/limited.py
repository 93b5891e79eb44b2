"""What a key that is limited to some boards may read and change of a player.

The player is on...       It reads                    It changes
its own boards only       everything                  everything
its own and others        what its own boards show    nothing
others only               nothing                     nothing
no board yet              nothing                     everything
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from msgspec import UNSET
from msgspec.structs import replace

from laurels.api.awards import ClaimAward, ListAwards
from laurels.api.errors import Error
from laurels.api.members import SetMember
from laurels.api.players import (
    ChangeFriends,
    FriendList,
    GetFriends,
    GetPlayer,
    ListPlayers,
    Player,
    Players,
    SetFriends,
    SetPlayer,
)
from laurels.api.standings import Friends
from laurels.features.awards.handlers import claim_award, list_awards
from laurels.features.friends import lists
from laurels.features.keys.reach import Reach
from laurels.features.players import profiles
from laurels.features.players.listing import list_players
from laurels.rules.records import NONE
from laurels.rules.segments import attributes_of
from laurels.rules.viewers import TRUSTED
from laurels.store import Reader, Store, Transaction, before_commit, no_player


def is_outsider(reader: Reader, request: Friends, reach: Reach) -> bool:
    """Whether the player is only on boards that the key does not reach."""
    player = reader.players.find_all(reader.board(request.board).game, [str(request.player)])
    return not reach.has_on_own(reader, player).item() and bool(reach.has_on_others(reader, player).item())


def check_is_known(reader: Reader, request: SetMember, reach: Reach) -> None:
    """A player who is on none of the key's boards is refused as an unknown one is."""
    board = reader.board(request.board)
    player = reader.players.find_all(board.game, [id := str(request.player)])
    if player.item() not in board.roster.disqualified and not reach.has_on_own(reader, player).item():
        raise no_player(id)


def _get_player(reader: Reader, request: GetPlayer, reach: Reach) -> Player:
    _readable(reader, request, reach)
    return _as_shown(reader, request.chosen_game, [profiles.get_player(reader, request, TRUSTED)], reach)[0]


def _list_players(reader: Reader, request: ListPlayers, reach: Reach) -> Players:
    if request.banned:
        raise Error("forbidden", "This key is limited to some boards, and a ban is the whole game's.")
    if request.board is not None and request.board not in reach:
        raise Error(
            "forbidden", f"This key does not reach the board {request.board!r:.80}. Use one that does."
        )
    found = list_players(reader, request, TRUSTED, partial(reach.has_on_own, reader))
    return Players(_as_shown(reader, request.chosen_game, found.players, reach))


def _as_shown(reader: Reader, game: str, players: list[Player], reach: Reach) -> list[Player]:
    are_shared = reach.has_on_others(reader, reader.players.find_all(game, [each.player for each in players]))
    if not are_shared.any():
        return players
    boards = [board for board in reader.boards() if board.name in reach and board.game == game]
    shown = {name for board in boards for segment in board.rules.segments for name in attributes_of(segment)}
    shown.update(name for board in boards for name in board.rules.show)

    def in_part(whole: Player) -> Player:
        attrs = {name: value for name, value in whole.attrs.items() if name in shown}
        return replace(_blank(whole.player), name=whole.name, attrs=attrs)

    return [in_part(each) if is_shared else each for each, is_shared in zip(players, are_shared, strict=True)]


def _get_friends(reader: Reader, request: GetFriends, reach: Reach) -> FriendList:
    player = _readable(reader, request, reach)
    whole = lists.get_friends(reader, request, TRUSTED)
    if not reach.has_on_others(reader, np.array([player])).item():
        return whole
    are_shown = reach.has_on_own(reader, reader.players.find_all(request.chosen_game, whole.friends))
    return FriendList(whole.player, [whole.friends[row] for row in np.flatnonzero(are_shown).tolist()])


def _readable(reader: Reader, request: GetPlayer | GetFriends, reach: Reach) -> int:
    """A player who is on none of the key's boards is refused as an unknown one is."""
    player = reader.players.find(request.chosen_game, id := str(request.player))
    if player == NONE or not reach.has_on_own(reader, np.array([player])).item():
        raise no_player(id)
    return player


def _set_player(store: Store, request: SetPlayer, reach: Reach) -> Player:
    after, may_read = _guarded(profiles.set_player, store, request, reach)
    if may_read:
        return after  # type: ignore[no-any-return]
    sent = {name: getattr(after, name) for name in request.sent() if name in Player.__struct_fields__}
    if request.attrs is not UNSET:
        sent["attrs"] = {name: value for name, value in request.attrs.items() if value}
    return replace(_blank(after.player), **sent)


def _set_friends(store: Store, request: SetFriends, reach: Reach) -> FriendList:
    return _guarded(lists.set_friends, store, request, reach)[0]  # type: ignore[no-any-return]


def _change_friends(store: Store, request: ChangeFriends, reach: Reach) -> FriendList:
    after, may_read = _guarded(lists.change_friends, store, request, reach)
    added = set(request.add)
    return FriendList(after.player, [friend for friend in after.friends if may_read or friend in added])


def _guarded(
    command: Callable[[Store, Any, int], Any],
    store: Store,
    request: SetPlayer | SetFriends | ChangeFriends,
    reach: Reach,
) -> tuple[Any, bool]:
    """The command's reply, and whether the key may read the player. It is checked in the command's commit."""
    may_read = False

    def check(transaction: Transaction) -> None:
        nonlocal may_read
        player = transaction.players.find_all(request.chosen_game, [str(request.player)])
        if reach.has_on_others(transaction, player).item():
            raise Error(
                "forbidden",
                f"This key is limited to some boards, and the player {request.player!r:.300} is on another. "
                "Use a key for the whole game.",
            )
        may_read = reach.has_on_own(transaction, player).item()

    token = before_commit.set(check)
    try:
        reply = command(store, request, TRUSTED)
    finally:
        before_commit.reset(token)
    return reply, may_read


def _blank(id: str) -> Player:
    return Player(id, None, {}, None, True, [], False, "public", partial=True)


HANDLERS: dict[type, Callable[[Store, Any, Reach], Any]] = {
    GetPlayer: lambda store, request, reach: store.read(_get_player, request, reach),
    ListPlayers: lambda store, request, reach: store.read(_list_players, request, reach),
    GetFriends: lambda store, request, reach: store.read(_get_friends, request, reach),
    SetPlayer: _set_player,
    SetFriends: _set_friends,
    ChangeFriends: _change_friends,
    # An award belongs to its board, so the key may claim it whatever other boards the player is on.
    ListAwards: lambda store, request, reach: store.read(list_awards, request, TRUSTED, reach),
    ClaimAward: lambda store, request, reach: claim_award(store, request, TRUSTED, reach),
}
"""They take the place of the usual handlers."""
