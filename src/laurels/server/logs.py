"""JSON Lines logging, which never includes keys or players' data."""

import errno
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

from laurels.api.errors import Error
from laurels.api.values import encode_json

_logger = logging.getLogger("laurels.server")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            # Keep only the first line: asyncio's later lines show a task's values.
            "event": record.getMessage().partition("\n")[0],
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Log only the type and the stack, since the message may contain a player's id or a key.
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return encode_json(line).decode()


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("laurels").setLevel(logging.INFO)


def log(event: str, level: int = logging.INFO, **fields: Any) -> None:
    _logger.log(level, event, extra={"fields": fields})


def as_error(failure: BaseException, route: str) -> Error:
    """Converts an exception to the error that the caller gets. Logs internal errors by route template."""
    if isinstance(failure, OSError) and failure.errno in (errno.ENOSPC, errno.EDQUOT):
        return Error("unavailable", "The server's disk has no room for this. Free some space.", 60)
    if not isinstance(failure, Error):
        error = Error("internal", "The server failed. Its log says where; please report it.")
    elif (error := failure).status != 500:
        return error
    _logger.error("failed", exc_info=failure, extra={"fields": {"route": route, "code": error.code}})
    return error
