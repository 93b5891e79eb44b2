"""Building an operation's request from a path, a query and a JSON body."""

import re
from functools import lru_cache
from itertools import islice
from time import monotonic
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from msgspec.inspect import DictType, ListType, StrType, UnionType, type_info

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.operations import InGame, Operation, bare_type, checked
from laurels.api.reports import SubmitBatch
from laurels.api.type_errors import unknown
from laurels.api.values import parsed_json
from laurels.dispatch import overloaded
from laurels.server.calls import Call
from laurels.server.problems import too_large

# Callers repeat a few short query strings, so their parsed forms are cached.
_REMEMBERED_QUERIES = 256
_REMEMBERED_QUERY_BYTES = 256
_QUERY_PARAMETERS = 1000
_TEXTS = StrType(), UnionType((StrType(), ListType(StrType())))
# Matches one JSON token: a string, a scalar, or the opening bracket of a list or an object.
_JSON_VALUE = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[{]|[^\s"\[\]{},:]++')


def query_fields(operation: Operation) -> list[msgspec.structs.FieldInfo]:
    # A new key's game is in the body, but every such route takes `?game=`.
    body = operation.body - {"game"} if issubclass(operation.request, InGame) else operation.body
    return [
        field
        for field in msgspec.structs.fields(operation.request)
        if field.name not in body and f"{{{field.name}}}" not in operation.path
    ]


class Parser:
    """Builds the request objects of one operation."""

    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        self._takes_condition = "must_exist" in operation.body
        self._types = {field.name: field.type for field in query_fields(operation)}
        self._shapes = {name: query_shape(kind) for name, kind in self._types.items()}
        self._texts = {name for name, kind in self._types.items() if bare_type(type_info(kind)) in _TEXTS}
        self._remembered_query = lru_cache(_REMEMBERED_QUERIES)(self._query)

    def request(self, call: Call, body: bytes = b"") -> Any:
        fields = call.fields
        if query := call.query:
            parse = self._remembered_query if len(query) <= _REMEMBERED_QUERY_BYTES else self._query
            fields = fields | parse(query)
        if body:
            fields = self._body(body) | fields
        if self._takes_condition and (condition := call.headers.get(b"if-match")):
            if condition != b"*":
                raise Error("invalid", "Replies carry no ETag for `If-Match` to name. Send `If-Match: *`.")
            fields = fields | {"must_exist": True}
        return checked(self._operation.request, fields)

    def _body(self, body: bytes) -> dict[str, Any]:
        if len(body) > limits.BODY_VALUES and self._operation.request is not SubmitBatch:
            _check_values(body)
        fields = parsed_json(body, "The body")
        if type(fields) is not dict:
            example = '{"scores": [...]}' if "scores" in self._operation.body else '{"field": value}'
            raise Error("invalid", f"The body is not a JSON object. Send one, such as {example}.")
        if not self._operation.body.issuperset(fields):
            extra = next(name for name in fields if name not in self._operation.body)
            raise Error("invalid", unknown("field", extra, self._operation.body))
        return fields

    def _query(self, query: bytes) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for name, text in _pairs(query):
            if name not in self._types:
                raise Error("invalid", unknown("query parameter", name, self._types))
            if self._shapes[name] is list:
                given.setdefault(name, []).append(text)
            elif name in given:
                raise Error("invalid", f"The query has `{name}` twice. Send it once.")
            else:
                given[name] = parsed_json(text, f"`{name}`") if self._shapes[name] is dict else text
        for name in given:
            if name not in self._texts:
                given[name] = checked(self._types[name], given[name], name, strict=False)
        return given


def _pairs(query: bytes) -> list[tuple[str, str]]:
    try:
        # Browsers escape a segment's colon. With no other escape, the query only needs splitting.
        text = query.decode().replace("%3A", ":")
        if len(text) <= _QUERY_PARAMETERS and "%" not in text and "+" not in text:
            return [pair.partition("=")[::2] for pair in text.split("&") if pair]
        return parse_qsl(text, keep_blank_values=True, errors="strict", max_num_fields=_QUERY_PARAMETERS)
    except UnicodeError as error:
        raise Error("invalid", "The query is not UTF-8. Percent-encode its UTF-8 bytes.") from error
    except ValueError as error:
        raise Error("too_large", f"The query has over {_QUERY_PARAMETERS:,} parameters.") from error


def query_shape(kind: Any) -> type:
    """How a query string carries this type: `list` repeats the name, `dict` is JSON, `str` is text."""
    bare = bare_type(type_info(kind))
    return {ListType: list, DictType: dict}.get(
        type(bare.types[-1] if type(bare) is UnionType else bare), str
    )


def _check_values(body: bytes) -> None:
    """Count the values before parsing them, since even a caller without a key may send a body."""
    if next(islice(_JSON_VALUE.finditer(body), limits.BODY_VALUES, None), None):
        raise Error("too_large", f"The body has over {limits.BODY_VALUES:,} values. Send it in parts.")


class Bodies:
    """Reads JSON bodies into memory, with limits on the size of each and on their total."""

    def __init__(self) -> None:
        self._held_bytes = 0

    def take(self, call: Call) -> bytes:
        """`read`, for a short body that has arrived."""
        if self._held_bytes + len(call.body) > limits.BODIES_BYTES:
            raise overloaded()
        self._held_bytes += len(call.body)
        return bytes(call.body)

    async def read(self, call: Call) -> bytes:
        """The caller must `release` the body when it has been answered."""
        declared = call.declared_bytes(limits.BODY_BYTES)
        deadline = monotonic() + limits.BODY_SECONDS
        body, more = bytearray(), True
        try:
            while more and len(body) != declared:
                chunk, more = await call.next_chunk(deadline - monotonic())
                body += chunk
                self._held_bytes += len(chunk)
                if len(body) > limits.BODY_BYTES:
                    raise too_large(limits.BODY_BYTES)
                if self._held_bytes > limits.BODIES_BYTES:
                    raise overloaded()
        except BaseException:
            self._held_bytes -= len(body)
            raise
        return bytes(body)

    def release(self, body: bytes) -> None:
        self._held_bytes -= len(body)
