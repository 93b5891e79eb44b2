"""Storing and reading the trail's entries. They are items beside the log, so they take no memory.

Each entry takes the number below the last, so that reading in order gives the newest first.
"""

import re
from collections.abc import Iterator
from itertools import islice

import msgspec

from laurels.api.audit import AuditEntry, AuditTrail, GetAudit
from laurels.rules.records import NONE
from laurels.rules.slices import in_steps
from laurels.store import Item, Reader, Transaction

_FIRST_NUMBER = 1 << 48
_READ_AT_ONCE = 1000

_decode = msgspec.msgpack.Decoder(AuditEntry).decode


def add_entry(transaction: Transaction, entry: AuditEntry) -> None:
    newest = [number for kind, number in transaction.changes.items if kind == Item.AUDIT]
    number = min([_FIRST_NUMBER, *newest, *transaction.item_numbers(Item.AUDIT, 0, 1)]) - 1
    transaction.put_item(Item.AUDIT, number, msgspec.msgpack.encode(entry))
    if entry.player is not None:
        assert entry.game
        player = transaction.find_players(entry.game, [entry.player]).item()
        pending = transaction.changes.items.get((Item.AUDITED, player))
        earlier = msgspec.msgpack.decode(pending) if pending else _numbers_about(transaction, player)
        transaction.put_item(Item.AUDITED, player, msgspec.msgpack.encode([number, *earlier]))


def get_audit(reader: Reader, request: GetAudit, viewer: int) -> AuditTrail:
    if request.player is None:
        pages = _all_numbers(reader)
    else:
        board = reader.find_board(request.board) if request.board and not request.game else None
        player = reader.players.find(board.game if board else request.chosen_game, str(request.player))
        pages = in_steps(_numbers_about(reader, player), _READ_AT_ONCE)
    entries = (_decode(body) for page in pages for _, body in sorted(reader.items(Item.AUDIT, page).items()))
    wanted = (
        entry
        for entry in entries
        if request.board in (None, entry.board) and request.game in (None, entry.game)
    )
    return AuditTrail(list(islice(wanted, request.offset, request.offset + request.limit)))


def forget_player(transaction: Transaction, player: int, id: str) -> None:
    """Keeps the entries, without the player's id or their reports' ids."""
    for number, body in transaction.items(Item.AUDIT, _numbers_about(transaction, player)).items():
        transaction.put_item(Item.AUDIT, number, msgspec.msgpack.encode(without_player(_decode(body))))
    transaction.put_item(Item.AUDITED, player, None)


def without_player(entry: AuditEntry) -> AuditEntry:
    reason = entry.reason and re.sub(
        rf"(?<!\w){re.escape(entry.player or '')}(?!\w)", "[erased]", entry.reason
    )
    return msgspec.structs.replace(entry, player=None, report=None, reason=reason)


def _numbers_about(reader: Reader, player: int) -> list[int]:
    stored = reader.items(Item.AUDITED, [player]) if player != NONE else {}
    return msgspec.msgpack.decode(stored[player], type=list[int]) if stored else []


def _all_numbers(reader: Reader) -> Iterator[list[int]]:
    after = 0
    while page := reader.item_numbers(Item.AUDIT, after, _READ_AT_ONCE):
        yield page
        after = page[-1]
