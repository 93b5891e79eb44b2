"""Joining, leaving, disqualifying and listing."""

import numpy as np
from msgspec import UNSET

from laurels.api.errors import Error
from laurels.api.members import ListMembers, Member, Members, RemoveMember, SetMember
from laurels.rules.records import NONE
from laurels.rules.times import moment
from laurels.store import Board, LeagueView, Reader, Store, Transaction, events


def set_member(store: Store, request: SetMember, viewer: int) -> Member:
    id = str(request.player)
    with store.transaction() as transaction:
        board = transaction.board(request.board)
        if request.disqualified is UNSET:
            player = transaction.make_players(board.game, [id]).item()
            joined: int | None = _join(transaction, board, player)
            is_disqualified = player in board.roster.disqualified
        else:  # It makes no player, since the id may be mistyped, or have been erased.
            player, is_disqualified = transaction.players.known(board.game, id), request.disqualified
            joined = board.roster.members.get(player)
            if is_disqualified != (player in board.roster.disqualified):
                time = transaction.roster_time(board)
                transaction.note_ban(player, board)
                transaction.add(events.Disqualified(board.number, player, time, is_disqualified))
        if request.division is not UNSET:
            transaction.set_division(board, player, request.division)
    member = _member(id, joined, is_disqualified)
    store.read(_add_divisions, board.number, [member], [player])
    return member


def _join(transaction: Transaction, board: Board, player: int) -> int:
    """Returns when the player joined. Joining again changes nothing."""
    members, most = board.roster.members, board.rules.max_members
    if player in members:
        return members[player]
    if most is not None and len(members) >= most:
        raise Error(
            "board_full",
            f"The board {board.name!r} has {len(members):,} members, and its `max_members` is {most:,}. "
            "Remove one, or raise the limit.",
        )
    transaction.add(events.MemberJoined(board.number, player, time := transaction.roster_time(board)))
    return time


def remove_member(store: Store, request: RemoveMember, viewer: int) -> None:
    """Removing a player who is not on the board is not an error, so that a retry succeeds."""
    with store.transaction() as transaction:
        board = transaction.board(request.board)
        players = transaction.find_players(board.game, [str(request.player)])
        if players.item() != NONE and transaction.on_boards(players, lambda each: each is board).item():
            transaction.add(events.MemberLeft(board.number, players.item(), transaction.roster_time(board)))


def list_members(reader: Reader, request: ListMembers, viewer: int) -> Members:
    board = reader.board(request.board)
    total, players = reader.members(board, request.offset, request.limit, disqualified=request.disqualified)
    roster, ids = board.roster, reader.players.ids(np.array(players, np.int64))
    listed = [
        _member(id, roster.members.get(player), player in roster.disqualified)
        for id, player in zip(ids, players, strict=True)
    ]
    _add_divisions(reader, board.number, listed, players)
    return Members(board.name, total, listed)


def _add_divisions(reader: Reader, number: int, members: list[Member], players: list[int]) -> None:
    if (board := reader.board_numbered(number)) and (rules := board.rules.league):
        places = LeagueView(reader, board).next_divisions(rules, np.array(players, np.int64))
        for member, place in zip(members, places.tolist(), strict=True):
            member.division = rules.divisions[place]


def _member(id: str, joined: int | None, is_disqualified: bool) -> Member:
    return Member(id, None if joined is None else moment(joined), is_disqualified)
