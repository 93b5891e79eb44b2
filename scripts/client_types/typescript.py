"""The API as TypeScript."""

import json

from laurels.server.schemas import name_in
from scripts.client_types.api import NOTICE, choices_of, description_of

_PLAIN = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


def files(api):
    return {"types.ts": _types(api), "routes.ts": _routes(api)}


def _types(api):
    parts = [NOTICE, 'import type { Id, Score } from "../values.js";']
    parts.append("export type ErrorCode =" + "".join(f'\n  | "{code}"' for code in api.codes) + ";")
    for name, schema in api.schemas.items():
        parts.append(_comment(schema) + _interface(name, schema["properties"], schema["required"]))
    for route in api.routes:
        if route.options:
            fields = {
                name: field if name in route.body else _one_or_many(field)
                for name, field in route.options.items()
            }
            parts.append(_interface(f"{route.name}Options", fields, ()))
    return "\n\n".join(parts) + "\n"


def _routes(api):
    parts = [
        NOTICE,
        'import type { Route } from "../requests.js";\nimport type * as types from "./types.js";',
    ]
    for route in api.routes:
        reply = f"types.{route.reply}" if route.reply else "void"
        query = ["query"] if route.body and route.query else []
        names = ("method", "path", "body", *query, "repeatable", "slow")
        fields = "".join(f"  {name}: {json.dumps(getattr(route, name))},\n" for name in names)
        parts.append(f"export const {route.name}: Route<{reply}> = {{\n{fields}}};")
    return "\n\n".join(parts) + "\n"


def _one_or_many(field):
    return field | {"anyOf": [field["items"], field]} if "items" in field else field


def _interface(name, fields, required):
    members = "".join(
        f"{_comment(schema, '  ')}  {field}{'' if field in required else '?'}: {_type(schema)};\n"
        for field, schema in fields.items()
    )
    return f"export interface {name} {{\n{members}}}"


def _comment(schema, indent=""):
    text = description_of(schema).replace("*/", "*\\/")
    return f"{indent}/** {text} */\n" if text else ""


def _type(schema):
    names = [_single_type(choice) for choice in choices_of(schema)]
    if "string" in names and "number" in names:
        names = ["Id", *(name for name in names if name not in ("string", "number"))]
    return " | ".join(names)


def _single_type(schema):
    if "$ref" in schema:
        return name_in(schema)
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if schema.get("type") == "array":
        item = _type(schema.get("items", {}))
        return f"({item})[]" if "|" in item else f"{item}[]"
    if schema.get("type") == "object":
        return f"Record<string, {_type(schema.get('additionalProperties', {}))}>"
    return _PLAIN.get(schema.get("type"), "unknown")
