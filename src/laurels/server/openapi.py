"""The OpenAPI 3.1 document, derived from the table of operations."""

import inspect
from importlib.metadata import version

import msgspec

from laurels.api.errors import STATUS_OF_CODE
from laurels.api.operations import Access, Operation
from laurels.api.questions import Question
from laurels.api.reports import Report
from laurels.api.transfer import Stream, Upload
from laurels.api.webhook_events import DigestEvent, PeriodEvent
from laurels.server.calls import EVENT_STREAM
from laurels.server.handlers import served_operations
from laurels.server.live import LIVE
from laurels.server.parsing import query_fields, query_shape
from laurels.server.schemas import Schema, name_in, reference, schemas_of, without_null
from laurels.server.transfers import CONTENT_TYPES, JSON_LINES

WHO_MAY: dict[Access, str] = {
    "public": "Any key or player token; no key on a public board.",
    "own or public": "Any key, or this player's token; anyone on a public board.",
    "own": "Any key, or this player's token.",
    "read": "Any key.",
    "write": "A write or admin key.",
    "admin": "An admin key.",
}
_PROBLEM = {
    "type": "object",
    "description": "An RFC 9457 problem document. `code` is stable; `detail` names the cause and the remedy.",
    "required": ["type", "title", "status", "code", "detail"],
    "properties": {
        "type": {"type": "string"},
        "title": {"type": "string"},
        "status": {"type": "integer", "format": "int32"},
        "code": {"type": "string", "enum": sorted(STATUS_OF_CODE)},
        "detail": {"type": "string"},
        "question": reference("Question"),
    },
}
_REFUSED = {
    "description": "A refusal.",
    "content": {"application/problem+json": {"schema": reference("Problem")}},
}
_WEBHOOKS = {"period": PeriodEvent, "digest": DigestEvent}
_WEBHOOK_HEADERS = {
    "webhook-id": "The same each time that this event is sent.",
    "webhook-timestamp": "When it was signed, in seconds since 1970.",
    "webhook-signature": "`v1,` and the HMAC-SHA256 of `id.timestamp.body`, in base64.",
}


def document() -> Schema:
    operations = served_operations()
    requests = [operation.request for operation in operations]
    # A live stream's events reuse the reply schemas of other routes.
    replies = [each.reply for each in operations if each.reply != Stream and each is not LIVE]
    references, schemas = schemas_of([*requests, Report], [*replies, Question, *_WEBHOOKS.values()])
    paths: dict[str, Schema] = {}
    for operation in operations:
        # Split the request's schema, since its fields go in the path, the query and the body.
        request = schemas.pop(name_in(references[operation.request]))
        described = _described(operation, request, references.get(operation.reply, {}))
        paths.setdefault(operation.path, {})[operation.method.lower()] = described
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Laurels",
            "version": version("laurels"),
            "description": "Leaderboards with durable scores and exact ranks.",
        },
        "paths": paths,
        "webhooks": {name: {"post": _webhook(kind, references[kind])} for name, kind in _WEBHOOKS.items()},
        "components": {
            "schemas": schemas | {"Problem": _PROBLEM},
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer", "description": "A key, or a player token."}
            },
        },
    }


def _described(operation: Operation, request: Schema, reply: Schema) -> Schema:
    fields, required = request.get("properties", {}), request.get("required", [])
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}}
        for name in fields
        if f"{{{name}}}" in operation.path
    ]
    parameters += [_query_parameter(field, fields[field.name]) for field in query_fields(operation)]
    described = {
        "operationId": operation.request.__name__,
        "tags": [operation.request.__module__.rpartition(".")[2]],
        "summary": " ".join(inspect.cleandoc(operation.request.__doc__ or "").split()),
        "description": WHO_MAY[operation.access],
        "security": [
            {"bearer": []},
            *([{}] if operation.access.endswith("public") and "{board}" in operation.path else []),
        ],
        "parameters": parameters,
        "responses": _successes(operation, reply) | {"default": _REFUSED},
    }
    if issubclass(operation.request, Upload):
        described["requestBody"] = {"required": True, "content": {"application/octet-stream": {}}}
    elif operation.body:
        body = {
            "type": "object",
            "properties": {name: schema for name, schema in fields.items() if name in operation.body},
            "required": [name for name in required if name in operation.body],
            "additionalProperties": False,
        }
        content = {"application/json": {"schema": body}}
        described["requestBody"] = {"required": bool(body["required"]), "content": content}
    return described


def _query_parameter(field: msgspec.structs.FieldInfo, schema: Schema) -> Schema:
    parameter: Schema = {"name": field.name, "in": "query", "required": field.required}
    # A query has no null: the parameter is left out instead.
    schema = dict(without_null(schema))
    if "description" in schema:
        parameter["description"] = schema.pop("description")
    if "x-default" in schema:
        schema["default"] = schema.pop("x-default")
    shape = query_shape(field.type)
    if shape is dict:
        return parameter | {"content": {"application/json": {"schema": schema}}}
    if shape is list and "anyOf" in schema:
        # In a query, one value and a list of one are written alike.
        schema = schema["anyOf"][-1]
    return parameter | {"schema": schema}


def _webhook(kind: type, event: Schema) -> Schema:
    headers = [
        {"name": name, "in": "header", "required": True, "description": meaning, "schema": {"type": "string"}}
        for name, meaning in _WEBHOOK_HEADERS.items()
    ]
    return {
        "operationId": f"Receive{kind.__name__}",
        "tags": ["webhooks"],
        "summary": kind.__doc__,
        "description": "Laurels posts it, signed as a Standard Webhook.",
        "security": [],
        "parameters": headers,
        "requestBody": {"required": True, "content": {"application/json": {"schema": event}}},
        "responses": {
            "2XX": {"description": "Received."},
            "410": {"description": "Send no more."},
            "default": {"description": "Send it again later."},
        },
    }


def _successes(operation: Operation, reply: Schema) -> Schema:
    if operation.reply in (None, type(None)):
        return {"204": {"description": "Done."}}
    content: Schema = {"application/json": {"schema": reply}}
    description = "Done."
    if operation is LIVE:
        content, description = {EVENT_STREAM: {}}, "Each event is a Page, a Standing, or null if unranked."
    elif operation.reply == Stream:
        content, description = {kind: {} for kind in CONTENT_TYPES.values()}, "A file, sent as it is made."
    elif issubclass(operation.request, Upload):
        content[JSON_LINES] = {}
        description = f"The result. With `Accept: {JSON_LINES}`, lines of progress come first."
    return {"200": {"description": description, "content": content}}
