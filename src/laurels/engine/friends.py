"""Friend lists, and the boards made from them when asked; so a report is one write, whoever sees it."""

import numpy as np
from numpy.typing import NDArray

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.players import ChangeFriends, FriendList, GetFriends, SetFriends
from laurels.api.standings import Friends, FriendsPage
from laurels.engine.core import Core
from laurels.engine.draft import Draft
from laurels.engine.entries import entries_of
from laurels.engine.profiles import known_player
from laurels.engine.state import State
from laurels.engine.views import view_of, visible_player
from laurels.index.players import ERASED
from laurels.ledger import events
from laurels.ledger.interface import Item
from laurels.rules.records import NONE, Numbers

_STORED = np.dtype("<i4")


def friend_lists(state: State, players: list[int]) -> list[NDArray[np.int32]]:
    """Player numbers, each once, in the order added. A list may hold its owner, and people since erased."""
    stored = state.ledger.items(Item.FRIENDS, players)
    return [np.frombuffer(stored.get(player, b""), _STORED) for player in players]


def friend_board(core: Core, request: Friends, viewer: int) -> FriendsPage:
    state = core.state
    me = visible_player(state, str(request.player), viewer)
    friends = friend_lists(state, [me])[0] if me != NONE else np.zeros(0, _STORED)
    with state.lock:
        view = view_of(core, state, request, viewer, me)
        rows, total, mine, ahead = view.scope.among(me, friends, request.offset + request.limit)
    # Those who share a rank on the whole board share one here too.
    ranks = rows["rank"].searchsorted(rows["rank"]) + 1
    page = slice(request.offset, request.offset + request.limit)
    entries = entries_of(view, rows[page], ranks[page])
    own = None
    if len(mine):
        shown = (rows["player"][page] == me).nonzero()[0]
        own = entries[shown[0]] if len(shown) else entries_of(view, mine, np.array([ahead + 1]))[0]
    return FriendsPage(*view.heading(total), entries, own)


def get_friends(core: Core, request: GetFriends, viewer: int) -> FriendList:
    id = str(request.player)
    friends = friend_lists(core.state, [known_player(core.state, id)])[0].astype(np.int64)
    core.reach_head()  # The list may name players from a commit that is still being applied.
    return _listed(core.state, id, friends)


def set_friends(core: Core, request: SetFriends, viewer: int) -> FriendList:
    ids = list(map(str, [request.player, *request.friends]))
    with core.writing() as draft:
        players = draft.make_players(ids)
        friends = _write(draft, players.item(0), players[1:], ids[0])
        _note_removed(draft, players.item(0), friends)
    return _listed(draft.state, ids[0], friends)


def change_friends(core: Core, request: ChangeFriends, viewer: int) -> FriendList:
    ids = list(map(str, [request.player, *request.add]))
    with core.writing() as draft:
        players = draft.make_players(ids)
        friends = np.concatenate([friend_lists(draft.state, [players.item(0)])[0], players[1:]])
        removed = draft.find_players(list(map(str, request.remove)))
        friends = _write(draft, players.item(0), friends[~np.isin(friends, removed)], ids[0])
        _note_removed(draft, players.item(0), friends)
    return _listed(draft.state, ids[0], friends)


def add_friends(draft: Draft, lists: dict[str, list[str]]) -> None:
    owners = draft.make_players(list(lists)).tolist()
    added = draft.make_players([friend for friends in lists.values() for friend in friends])
    start = 0
    for id, owner, stored in zip(lists, owners, friend_lists(draft.state, owners), strict=True):
        _write(draft, owner, np.concatenate([stored, added[start : start + len(lists[id])]]), id)
        start += len(lists[id])


def _note_removed(draft: Draft, player: int, friends: Numbers) -> None:
    if any(job.begun.board is None for job in draft.state.facts.imports.values()):
        removed = np.setdiff1d(friend_lists(draft.state, [player])[0], friends)
        if len(removed):
            draft.add(events.Unfriended(player, removed.tolist()))


def _write(draft: Draft, player: int, friends: Numbers, id: str) -> Numbers:
    friends = np.array(list(dict.fromkeys(friends.tolist())), np.int64)
    if len(friends) > limits.FRIENDS:
        table = draft.state.players.table
        erased = np.flatnonzero(table.ids.flags[: table.count] & ERASED)
        if len(friends := friends[~np.isin(friends, erased)]) > limits.FRIENDS:
            raise Error(
                "too_large", f"{id!r} would have {len(friends):,} friends. The limit is {limits.FRIENDS:,}."
            )
    draft.changes.items[Item.FRIENDS, player] = friends.astype(_STORED).tobytes() or None
    return friends


def _listed(state: State, id: str, friends: Numbers) -> FriendList:
    table = state.players.table
    return FriendList(id, table.texts(friends[table.ids.flags[friends] & ERASED == 0]))
