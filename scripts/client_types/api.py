"""The part of the OpenAPI document that the clients cover."""

import json
import re
from dataclasses import dataclass

from laurels.client.http import is_repeatable, is_slow
from laurels.server.handlers import served_operations
from laurels.server.openapi import document
from laurels.server.schemas import name_in

NOTICE = "// Generated from the OpenAPI document by `make client-types`. Do not edit."
# An operator's work, which the command line and the Python client do.
_LEFT_OUT_TAGS = {"audit", "digests", "keys", "transfer", "upkeep"}
_LEFT_OUT = {"Rebuild"}


@dataclass(frozen=True)
class Route:
    name: str
    summary: str
    method: str
    path: str
    body: list[str]
    """The fields that go in the body. Those that the path does not name either go in the query."""
    query: list[str]
    options: dict
    """The schemas of the optional fields. The required ones are a verb's arguments."""
    reply: str | None
    repeatable: bool
    slow: bool


@dataclass(frozen=True)
class Api:
    routes: list[Route]
    schemas: dict
    sent: set[str]
    """The names of the schemas that callers make."""
    codes: list[str]


def read_api():
    api = document()
    schemas, routes, inputs = api["components"]["schemas"], [], []
    for operation in served_operations():
        described = api["paths"][operation.path][operation.method.lower()]
        if described["tags"][0] not in _LEFT_OUT_TAGS and described["operationId"] not in _LEFT_OUT:
            routes.append(_route(operation, described))
            inputs.append(described.get("requestBody"))
    sent = _names_in(inputs, schemas)
    replies = [schemas[route.reply] for route in routes if route.reply]
    used = sent | {each["title"] for each in replies} | _names_in([replies, api["webhooks"]], schemas)
    return Api(
        routes=sorted(routes, key=lambda route: route.name),
        schemas={name: schemas[name] for name in sorted(used - {"Score"})},
        sent=sent,
        codes=schemas["Problem"]["properties"]["code"]["enum"],
    )


def choices_of(schema):
    return schema.get("anyOf", [schema])


def description_of(schema):
    """On one line, with the default if there is one."""
    default = schema.get("x-default", schema.get("default"))
    said = f" Default: {json.dumps(default)}." if default not in (None, False, [], {}) else ""
    return " ".join((schema.get("description", "") + said).split())


def _route(operation, described):
    body = _json_schema(described.get("requestBody", {})) or {"properties": {}, "required": []}
    options = {
        each["name"]: each["schema"] | {"description": each.get("description", "")}
        for each in described["parameters"]
        if not each["required"]
    }
    options |= {name: field for name, field in body["properties"].items() if name not in body["required"]}
    reply = _json_schema(described["responses"].get("200", {}))
    return Route(
        name=described["operationId"],
        summary=described["summary"],
        method=operation.method,
        path=operation.path,
        body=list(body["properties"]),
        query=[each["name"] for each in described["parameters"] if each["in"] == "query"],
        options=options,
        reply=reply and name_in(reply),
        repeatable=is_repeatable(operation),
        slow=is_slow(operation),
    )


def _json_schema(message):
    return message.get("content", {}).get("application/json", {}).get("schema")


def _names_in(value, schemas):
    """The schemas to which `value` refers, directly or through others."""
    found, waiting = set(), [value]
    while waiting:
        names = set(re.findall(r"#/components/schemas/(\w+)", str(waiting.pop()))) - found
        found |= names
        waiting += [schemas[name] for name in names]
    return found
