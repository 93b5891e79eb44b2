"""The OpenAPI 3.1 document, derived from the table of operations."""

import inspect
from importlib.metadata import version
from typing import Any

import msgspec

from laurels.api.errors import STATUS_OF_CODE
from laurels.api.operations import Access, Operation
from laurels.api.reports import Report
from laurels.api.transfer import Stream, Upload
from laurels.server.calls import EVENT_STREAM
from laurels.server.handlers import served_operations
from laurels.server.live import LIVE
from laurels.server.parsing import query_fields, query_shape
from laurels.server.transfers import CONTENT_TYPES, JSON_LINES

Schema = dict[str, Any]

WHO_MAY: dict[Access, str] = {
    "public": "Any key or player token; no key on a public board.",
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
        "status": {"type": "integer"},
        "code": {"enum": sorted(STATUS_OF_CODE)},
        "detail": {"type": "string"},
    },
}
_REFUSED = {
    "description": "A refusal.",
    "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}},
}


def document() -> Schema:
    operations = served_operations()
    requests = [operation.request for operation in operations]
    replies = [None if operation.reply == Stream else operation.reply for operation in operations]
    # A live stream's events reuse the reply schemas of other routes.
    replies[operations.index(LIVE)] = None
    references, schemas = msgspec.json.schema_components(
        [*requests, *replies, Report], ref_template="#/components/schemas/{name}"
    )
    references, schemas = _with_scores_as_numbers([list(references), schemas])
    paths: dict[str, Schema] = {}
    for place, operation in enumerate(operations):
        # Split the request's schema, since its fields go in the path, the query and the body.
        request = schemas.pop(references[place]["$ref"].rpartition("/")[2])
        described = _described(operation, request, references[len(operations) + place])
        paths.setdefault(operation.path, {})[operation.method.lower()] = described
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Laurels",
            "version": version("laurels"),
            "description": "Leaderboards with durable scores and exact ranks.",
        },
        "paths": paths,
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
            *([{}] if operation.access == "public" and "{board}" in operation.path else []),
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
    if "description" in schema:
        parameter["description"] = schema["description"]
    # A query has no null: the parameter is left out instead.
    if choices := [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]:
        schema = choices[0] if len(choices) == 1 else {"anyOf": choices}
    if query_shape(field.type) is dict:
        return parameter | {"content": {"application/json": {"schema": schema}}}
    return parameter | {"schema": schema}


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


def _with_scores_as_numbers(schema: Any) -> Any:
    """Describes each Decimal as a JSON number, which is how scores are written. msgspec says it is text."""
    if isinstance(schema, list):
        return [_with_scores_as_numbers(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("format") == "decimal":
        return {"type": "number"}
    return {name: _with_scores_as_numbers(value) for name, value in schema.items()}
