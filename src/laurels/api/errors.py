"""The one error type, with the table of its stable codes."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from laurels.api.questions import Question

STATUS_OF_CODE = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "board_not_found": 404,
    "player_not_found": 404,
    "report_not_found": 404,
    "period_not_found": 404,
    "key_not_found": 404,
    "digest_not_found": 404,
    "run_not_found": 404,
    "webhook_not_found": 404,
    "award_not_found": 404,
    "not_ranked": 404,
    "no_league": 404,
    "method_not_allowed": 405,
    "too_slow": 408,
    "conflict": 409,
    "precondition_failed": 409,
    "rewrite_required": 409,
    "not_held": 409,
    "not_member": 409,
    "board_full": 409,
    "no_attempts_left": 409,
    "compacted": 409,
    "folder_in_use": 409,
    "port_in_use": 409,
    "too_large": 413,
    "invalid": 422,
    "invalid_score": 422,
    "invalid_time": 422,
    "invalid_file": 422,
    "id_required": 422,
    "score_out_of_range": 422,
    "overflow": 422,
    "unknown_window": 422,
    "unknown_segment": 422,
    "rate_limited": 429,
    "internal": 500,
    "corrupt_ledger": 500,
    "corrupt_index": 500,
    "newer_format": 500,
    "overloaded": 503,
    "unavailable": 503,
}


class Error(Exception):
    """A request that failed. `code` is stable; `detail` names the cause and the remedy."""

    question: "Question | None" = None
    """For an import that stopped: what it found, and the answers that would let it go on."""

    def __init__(self, code: str, detail: str, retry_after_seconds: int | None = None) -> None:
        super().__init__(code, detail, retry_after_seconds)
        self.code = code
        self.detail = detail
        self.retry_after_seconds = retry_after_seconds

    def __str__(self) -> str:
        return self.detail

    @property
    def status(self) -> int:
        """The HTTP status that goes with the code."""
        return STATUS_OF_CODE.get(self.code, 500)
