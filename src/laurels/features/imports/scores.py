"""Checking, staging and storing a file's reports."""

from dataclasses import dataclass, field, fields
from typing import Any

import msgspec
import numpy as np

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.reports import Refusal
from laurels.api.values import decode_json
from laurels.features.imports.jobs import NAME, ImportJob
from laurels.features.imports.staging import erased_ids
from laurels.features.scores import validation
from laurels.features.scores.batch import Batch
from laurels.features.scores.quotas import Quotas
from laurels.rules.records import HELD, NO_DAY, VOID, Numbers
from laurels.rules.scores import from_units, to_units, weighted
from laurels.store import Board, Transaction, events, pack_columns, unpack_columns

_LISTED_REFUSALS = 1000
_NUMBERS = ("scores", "at", "at_kinds", "backfill", "only_windows", "tiebreaks")
_OTHERS = [each.name for each in fields(Batch) if each.name not in (*_NUMBERS, "faults")]


@dataclass
class Loaded:
    """The outcomes of an import's rows."""

    stored: bool = False  # in a dry run, whether it would be
    created: bool = False
    counted: int = 0
    duplicate: int = 0
    held: int = 0
    refused: int = 0
    refusals: list[Refusal] = field(default_factory=list)  # up to _LISTED_REFUSALS of them

    @property
    def rows(self) -> int:
        return self.counted + self.duplicate + self.held + self.refused

    def add(self, decision: validation.Decision) -> None:
        first = self.rows
        for row, error in sorted(decision.refusals.items())[: _LISTED_REFUSALS - len(self.refusals)]:
            self.refusals.append(Refusal(first + row, error.code, error.detail))
        counts = np.bincount(decision.outcomes, minlength=validation.REFUSED + 1).tolist()
        self.counted += counts[validation.COUNTED]
        self.held += counts[validation.HELD_FOR_REVIEW]
        self.duplicate += counts[validation.DUPLICATE]
        self.refused += counts[validation.REFUSED]


def pack_part(batch: Batch | None, voids: list[int]) -> bytes:
    """Encodes one part of an import for staging.

    `voids` are the addresses of reports that the import replaces.
    """
    return msgspec.msgpack.encode([*(_packed(batch) if batch else (None, None, None)), voids])


def _packed(batch: Batch) -> list[Any]:
    numbers = {name: column for name in _NUMBERS if (column := getattr(batch, name)) is not None}
    table = np.column_stack(list(numbers.values())).astype(np.int64)
    names = [*numbers, *["tiebreaks"] * (table.shape[1] - len(numbers))]  # They are last, and may be several.
    packed = pack_columns(table, len(names))
    return [names, packed, {name: getattr(batch, name) for name in _OTHERS}]


def unpack_part(body: bytes) -> tuple[Batch | None, list[int]]:
    names, packed, others, voids = msgspec.msgpack.decode(body)
    if not names:
        return None, voids
    table = np.empty((len(others["ids"]), len(names)), np.int64)
    unpack_columns(packed, table, len(names))
    numbers = dict(zip(names, table.T.copy(), strict=True))
    if "tiebreaks" in names:
        numbers["tiebreaks"] = table[:, names.index("tiebreaks") :]
    return Batch(**others | numbers), voids


def store_voids(transaction: Transaction, board: Board, addresses: list[int]) -> None:
    reports = transaction.history.at(board, np.array(addresses, np.int64))
    is_final = (reports["day"] != NO_DAY) & (reports["day"] < board.first_day_kept(transaction.now))
    reports = reports[(reports["flags"] & VOID == 0) & ~is_final]
    for address, player, day in reports[["address", "player", "day"]].tolist():
        transaction.add(events.Reviewed(board.number, address, player, day, True))
    transaction.note_revised(board, reports[reports["flags"] & HELD == 0])


def store_batch(
    transaction: Transaction, job: ImportJob, board: Board, checked_by: Rules, batch: Batch
) -> validation.Decision:
    """Validates and stores one batch of an import.

    `checked_by` are the rules under which the import was accepted. The board's may have changed since.
    """
    if erased := erased_ids(transaction, job.number, board.game):
        refusal = Error("conflict", "This player was erased during the import.")
        batch.faults = {row: refusal for row, id in enumerate(batch.players) if id in erased}
    if board.rules.weights and batch.metrics and board.rules.weights != checked_by.weights:
        batch.scores = rescored(batch.scores, batch.decimals, batch.metrics, board.rules)
        batch.decimals = board.rules.decimals
    _leave_later_changes(transaction, job, board, batch)
    decision = validation.decide(transaction, board, batch, Quotas(board), imported=checked_by)
    validation.store(transaction, board, batch, decision, imported=True)
    return decision


def _leave_later_changes(transaction: Transaction, job: ImportJob, board: Board, batch: Batch) -> None:
    """Blanks the names and attributes that somebody else has set since the import began."""
    for attribute, column in [(NAME, batch.names), *batch.attrs.items()]:
        if column and (changed := job.changed.get(attribute)):
            for row, player in enumerate(transaction.find_players(board.game, batch.players).tolist()):
                if player in changed:
                    column[row] = ""


def rescored(scores: Numbers, decimals: int, metrics: list[str], rules: Rules) -> Numbers:
    """The scores in the units of `rules`, recomputed by its weights. One without metrics keeps its value."""
    exact = (
        weighted(decode_json(text), rules.weights) if text and rules.weights else from_units(score, decimals)
        for score, text in zip(scores.tolist(), metrics, strict=True)
    )
    return np.array([to_units(each, rules.decimals) for each in exact], np.int64)
