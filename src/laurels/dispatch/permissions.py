"""What each kind of caller may do."""

from dataclasses import dataclass
from typing import Literal

from msgspec import UNSET

from laurels.api.errors import Error
from laurels.api.operations import Access
from laurels.api.players import SetPlayer
from laurels.api.reports import Refusal, Submit, SubmitBatch
from laurels.dispatch.service import Service
from laurels.features.scores.submit import Submission
from laurels.rules.viewers import STRANGER, TRUSTED

CallerRole = Literal["keyless", "token", "read", "write", "admin"]

_GRANTS: dict[CallerRole, frozenset[Access]] = {
    "keyless": frozenset(),
    "token": frozenset({"public", "own"}),
    "read": frozenset({"public", "own", "read"}),
    "write": frozenset({"public", "own", "read", "write"}),
    "admin": frozenset({"public", "own", "read", "write", "admin"}),
}


@dataclass(frozen=True, slots=True)
class Caller:
    role: CallerRole
    key_id: str = ""  # the key's id; for a token, that of the key that issued it
    boards: frozenset[str] | None = None  # None allows every board
    viewer: int = TRUSTED  # for a token, its player's number
    expires: float = 0  # for a token, in seconds since 1970

    @property
    def has_key(self) -> bool:
        return self.viewer == TRUSTED

    @property
    def rules_everything(self) -> bool:
        return self.role == "admin" and self.boards is None


KEYLESS = Caller("keyless", boards=frozenset(), viewer=STRANGER)


def admitted(service: Service, caller: Caller, access: Access, path: dict[str, str]) -> Caller:
    """Authorizes a request, and returns the caller to run it as. Raises `unauthorized` or `forbidden`.

    A refusal never reveals whether a board or a player exists.
    """
    board = path.get("board")
    if caller.boards is not None:
        if board is not None and board not in caller.boards:
            # A key for other boards can still read a public board, as a keyless caller can.
            if access == "public" and (rules := service.rules_of(board)) and rules.public:
                return KEYLESS
            raise _refusal(caller, f"does not reach the board {board!r:.80}. Use one that does.")
        if board is None and access == "admin":
            raise _refusal(caller, "is limited to some boards. Use an admin key for all boards.")
    if access not in _GRANTS[caller.role]:
        raise _refusal(caller, f"cannot use this route. Use a key with the role `{access}`.")
    if access == "own" and caller.role == "token" and service.player_number(path["player"]) != caller.viewer:
        raise _refusal(caller, "is another player's. Ask for the player that it was made for.")
    return caller


def _refusal(caller: Caller, reason: str) -> Error:
    if caller is KEYLESS:
        return Error(
            "unauthorized",
            "Only the standings of a public board can be read without a key. "
            "Send `Authorization: Bearer KEY`.",
        )
    return Error("forbidden", f"This {'token' if caller.role == 'token' else 'key'} {reason}")


def checked_submission(service: Service, request: Submit | SubmitBatch, caller: Caller) -> Submission:
    """Checks permissions for each report. A single report raises; in a batch, only that item is refused."""
    rules = service.rules_of(request.board)
    needs_id, may_backfill = rules is not None and rules.keep == "sum", caller.role == "admin"

    def refusal(id: object, backfill: object) -> Error | None:
        if backfill and not may_backfill:
            return Error("forbidden", "Only an admin key may send `backfill`. Leave it out, or use one.")
        if id is None and needs_id:
            return Error(
                "id_required",
                "This board adds scores up, so a retry without an `id` would count twice. "
                "Give each report an id, such as its match's.",
            )
        return None

    submission = Submission(request)
    if isinstance(request, Submit):
        if error := refusal(request.id, request.backfill):
            raise error
    elif needs_id or not may_backfill:
        for index, item in enumerate(request.scores):
            if type(item) is dict and (error := refusal(item.get("id"), item.get("backfill"))):
                submission.refused.append(Refusal(index, error.code, error.detail))
    return submission


def check_player_change(request: SetPlayer, caller: Caller) -> None:
    if request.banned is not UNSET and not caller.rules_everything:
        raise Error("forbidden", "Only an admin key for all boards may send `banned`. Leave it out.")
