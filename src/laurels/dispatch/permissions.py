"""What each kind of caller may do."""

from dataclasses import dataclass
from typing import Any, Literal

from msgspec import UNSET
from msgspec.structs import replace

from laurels.api.boards import ListBoards, SetBoard
from laurels.api.errors import Error
from laurels.api.games import DEFAULT_GAME
from laurels.api.keys import GetOwnKey
from laurels.api.members import SetMember
from laurels.api.operations import Access, InGame, Request
from laurels.api.players import MakeToken, SetPlayer
from laurels.api.reports import Refusal, SubmitBatch, SubmitTogether
from laurels.api.screens import ListStandings
from laurels.api.transfer import Import
from laurels.dispatch.service import Service
from laurels.features.keys import limited
from laurels.features.keys.reach import Reach
from laurels.features.scores.calls import error_of
from laurels.features.scores.submissions import AnySubmit, Submission
from laurels.rules.viewers import STRANGER, TRUSTED

CallerRole = Literal["keyless", "token", "read", "write", "admin"]

_GRANTS: dict[CallerRole, frozenset[Access]] = {
    "keyless": frozenset(),
    "token": frozenset({"public", "own"}),
    "read": frozenset({"public", "own", "read"}),
    "write": frozenset({"public", "own", "read", "write"}),
    "admin": frozenset({"public", "own", "read", "write", "admin"}),
}

# Besides the requests whose path names a board.
_OPEN_TO_LIMITED_KEYS = {ListBoards, ListStandings, MakeToken, *limited.HANDLERS}


@dataclass(frozen=True, slots=True)
class Caller:
    role: CallerRole
    key_id: str = ""  # the key's id; for a token, that of the key that issued it
    boards: Reach | None = None  # None allows every board
    viewer: int = TRUSTED  # for a token, its player's number
    expires: float = 0  # for a token, in seconds since 1970
    game: str | None = None  # None reaches every game; a token has its player's

    @property
    def has_key(self) -> bool:
        return self.viewer == TRUSTED

    @property
    def rules_all_boards(self) -> bool:
        """Whether the caller is an admin of every board, or of every board in its game if it has one."""
        return self.role == "admin" and self.boards is None


KEYLESS = Caller("keyless", boards=Reach([]), viewer=STRANGER)


def admitted(service: Service, caller: Caller, access: Access, path: dict[str, str]) -> Caller:
    """Authorizes a request, and returns the caller to run it as. Raises `unauthorized` or `forbidden`.

    A refusal never reveals whether a board or a player exists.
    """
    board, reader = path.get("board"), service.store.reader
    if access == "own or public":
        found = reader.find_board(path["board"], caller.game)
        access = "public" if found and found.rules.public else "own"
    if caller.boards is not None:
        if board is not None and board not in caller.boards:
            # A key for other boards can still read a public board, as a keyless caller can.
            if access == "public" and (other := reader.find_board(board, caller.game)) and other.rules.public:
                return KEYLESS
            raise _refusal(caller, f"does not reach the board {board!r:.80}. Use one that does.")
        if board is None and access == "admin":
            raise _refusal(caller, "is limited to some boards. Use an admin key for all boards.")
    if access not in _GRANTS[caller.role]:
        raise _refusal(caller, f"cannot use this route. Use a key with the role `{access}`.")
    if caller.game is None:
        return caller
    if (
        access == "own"
        and not caller.has_key
        and reader.players.find(caller.game, path["player"]) != caller.viewer
    ):
        raise _refusal(caller, "is another player's. Ask for the player that it was made for.")
    if board is not None and access != "admin":  # An admin may be making it, so that is left to `confined`.
        reader.board_in(caller.game, board)
    return caller


def confined(service: Service, caller: Caller, request: Request[Any]) -> Request[Any]:
    """The request of an admitted caller, kept to the caller's game. Answer the one that it returns.

    It refuses whatever names neither a board nor a game, so a new operation is closed until it says which.
    """
    if caller.game is None and (caller.boards is None or caller is KEYLESS):
        return request
    if isinstance(request, GetOwnKey | SubmitTogether):  # `checked_submission` checks the latter's boards.
        return request
    if isinstance(request, InGame):
        if caller.boards is not None and type(request) not in _OPEN_TO_LIMITED_KEYS:
            raise _refusal(caller, "is limited to some boards. Use one for the whole game.")
        if caller.game is None and isinstance(request, ListBoards):
            return request
        return replace(request, game=_game_for(service, caller, request.game))
    if (name := getattr(request, "board", None)) is None:
        check_server_wide(caller)
    elif isinstance(request, SetBoard) and not request.must_exist:
        return replace(request, game=_board_game(service, caller, name, request.sent().get("game")))
    elif isinstance(request, Import):
        game = _board_game(service, caller, name, request.rules.get("game"))
        return replace(request, rules=request.rules | {"game": game})
    elif caller.game is not None:
        service.store.reader.board_in(caller.game, name)
    return request


def check_server_wide(caller: Caller) -> None:
    if caller.game is not None or caller.boards is not None:
        raise _refusal(caller, "is limited to a game or to some boards. Use one for the whole server.")


def _board_game(service: Service, caller: Caller, name: str, asked: str | None) -> str:
    """The game of a board that the request might create.

    If the board already exists in another game, the request is refused later.
    """
    board = service.store.reader.find_board(name, caller.game)
    return _game_for(service, caller, asked or (board.game if board else None))


def _game_for(service: Service, caller: Caller, asked: str | None) -> str:
    """A limited key that has no game may choose among those of its boards."""
    game = asked or caller.game or DEFAULT_GAME
    if not (game == caller.game if caller.game else _has_board_in(service, caller, game)):
        raise _refusal(caller, f"does not reach the game {game!r:.80}. Choose its own, or use another.")
    return game


def _has_board_in(service: Service, caller: Caller, game: str) -> bool:
    """A limited key whose boards have yet to be made is in the default game."""
    has_any = False
    for board in service.store.reader.boards():
        if caller.boards is not None and board.name in caller.boards:
            if board.game == game:
                return True
            has_any = True
    return game == DEFAULT_GAME and not has_any


def _refusal(caller: Caller, reason: str) -> Error:
    if caller is KEYLESS:
        return Error(
            "unauthorized",
            "This needs a key. Send `Authorization: Bearer KEY`. "
            "Without one, a caller can only read a public board's standings, and no friend board.",
        )
    return Error("forbidden", f"This {'token' if caller.role == 'token' else 'key'} {reason}")


def checked_submission(service: Service, request: AnySubmit, caller: Caller) -> Submission:
    """Checks permissions for each report. In a batch, only that item is refused. Otherwise it raises."""
    submission = Submission(request, key_id=caller.key_id, reach=caller.boards)
    may_backfill = caller.role == "admin"
    if type(request) is SubmitTogether:  # Its path names no board, so none has been checked.
        for report in request.scores:
            admitted(service, caller, "write", {"board": report.board})
    for index, report in enumerate(submission.sent):
        if report.backfill and not may_backfill:
            raise error_of(submission, index, _no_backfill())
        if report.id is None and _needs_id(service, report.board):
            raise error_of(submission, index, _no_id())
    if type(request) is SubmitBatch and ((needs_id := _needs_id(service, request.board)) or not may_backfill):
        for index, item in enumerate(request.scores):
            if type(item) is not dict:
                continue
            if item.get("backfill") and not may_backfill:
                error = _no_backfill()
            elif needs_id and item.get("id") is None:
                error = _no_id()
            else:
                continue
            submission.refused.append(Refusal(index, error.code, error.detail))
    return submission


def _needs_id(service: Service, board: str) -> bool:
    return (rules := service.rules_of(board)) is not None and rules.keep == "sum"


def _no_backfill() -> Error:
    return Error("forbidden", "Only an admin key may send `backfill`. Leave it out, or use one.")


def _no_id() -> Error:
    return Error(
        "id_required",
        "This board adds scores up, so a retry without an `id` would count twice. "
        "Give each report an id, such as its match's.",
    )


def check_member_change(request: SetMember, caller: Caller) -> None:
    if caller.role != "admin" and (fields := request.admin_fields):
        raise Error("forbidden", f"Only an admin key may send `{fields[0]}`. Leave it out, or use one.")


def check_player_change(request: SetPlayer, caller: Caller) -> None:
    for field in ("banned", "since"):
        if getattr(request, field) is not UNSET and not caller.rules_all_boards:
            raise Error("forbidden", f"Only an admin key for all boards may send `{field}`. Leave it out.")
