"""Friend lists and friend boards. A board is computed on read, so a report needs no fan-out."""

import numpy as np
from numpy.typing import NDArray

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.players import ChangeFriends, FriendList, GetFriends, SetFriends
from laurels.api.standings import Friends, FriendsPage
from laurels.features.imports.events import Unfriended
from laurels.features.imports.jobs import ImportJobs
from laurels.features.standings.entries import entries_of
from laurels.features.standings.entry_json import Listing
from laurels.features.standings.views import view_of, visible_player
from laurels.rules.player_flags import ERASED
from laurels.rules.records import NONE, Numbers
from laurels.store import Item, MustWait, Reader, Store, Transaction

_STORED = np.dtype("<i4")


def friend_lists(reader: Reader, players: list[int]) -> list[NDArray[np.int32]]:
    """Each player's friends as player numbers, in the order added.

    A list has no duplicates. It may include its owner, and players who have been erased.
    """
    stored = reader.items(Item.FRIENDS, players)
    return [np.frombuffer(stored.get(player, b""), _STORED) for player in players]


def friend_board(reader: Reader, request: Friends, viewer: int, listing: Listing = entries_of) -> FriendsPage:
    me = visible_player(reader, request.board, str(request.player), viewer)
    friends = friend_lists(reader, [me])[0] if me != NONE else np.zeros(0, _STORED)
    with view_of(reader, request, viewer, me) as view:
        dense = view.ranking.fold.dense  # Then a rank depends on every tie above it.
        wanted = len(friends) + 1 if dense else request.offset + request.limit
        rows, total, mine, ahead = view.scope.among(me, friends, wanted)
    # Those who share a rank on the whole board share one here too.
    in_order = np.unique(rows["rank"]) if dense else rows["rank"]
    ranks = in_order.searchsorted(rows["rank"]) + 1
    if dense and len(mine):
        ahead = in_order.searchsorted(mine["rank"]).item()
    page = slice(request.offset, request.offset + request.limit)
    own = entries_of(view, mine, np.array([ahead + 1]))[0] if len(mine) else None
    return FriendsPage(*view.heading(total), listing(view, rows[page], ranks[page]), own, frozen=view.frozen)


def get_friends(reader: Reader, request: GetFriends, viewer: int) -> FriendList:
    id = str(request.player)
    friends = friend_lists(reader, [reader.players.known(request.chosen_game, id)])[0].astype(np.int64)
    if friends.max(initial=NONE) >= reader.players.count:  # The commit that created them is not applied yet.
        raise MustWait
    return _listed(reader, id, friends)


def erase_list(transaction: Transaction, player: int, id: str) -> None:
    transaction.put_item(Item.FRIENDS, player, None)


def set_friends(store: Store, request: SetFriends, viewer: int) -> FriendList:
    ids = list(map(str, [request.player, *request.friends]))
    with store.transaction() as transaction:
        players = transaction.make_players(request.chosen_game, ids)
        friends = _write(transaction, players.item(0), players[1:], ids[0])
        _note_removed(transaction, players.item(0), friends)
    return _listed(transaction, ids[0], friends)


def change_friends(store: Store, request: ChangeFriends, viewer: int) -> FriendList:
    ids = list(map(str, [request.player, *request.add]))
    with store.transaction() as transaction:
        players = transaction.make_players(request.chosen_game, ids)
        friends = np.concatenate([friend_lists(transaction, [players.item(0)])[0], players[1:]])
        removed = transaction.find_players(request.chosen_game, list(map(str, request.remove)))
        friends = _write(transaction, players.item(0), friends[~np.isin(friends, removed)], ids[0])
        _note_removed(transaction, players.item(0), friends)
    return _listed(transaction, ids[0], friends)


def add_friends(transaction: Transaction, game: str, lists: dict[str, list[str]]) -> None:
    owners = transaction.make_players(game, list(lists)).tolist()
    added = transaction.make_players(game, [friend for friends in lists.values() for friend in friends])
    start = 0
    for id, owner, stored in zip(lists, owners, friend_lists(transaction, owners), strict=True):
        _write(
            transaction, owner, np.append(stored, added[start : start + len(lists[id])]).astype(np.int64), id
        )
        start += len(lists[id])


def _note_removed(transaction: Transaction, player: int, friends: Numbers) -> None:
    if any(job.begun.board is None for job in transaction.projection(ImportJobs).imports.values()):
        removed = np.setdiff1d(friend_lists(transaction, [player])[0], friends)
        if len(removed):
            transaction.add(Unfriended(player, removed.tolist()))


def _write(transaction: Transaction, player: int, friends: Numbers, id: str) -> Numbers:
    friends = np.array(list(dict.fromkeys(friends.tolist())), np.int64)
    if len(friends) > limits.FRIENDS:
        erased = np.flatnonzero(transaction.players.all_flags & ERASED)
        if len(friends := friends[~np.isin(friends, erased)]) > limits.FRIENDS:
            raise Error(
                "too_large", f"{id!r} would have {len(friends):,} friends. The limit is {limits.FRIENDS:,}."
            )
    transaction.put_item(Item.FRIENDS, player, friends.astype(_STORED).tobytes() or None)
    return friends


def _listed(reader: Reader, id: str, friends: Numbers) -> FriendList:
    players = reader.players
    return FriendList(id, players.ids(friends[players.all_flags[friends] & ERASED == 0]))
