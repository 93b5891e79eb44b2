"""Reports sent over HTTP, gathered into group commits."""

from typing import Any

from laurels.api.errors import Error
from laurels.api.reports import BatchResult, Refusal, Submit, SubmitBatch, Submitted
from laurels.engine import Engine, Job, WouldBlock
from laurels.server.access import Caller
from laurels.server.gathering import Gathering
from laurels.server.overload import Threads
from laurels.server.rounds import Rounds


class Submits:
    """One commit runs at a time, on its own thread. It takes every report that arrived during the last."""

    def __init__(self, engine: Engine, threads: Threads) -> None:
        self._engine = engine
        self._threads = threads
        self._commits = Rounds("commit", engine.flush)
        self._replies = Gathering("replies", engine.replies_together)

    async def one(self, request: Submit, caller: Caller) -> Submitted:
        if request.backfill and caller.role != "admin":
            raise _backfill_forbidden()
        if request.id is None and self._needs_ids(request.board):
            raise _id_required()
        reply: Submitted = await self._reply(self._engine.enqueue(request))
        return reply

    async def batch(self, request: SubmitBatch, caller: Caller) -> BatchResult:
        refused = self._refusals(request, caller)
        if refused:
            places = [place for place in range(len(request.scores)) if place not in refused]
            request = SubmitBatch(request.board, [request.scores[place] for place in places])
        result: BatchResult = await self._reply(self._engine.enqueue(request))
        if refused:
            for refusal in result.refused:
                refusal.index = places[refusal.index]
            result.refused += [Refusal(place, error.code, error.detail) for place, error in refused.items()]
            result.refused.sort(key=lambda refusal: refusal.index)
        return result

    def _refusals(self, request: SubmitBatch, caller: Caller) -> dict[int, Error]:
        """The items that this caller may not send. The engine finds every other fault."""
        items = [(place, item) for place, item in enumerate(request.scores) if type(item) is dict]
        refused: dict[int, Error] = {}
        if self._needs_ids(request.board):
            refused |= {place: _id_required() for place, item in items if item.get("id") is None}
        if caller.role != "admin":
            refused |= {place: _backfill_forbidden() for place, item in items if item.get("backfill")}
        return refused

    def _needs_ids(self, board: str) -> bool:
        rules = self._engine.rules_of(board)
        return rules is not None and rules.keep == "sum"

    async def _reply(self, job: Job) -> Any:
        await self._commits.next()
        try:
            return self._engine.reply_now(job)
        except WouldBlock:
            if self._engine.state.sharded:
                return await self._replies.ask(job)
            return await self._threads.run(self._engine.reply, job)

    def close(self) -> None:
        self._commits.close()
        self._replies.close()


def _id_required() -> Error:
    return Error(
        "id_required",
        "This board adds scores up, so a retry without an `id` would count twice. "
        "Give each report an id, such as its match's.",
    )


def _backfill_forbidden() -> Error:
    return Error("forbidden", "Only an admin key may send `backfill`. Leave it out, or use one.")
