"""An operation's request and reply as they travel over HTTP."""

from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

import msgspec
from msgspec import UNSET
from msgspec.structs import astuple

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.operations import OPERATIONS, Request
from laurels.api.questions import Question
from laurels.api.values import encode_json, float_if_exact


class Problem(msgspec.Struct):
    code: str
    detail: str
    question: Question | None = None


class UploadLine(msgspec.Struct):
    """One line of an upload's reply: progress, until the last holds the result or the error."""

    stage: str = ""
    done: int = 0
    total: int = 0
    result: msgspec.Raw = msgspec.Raw()
    error: Problem | None = None


def target_and_body(request: Request[Any]) -> tuple[str, bytes | None]:
    """The path with its query, and the JSON body if the operation has one."""
    operation = OPERATIONS[type(request)]
    path, query, body = operation.path, {}, {}
    try:
        for (name, slot, default), value in zip(_fields(type(request)), astuple(request), strict=True):
            if slot:
                path = path.replace(slot, _path_segment(str(value)))
            elif value is UNSET or (name == "reason" and not value):
                continue
            elif name in operation.body:
                body[name] = value
            elif value is not None and (type(value) is not type(default) or value != default):
                query[name] = _query_value(value)
        target = f"{path}?{urlencode(query, doseq=True, quote_via=quote)}" if query else path
        encoded = encode_json(body) if operation.body else None
    except ValueError as error:
        raise Error("invalid", f"The request cannot be encoded: {error}.") from error
    if encoded and len(encoded) > limits.BODY_BYTES:
        raise Error(
            "too_large", f"The request is {len(encoded):,} bytes. The limit is {limits.BODY_BYTES:,}."
        )
    return target, encoded


@cache
def _fields(kind: Any) -> list[tuple[str, str, Any]]:
    """Each field's name, its slot in the path if it has one, and its default."""
    path = OPERATIONS[kind].path
    return [
        (field.name, slot if (slot := f"{{{field.name}}}") in path else "", field.default)
        for field in msgspec.structs.fields(kind)
    ]


def _path_segment(text: str) -> str:
    if text.isascii() and text.isalnum():
        return text
    # Unescaped, an id of "." or ".." would be resolved as a relative path.
    return quote(text, safe="").replace(".", "%2E")


def _query_value(value: Any) -> Any:
    return encode_json(value) if isinstance(value, bool | dict) else value


@cache
def decoder_of(kind: Any) -> Callable[[bytes | msgspec.Raw], Any]:
    return msgspec.json.Decoder(kind, float_hook=float_if_exact).decode
