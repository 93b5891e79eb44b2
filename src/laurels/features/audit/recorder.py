"""Adding an entry to the trail for each admin change."""

from collections.abc import Callable
from typing import Any, NamedTuple

from laurels.api import awards, boards, digests, keys, members, players, reports, transfer, upkeep
from laurels.api.audit import AuditEntry
from laurels.api.operations import InGame, Reply, Request
from laurels.features.audit.trail import add_entry, without_player
from laurels.features.awards.events import Settled
from laurels.features.imports.events import ImportAccepted
from laurels.features.keys.keyring import KeyAdded, KeyRevoked, Keyring
from laurels.rules.times import moment
from laurels.store import Store, Transaction, before_commit, events


class Action(NamedTuple):
    """The entry is written in the commit that logs `event`, so a request that changes nothing leaves none.

    A change that is not in the log, such as a digest's, has no `event`. Its entry is written just after it.
    """

    name: str
    event: type[events.Event] | tuple[type[events.Event], ...] | None = None


ACTIONS: dict[type, Action] = {
    boards.SetBoard: Action("set_board", events.RulesSet),
    boards.DeleteBoard: Action("delete_board", events.Dropped),
    boards.Rebuild: Action("rebuild"),
    reports.Void: Action("void", events.Reviewed),
    reports.Unvoid: Action("restore", events.Reviewed),
    reports.Approve: Action("approve", events.Reviewed),
    reports.Correct: Action("correct", events.Reviewed),
    awards.Settle: Action("settle", Settled),
    players.SetPlayer: Action("set_player", (events.PlayerSet, events.Attributed)),
    players.ErasePlayer: Action("erase_player", events.Erased),
    members.SetMember: Action("set_division", (events.Disqualified, events.DivisionSet)),
    transfer.Import: Action("import", ImportAccepted),
    transfer.ImportFriends: Action("import_friends", ImportAccepted),
    keys.CreateKey: Action("create_key", KeyAdded),
    keys.RevokeKey: Action("revoke_key", KeyRevoked),
    upkeep.AcceptClock: Action("accept_clock", events.ClockAccepted),
    upkeep.ResetClock: Action("reset_clock", events.ClockReset),
    upkeep.Compact: Action("compact"),
    digests.SetDigest: Action("set_digest"),
    digests.DeleteDigest: Action("delete_digest"),
    digests.StartRun: Action("run_digest"),
    digests.ReplayRun: Action("replay_digest"),
    digests.SetWebhook: Action("set_webhook"),
    digests.DeleteWebhook: Action("delete_webhook"),
    digests.ReplayWebhook: Action("replay_webhook"),
    digests.PauseDeliveries: Action("pause_deliveries"),
    digests.ResumeDeliveries: Action("resume_deliveries"),
}


def recorded(store: Store, request: Request[Reply], key: str | None, change: Callable[[], Reply]) -> Reply:
    """Runs `change`, which carries out a request that is in ACTIONS."""
    if (action := action_of(request)) is None:
        return change()
    if action.event is None:
        reply = change()
        with store.transaction() as transaction:
            add_entry(transaction, _entry(transaction, action.name, request, key))
        return reply

    def record(transaction: Transaction, kinds: Any = action.event) -> None:
        if any(isinstance(event, kinds) for event in transaction.added):
            add_entry(transaction, _entry(transaction, action.name, request, key))

    token = before_commit.set(record)
    try:
        return change()
    finally:
        before_commit.reset(token)


def action_of(request: Request[Any]) -> Action | None:
    action = ACTIONS[type(request)]
    if isinstance(request, players.SetPlayer):  # Only these of its fields need an admin.
        if isinstance(request.banned, bool):
            return action._replace(name="ban" if request.banned else "unban")
        return action if "since" in request.sent() else None
    if isinstance(request, members.SetMember):
        if isinstance(request.disqualified, bool):
            return action._replace(name="disqualify" if request.disqualified else "reinstate")
        return action if request.admin_fields else None
    return None if getattr(request, "dry_run", False) else action


def _game_of(transaction: Transaction, request: Any) -> str | None:
    """The game that a change belongs to. None for the whole server, or for a key that has no game."""
    if isinstance(request, keys.CreateKey):
        return request.game
    if isinstance(request, keys.RevokeKey):
        return transaction.projection(Keyring).keys[request.id].game
    if isinstance(request, InGame):
        return request.chosen_game
    if (name := getattr(request, "board", None)) is None:
        return None
    if board := transaction.find_board(name):
        return board.game
    return next(event.rules.game for event in transaction.added if isinstance(event, events.RulesSet))


def _entry(transaction: Transaction, action: str, request: Any, key: str | None) -> AuditEntry:
    fields = request.sent()
    entry = AuditEntry(moment(transaction.now), key, action, fields.get("board"), reason=request.reason)
    entry.game = _game_of(transaction, request)
    if isinstance(request, reports.Void | reports.Unvoid | reports.Approve | reports.Correct):
        entry.player, entry.report = str(request.player), str(request.id)
    elif isinstance(request, players.SetPlayer | players.ErasePlayer | members.SetMember):
        entry.player = str(request.player)
    elif isinstance(request, keys.CreateKey):
        entry.name = next(event.key.id for event in transaction.added if isinstance(event, KeyAdded))
    elif isinstance(request, awards.Settle):
        entry.name = next(event.period.name for event in transaction.added if isinstance(event, Settled))
    elif not isinstance(request, transfer.Upload):
        entry.name = fields.get("name") or fields.get("id")
    return without_player(entry) if isinstance(request, players.ErasePlayer) else entry
