"""The calls on a whole database: its boards, players and keys."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any, Generic, Self, TypedDict, TypeVar, Unpack

from laurels.api.audit import AuditTrail, GetAudit
from laurels.api.awards import Awards, ClaimAward, Claimed, ListAwards
from laurels.api.boards import Boards, DeleteBoard, ListBoards, Rebuild, Rebuilt, SetBoard
from laurels.api.keys import CreateKey, GetOwnKey, Keys, ListKeys, NewKey, OwnKey, RevokeKey, Role
from laurels.api.players import (
    ChangeFriends,
    Device,
    ErasePlayer,
    FriendList,
    GetFriends,
    GetPlayer,
    ListPlayers,
    MakeToken,
    Player,
    Players,
    SetFriends,
    SetPlayer,
    Token,
    Visibility,
)
from laurels.api.reports import SubmittedTogether
from laurels.api.screens import ListStandings, PlayerStandings
from laurels.api.transfer import FriendsImported, ImportFriends, Progress
from laurels.api.upkeep import (
    AcceptClock,
    Backup,
    ClockStatus,
    Compact,
    Compacted,
    GetClock,
    ResetClock,
    Verified,
    Verify,
)
from laurels.client.backups import save_backup
from laurels.client.batches import submit_together
from laurels.client.board import Board, BoardCalls
from laurels.client.calls import call
from laurels.client.digests import DigestCalls
from laurels.client.frames import id_list
from laurels.client.inputs import AnyId, id_text, reason_text, request_from
from laurels.client.transfer import File, upload
from laurels.client.transport import Transport

AnyBoard = TypeVar("AnyBoard", bound=BoardCalls)


class PlayerChanges(TypedDict, total=False):
    name: str | None
    attrs: Mapping[str, str | None]
    timezone: str | None
    language: str | None
    notify: bool
    devices: Sequence[Device | Mapping[str, str]]
    banned: bool
    visibility: Visibility
    since: datetime | date | str
    must_exist: bool
    reason: str | None


class DatabaseCalls(DigestCalls, Generic[AnyBoard]):
    """The methods of a database.

    Each result is the HTTP reply, as a typed object. Refusals are raised as `laurels.Error`.
    """

    _board_type: type[AnyBoard]

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def board(self, name: str) -> AnyBoard:
        """A handle on a board. Nothing is read until it is used."""
        return self._board_type(self._transport, name)

    @call
    def set_board(self, /, name: str, *, rewrite: bool = False, **rules: Any) -> AnyBoard:
        """Make a board or change the rules given. `rewrite` allows one that could alter a past ranking."""
        board = self.board(name)
        self._transport.call(request_from(SetBoard, board=board.name, rewrite=rewrite, **rules))
        return board

    @call
    def boards(
        self, *, game: str | None = None, limit: int | None = None, after: str | None = None
    ) -> Boards:
        """The rules of every board, or of one game's boards, in order of name.

        To page through them, give `limit`, and pass each reply's `next` as `after`.
        """
        return self._transport.call(request_from(ListBoards, game=game, limit=limit, after=after))

    @call
    def delete_board(self, name: str, *, reason: str | None = None) -> None:
        """Delete a board and its reports."""
        self._transport.call(DeleteBoard(id_text(name, "board"), reason=reason_text(reason)))

    @call
    def submit_together(self, reports: Iterable[Mapping[str, Any]]) -> SubmittedTogether:
        """Store up to 100 reports, all or none. Each is a dict with `board` and the fields of `submit`."""
        return submit_together(self._transport, reports)

    @call
    def set_player(
        self, player: AnyId, *, game: str | None = None, **changes: Unpack[PlayerChanges]
    ) -> Player:
        """Make a player or change the fields given. `attrs` merge by key, and None removes one."""
        return self._transport.call(request_from(SetPlayer, player=player, game=game, **changes))

    @call
    def player(self, player: AnyId, *, game: str | None = None) -> Player:
        """A player's name, attributes and settings."""
        return self._transport.call(request_from(GetPlayer, player=id_text(player, "player"), game=game))

    @call
    def players(
        self,
        q: AnyId | None = None,
        *,
        banned: bool = False,
        board: str | None = None,
        limit: int = 100,
        offset: int = 0,
        game: str | None = None,
    ) -> Players:
        """A game's players, ranked or not: all, or those that an id or name, `banned` or `board` picks."""
        fields = {"banned": banned, "board": board, "limit": limit, "offset": offset, "game": game}
        return self._transport.call(
            request_from(ListPlayers, q=None if q is None else id_text(q, "q"), **fields)
        )

    @call
    def standings(
        self,
        player: AnyId,
        *,
        prefix: str = "",
        window: str | None = None,
        limit: int = 1000,
        after: str | None = None,
        game: str | None = None,
    ) -> PlayerStandings:
        """A player's current standing on every board, or on those whose names start with `prefix`.

        If `limit` leaves some out, pass the reply's `next` as `after`.
        """
        fields = {"prefix": prefix, "window": window, "limit": limit, "after": after, "game": game}
        return self._transport.call(request_from(ListStandings, player=id_text(player, "player"), **fields))

    @call
    def erase_player(self, player: AnyId, *, game: str | None = None, reason: str | None = None) -> None:
        """Remove a player from storage, boards and friend lists. Finished periods keep an anonymous entry."""
        self._transport.call(
            request_from(ErasePlayer, player=id_text(player, "player"), game=game, reason=reason)
        )

    @call
    def set_friends(self, player: AnyId, friends: Iterable[AnyId], *, game: str | None = None) -> FriendList:
        """Replace a player's friend list. It is one-way: the friends' own lists do not change."""
        return self._transport.call(
            request_from(SetFriends, player=player, friends=id_list(friends), game=game)
        )

    @call
    def change_friends(
        self,
        player: AnyId,
        *,
        add: Iterable[AnyId] = (),
        remove: Iterable[AnyId] = (),
        game: str | None = None,
    ) -> FriendList:
        """Add to a friend list, then remove from it."""
        return self._transport.call(
            request_from(ChangeFriends, player=player, add=id_list(add), remove=id_list(remove), game=game)
        )

    @call
    def friends(self, player: AnyId, *, game: str | None = None) -> FriendList:
        """A player's friend list."""
        return self._transport.call(request_from(GetFriends, player=id_text(player, "player"), game=game))

    @call
    def import_friends(
        self, /, file: File, *, progress: Progress | None = None, **options: Any
    ) -> FriendsImported:
        """Add a file's pairs of ids to the friend lists, both ways.

        `options` are those of `laurels import-friends`, such as `one_way=True` or `game="chess"`.
        """
        return upload(self._transport, request_from(ImportFriends, **options), file, progress)

    @call
    def awards(self, player: AnyId, *, game: str | None = None) -> Awards:
        """A player's unclaimed awards, oldest first."""
        return self._transport.call(request_from(ListAwards, player=id_text(player, "player"), game=game))

    @call
    def claim_award(self, player: AnyId, id: str, claim: AnyId, *, game: str | None = None) -> Claimed:
        """Claim an award under an id of your own. Repeating it is a duplicate, and another is a conflict."""
        player, id = id_text(player, "player"), id_text(id, "id")
        return self._transport.call(request_from(ClaimAward, player=player, id=id, claim=claim, game=game))

    @call
    def make_token(self, player: AnyId, *, game: str | None = None) -> Token:
        """A read-only token for a game client. It lasts an hour, or until this key is revoked."""
        return self._transport.call(request_from(MakeToken, player=id_text(player, "player"), game=game))

    @call
    def create_key(
        self,
        role: Role,
        *,
        boards: Sequence[str] | None = None,
        name: str | None = None,
        game: str | None = None,
        request_id: AnyId | None = None,
        reason: str | None = None,
    ) -> NewKey:
        """Make a key for the server, a game or some boards. The result holds the only copy of its secret.

        A repeated `request_id` makes no second key. It returns the first, without its secret.
        """
        fields = {"boards": boards, "name": name, "game": game, "request_id": request_id, "reason": reason}
        return self._transport.call(request_from(CreateKey, role=role, **fields))

    @call
    def own_key(self) -> OwnKey:
        """The role and reach of the key in use."""
        return self._transport.call(GetOwnKey())

    @call
    def keys(self, *, game: str | None = None) -> Keys:
        """All the keys, or one game's, without their secrets."""
        return self._transport.call(request_from(ListKeys, game=game))

    @call
    def revoke_key(self, id: str, *, reason: str | None = None) -> None:
        """Revoke a key, and the player tokens made with it."""
        self._transport.call(RevokeKey(id_text(id, "id"), reason=reason_text(reason)))

    @call
    def audit(
        self,
        *,
        board: str | None = None,
        player: AnyId | None = None,
        game: str | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> AuditTrail:
        """Every admin change, newest first; or only those to one board, player or game."""
        return self._transport.call(
            request_from(GetAudit, board=board, player=player, game=game, limit=limit, offset=offset)
        )

    @call
    def rebuild(self, *, reason: str | None = None) -> Rebuilt:
        """Rebuild the index from the ledger. Requests are served meanwhile."""
        return self._transport.call(Rebuild(reason=reason_text(reason)))

    @call
    def compact(self, *, reason: str | None = None) -> Compacted:
        """Remove the reports that are past their boards' `retain_days` now, rather than in the background."""
        return self._transport.call(Compact(reason=reason_text(reason)))

    @call
    def clock(self) -> ClockStatus:
        """The time in use, and how the system clock differs from it."""
        return self._transport.call(GetClock())

    @call
    def accept_clock(self, *, reason: str | None = None) -> ClockStatus:
        """Believe a system clock that has leapt forward, without waiting an hour."""
        return self._transport.call(AcceptClock(reason=reason_text(reason)))

    @call
    def reset_clock(self, *, reason: str | None = None) -> ClockStatus:
        """Put time back to the system clock, with the reports that were stamped later, and reopen periods."""
        return self._transport.call(ResetClock(reason=reason_text(reason)))

    @call
    def verify(self) -> Verified:
        """Check the ledger's checksums, and compare the index with a rebuilt one. Raises on damage."""
        return self._transport.call(Verify())

    @call
    def backup(self, file: File) -> None:
        """Write the whole ledger as of one instant, for `laurels.restore`. Reads and writes go on."""
        save_backup(self._transport.call(Backup()), file)

    @call
    def close(self) -> None:
        """Release the data folder or the connections. It is safe to call twice."""
        self._transport.close()


class Database(DatabaseCalls[Board]):
    """What `laurels.open` and `laurels.connect` return. Safe to share between threads."""

    _board_type = Board

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
