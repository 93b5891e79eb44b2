"""Replacing a board with the staged one that an import has filled.

The old board stays in use during the import. The reports, verdicts, departures and rule changes that it
received meanwhile are copied to the new board first. Each step can safely be repeated after a crash.
"""

from collections.abc import Callable

import msgspec
import numpy as np

from laurels.api.boards import Rules
from laurels.features.imports.events import ImportAccepted
from laurels.features.imports.scores import rescored
from laurels.rules.changes import changed_rules
from laurels.rules.records import HAS_META, HELD, ROW_BITS, VOID
from laurels.store import Board, Item, LogEntry, Store, Texts, Transaction, events, no_texts, unpack


def publish(store: Store, accepted: ImportAccepted, still_running: Callable[[], object]) -> None:
    """Puts the staged board in use. `still_running` raises if the import has been cancelled."""
    copied = accepted.job
    while True:
        with store.transaction() as transaction:
            new = transaction.board_numbered(accepted.board)
            if new and new.number not in transaction.staged_boards():
                return
            still_running()
            assert new
            old = transaction.find_board(new.name)
            rules = _rules_to_publish(accepted, old) if old else new.rules
            if rules == new.rules:
                if old:
                    # A departure takes the reports before it, so the two are copied in order.
                    departure = _next_departure(old, new, accepted.job)
                    through = departure[0] if departure else transaction.position
                    pages = transaction.entries(copied, through, old.number)
                    verdicts_done = _copy_verdicts(transaction, old, new, accepted.job, copied)
                    if page := next(pages, None):
                        _copy_reports(transaction, old, new, page)
                        copied = page[-1].position
                    if next(pages, None):
                        continue
                    if departure:
                        transaction.add(departure[1])
                    if departure or not verdicts_done:
                        continue
                transaction.publish_board(new)
                return
        store.change_rules(new, rules, rewrites_tiers=True)  # None of its periods has been shown yet.


def _next_departure(old: Board, new: Board, since: int) -> tuple[int, events.MemberLeft] | None:
    """The first one since the import began that has not been copied, with its position."""
    pending = []
    for player in old.roster.refolded_after(since):
        later = [each for each in old.roster.departures.get(player, ()) if each.position > since]
        for each in later[len(new.roster.departures.get(player, ())) :]:
            pending.append((each.position, events.MemberLeft(new.number, player, each.time)))
    return min(pending, key=lambda each: each[0], default=None)


def _rules_to_publish(accepted: ImportAccepted, old: Board) -> Rules:
    later = {name: getattr(old.rules, name) for name in changed_rules(accepted.replaced_rules, old.rules)}
    if "decimals" in later or any(
        span[1] > accepted.job for day in old.day_index.days.values() for span in day.spans
    ):
        later["decimals"] = max(old.rules.decimals, accepted.rules.decimals)  # So that no score is rounded.
    return msgspec.structs.replace(accepted.rules, **later)


def _copy_reports(transaction: Transaction, old: Board, new: Board, entries: list[LogEntry]) -> None:
    """Copies reports with their original times. Skips any whose player and id are already in the file."""
    history = transaction.history
    reports = unpack(entries, texts := no_texts())
    # Hashes are keyed by the board's number.
    reports["id_hash"] = hashes = history.id_hashes(new.number, texts.ids)
    reports["part"] = np.where(reports["part"], history.hashes(new.number, texts.parts), 0)
    wanted = np.array([bool(id) for id in texts.ids])  # An erased player's reports have no id.
    wanted[history.with_ids(new, reports["player"].copy(), texts.ids, hashes)[0]] = False
    for row in np.flatnonzero(wanted).tolist() if new.rules.weights else ():
        report = reports[row : row + 1]
        report["score"] = rescored(
            report["score"], report["decimals"].item(), [texts.metrics[row]], new.rules
        )
        report["decimals"] = new.rules.decimals
    reports, rows = reports[wanted], np.flatnonzero(wanted).tolist()
    metas = transaction.items(Item.META, reports["address"][reports["flags"] & HAS_META != 0].tolist())
    transaction.add_reports(
        new,
        reports,
        Texts(*([column[row] for row in rows] for column in vars(texts).values())),
        [metas.get(address, b"").decode() for address in reports["address"].tolist()],
    )


def _copy_verdicts(transaction: Transaction, old: Board, new: Board, since: int, copied: int) -> bool:
    """Copies voids and approvals. Returns False if one refers to a report that is not copied yet."""
    history = transaction.history
    positions = [each.position for each in old.corrections if each.position > since]
    addresses = [event.address for event in transaction.events_at(positions)]
    reviewed = history.at(old, np.array(addresses, np.int64), texts := no_texts())
    hashes = history.id_hashes(new.number, texts.ids)
    rows, twins = history.with_ids(new, reviewed["player"].copy(), texts.ids, hashes)
    for row, twin in zip(rows.tolist(), twins[["address", "player", "day", "flags"]].tolist(), strict=True):
        address, player, day, flags = twin
        verdict = old.verdicts.get(original := reviewed["address"].item(row))  # None: it is held again.
        is_void, is_held = bool(flags & VOID), bool(flags & HELD)
        if is_held and not is_void and original in old.voided_approvals:
            transaction.add(events.Reviewed(new.number, address, player, day, False))
        if is_void != bool(verdict) or (verdict is False and is_held):
            transaction.add(
                events.Reviewed(new.number, address, player, day, bool(verdict), verdict is None and is_held)
            )
    return all(address >> ROW_BITS <= copied for address in addresses)
