"""`/docs`: the OpenAPI document as one page, with no script and nothing from another host."""

import re
from collections.abc import Iterator
from functools import cache
from html import escape
from typing import Any

from laurels.api.values import encode_json
from laurels.server.openapi import document
from laurels.server.routes import Route
from laurels.server.schemas import Schema, name_in

_POLICY = (b"content-security-policy", b"default-src 'none'; style-src 'unsafe-inline'")
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --accent: light-dark(#1d6b3c, #7fd49c) }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 0 auto; padding: 1rem }
a, summary b { color: var(--accent) }
h2 { margin-top: 2rem; text-transform: capitalize }
details, section { border-top: 1px solid var(--line); padding: .5rem 0 }
summary { cursor: pointer; overflow-wrap: anywhere }
summary b { display: inline-block; min-width: 4.2rem }
summary small { display: block; margin-left: 1.1rem; opacity: .75 }
table { border-collapse: collapse; display: block; overflow-x: auto; font-size: .9rem }
td, th { text-align: left; vertical-align: top; padding: .2rem 1rem .2rem 0 }
:target { background: var(--line) }
"""


def docs_routes() -> list[Route]:
    return [
        Route("GET", "/openapi.json", None, lambda call: call.respond(_document_json())),
        Route(
            "GET", "/docs", None, lambda call: call.respond(_page()), "text/html; charset=utf-8", [_POLICY]
        ),
    ]


@cache
def _document_json() -> bytes:
    return encode_json(document())


@cache
def _page() -> bytes:
    api = document()
    groups: dict[str, list[str]] = {}
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            groups.setdefault(operation["tags"][0], []).append(_operation(method, path, operation))
    routes = "".join(f"<h2>{escape(tag)}</h2>{''.join(members)}" for tag, members in groups.items())
    types = "".join(
        f'<section id="{escape(name)}"><h3>{escape(name)}</h3><p>{_text(schema.get("description", ""))}</p>'
        f"{_table(list(_field_rows(schema, 'JSON')))}</section>"
        for name, schema in sorted(api["components"]["schemas"].items())
    )
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Laurels HTTP API</title><style>{_STYLE}</style>"
        f"<h1>Laurels {escape(api['info']['version'])} HTTP API</h1>"
        "<p>Send a key or a player token as <code>Authorization: Bearer KEY</code>. "
        'A refusal is a <a href="#Problem">Problem</a>. Fields marked * are required. '
        'Tools can read <a href="openapi.json">openapi.json</a>.</p>'
        f"{routes}<h2>Types</h2>{types}</html>"
    ).encode()


def _operation(method: str, path: str, operation: Schema) -> str:
    rows = [
        _row(each["name"], each["required"], each["in"], each.get("schema", {"type": "JSON"}) | each)
        for each in operation["parameters"]
    ]
    for content in operation.get("requestBody", {}).get("content", {}).values():
        rows += _field_rows(content["schema"], "body") if content else [_row("file", True, "body", {})]
    status, success = next(iter(operation["responses"].items()))
    reply = " or ".join(
        _type(content["schema"]) if content else f"<code>{escape(kind)}</code>"
        for kind, content in success.get("content", {}).items()
    )
    return (
        f"<details><summary><b>{method.upper()}</b> <code>{escape(path)}</code>"
        f"<small>{_text(operation['summary'])}</small></summary>"
        f"<p>{_text(operation['description'])}</p>{_table(rows)}"
        f"<p>{status} {reply}: {_text(success['description'])}</p></details>"
    )


def _field_rows(schema: Schema, place: str) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        yield _row(name, name in schema.get("required", ()), place, field)


def _row(name: str, required: bool, place: str, schema: Schema) -> str:
    default = schema.get("default", schema.get("x-default"))
    cells = [
        f"<code>{escape(name)}</code>{'*' * required}",
        place,
        _type(schema),
        "" if default is None else _literal(default),
        _text(schema.get("description", "")),
    ]
    return "<tr>" + "".join(f"<td>{cell}" for cell in cells)


def _table(rows: list[str]) -> str:
    return f"<table><tr><th>Field<th>In<th>Type<th>Default<th>Meaning{''.join(rows)}</table>" if rows else ""


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        name = escape(name_in(schema))
        return f'<a href="#{name}">{name}</a>'
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return ", ".join(map(_literal, schema["enum"]))
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"map to {_type(values)}"
    return escape(schema.get("format") or schema.get("type") or "any")


def _literal(value: Any) -> str:
    return f"<code>{escape(encode_json(value).decode())}</code>"


def _text(markdown: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(markdown))
