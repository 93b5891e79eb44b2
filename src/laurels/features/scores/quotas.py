"""The limits that depend on more than a report: `max_per_hour`, 64-bit overflow of sums, and admission."""

from collections import defaultdict

import numpy as np

from laurels.api.errors import Error
from laurels.features.members.admission import Admission, has_conditions
from laurels.features.scores.batch import Batch
from laurels.rules.changes import adds_up
from laurels.rules.records import BACKFILL, NONE, Numbers, Records
from laurels.rules.times import HOUR, SECOND
from laurels.store import SAFE_SIZE, Board, Sums, Transaction, amounts_of, carried_sums


class Quotas:
    """Counts the reports that it accepts, so its limits also cover reports that are not yet stored."""

    def __init__(self, board: Board, *, checks_sums: bool = False, admits: bool = False) -> None:
        """`admits` applies `entry` and `max_attempts`, which an import ignores."""
        self._board, self._admits = board, admits and has_conditions(board)
        self._admission: Admission | None = None
        self._size = board.day_index.size
        self.checks_sums = checks_sums
        """Whether the board's scores are so large that each player's sums must be checked for overflow."""
        self._sums: dict[str, Sums] = defaultdict(Sums)
        self._recent: dict[str, list[int]] = defaultdict(list)
        self._now = 0

    def apply_to(self, transaction: Transaction, batch: Batch, reports: Records) -> bool:
        """Loads what `take` needs for this batch. Returns False if no limit can apply to it."""
        rules, self._now = self._board.rules, transaction.now
        if adds_up(rules):
            amounts = reports["score"] if batch.tiebreaks is None else amounts_of(reports)
            self._size += np.abs(amounts).sum(dtype=float)
            self.checks_sums |= self._size > SAFE_SIZE
        counts_hour = rules.max_per_hour is not None and not batch.backfill.all()
        if self.checks_sums or counts_hour:
            known = dict(zip(reports["player"].tolist(), batch.players, strict=True))
            known.pop(NONE, None)
            if self.checks_sums:
                self._read_sums(
                    transaction, {number: id for number, id in known.items() if id not in self._sums}
                )
            if counts_hour:
                self._read_recent(transaction, known, len(batch) - len(known))
        if self._admits:
            self._admission = Admission(transaction, self._board, reports)
        return self.checks_sums or counts_hour or self._admits

    def take(self, player: str, report: np.void) -> Error | None:
        if self._admission and (refusal := self._admission.refusal(player, report)):
            return refusal
        most = self._board.rules.max_per_hour
        recent = self._recent[player] if most and not report["flags"] & BACKFILL else None
        if most and recent and len(recent) >= most:
            wait = max(1, -(-(recent[-most] + HOUR - self._now) // SECOND))
            return Error(
                "rate_limited",
                f"This player has sent {most} reports in the last hour, the board's `max_per_hour`. "
                f"Try again in {wait} s.",
                wait,
            )
        if self.checks_sums and not self._sums[player].add(amounts_of(np.array([report]))[0].tolist()):
            return Error(
                "overflow", "This report could take the player's sum past 64 bits. Use a larger unit."
            )
        if recent is not None:
            recent.append(self._now)
        if self._admission:
            self._admission.admit(player, report)
        return None

    def _read_sums(self, transaction: Transaction, ids: dict[int, str]) -> None:
        history = transaction.history.of_players(self._board, _numbers(ids), transaction.position)
        for player, sums in carried_sums(transaction.history, self._board, _numbers(ids)).items():
            self._sums[ids[player]] = sums
        for player, amounts in zip(history["player"].tolist(), amounts_of(history).tolist(), strict=True):
            self._sums[ids[player]].add(amounts)

    def _read_recent(self, transaction: Transaction, ids: dict[int, str], repeats: int) -> None:
        """Loads the last hour's reports, but only for players whose receipts put them near the limit."""
        history, board, players = transaction.history, self._board, _numbers(ids)
        after = transaction.an_hour_ago()
        counts = np.bincount(history.addresses_of(board, players, after)[:, 0], minlength=len(ids))
        near = players[counts + repeats >= (board.rules.max_per_hour or 0)]
        recent = history.of_players(board, near, transaction.position, after=after)
        recent = recent[(recent["received"] > transaction.now - HOUR) & (recent["flags"] & BACKFILL == 0)]
        for player, received in recent[["player", "received"]].tolist():
            self._recent[ids[player]].append(received)


def _numbers(ids: dict[int, str]) -> Numbers:
    return np.fromiter(ids, np.int64, len(ids))
