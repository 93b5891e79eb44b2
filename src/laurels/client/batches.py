"""Splits a call with any number of reports or ids into batches within the limits."""

from collections.abc import Iterable
from typing import Any

from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.reports import (
    BatchResult,
    BoardReport,
    Refusal,
    Report,
    SubmitBatch,
    SubmittedTogether,
    SubmitTogether,
)
from laurels.api.standings import Page, Ranks
from laurels.client.frames import id_chunks, report_chunks
from laurels.client.inputs import Scope, new_id, report_from, request_from
from laurels.client.transport import Transport


def submit_all(transport: Transport, board: str, reports: Iterable[Any]) -> BatchResult:
    total = BatchResult(counted=0, duplicate=0, held=0, late=0, refused=[])
    call_id = new_id()

    def send(batch: list[Report], indexes: list[int]) -> None:
        try:
            result = transport.call(SubmitBatch(board, batch))
        except Error as error:
            if error.code == "too_large" and (half := len(batch) // 2):
                # With large `meta`, a batch can exceed the limit on bytes.
                send(batch[:half], indexes[:half])
                send(batch[half:], indexes[half:])
                return
            if total.counted or total.uncounted or total.held:
                detail = f"{error.detail} The reports before index {indexes[0]:,} were sent. Resume there."
                raise Error(error.code, detail, error.retry_after_seconds) from error
            raise
        total.counted += result.counted
        total.uncounted += result.uncounted
        total.duplicate += result.duplicate
        total.held += result.held
        total.late += result.late
        total.ignored += result.ignored
        total.refused += [Refusal(indexes[each.index], each.code, each.detail) for each in result.refused]

    start = 0
    for rows in report_chunks(reports):
        batch, indexes = [], []
        for index, row in enumerate(rows, start):
            try:
                batch.append(report_from(Report, row, f"{call_id}-{index}"))
                indexes.append(index)
            except Error as error:
                total.refused.append(Refusal(index, error.code, error.detail))
        if batch:
            send(batch, indexes)
        start += len(rows)
    total.refused.sort(key=lambda refusal: refusal.index)
    return total


def submit_together(transport: Transport, reports: Iterable[Any]) -> SubmittedTogether:
    scores, call_id = [], new_id()
    for index, fields in enumerate(reports):
        try:
            scores.append(report_from(BoardReport, fields, f"{call_id}-{index}"))
        except Error as error:
            raise Error(error.code, f"`scores[{index}]`: {error.detail} Nothing was stored.") from error
    return transport.call(checked(SubmitTogether, {"scores": scores}))


def rank_all(transport: Transport, board: str, players: Iterable[Any], scope: Scope) -> Page:
    chunks = id_chunks(players)
    page = transport.call(request_from(Ranks, board=board, players=next(chunks, []), **scope))
    # Pin the period, so that a call that runs past midnight does not mix two.
    scope = {**scope, "window": page.window, "period": page.period}
    for chunk in chunks:
        page.entries += transport.call(request_from(Ranks, board=board, players=chunk, **scope)).entries
    return page
