"""The API as C#. Each property names its own reader, so nothing needs reflection, which Unity strips."""

import json
import re
from html import escape
from typing import NamedTuple

from laurels.server.schemas import NULL, name_in
from scripts.client_types.api import NOTICE, choices_of, description_of


class Type(NamedTuple):
    name: str
    reader: str
    is_value: bool = False
    setter: str = "Set"


_ANY = Type("object", "Read.Any")
_TEXT = Type("string", "Read.Text")
_SCORE = Type("decimal", "Read.Decimal", is_value=True)
_BY_FORMAT_OR_TYPE = {
    "string": _TEXT,
    "date-time": Type("DateTimeOffset", "Read.Time", is_value=True),
    "int64": Type("long", "Read.Long", is_value=True),
    "double": Type("double", "Read.Double", is_value=True),
    "boolean": Type("bool", "Read.Bool", is_value=True),
}


def files(api):
    models = [
        _class(name, description_of(schema), schema["properties"], schema["required"], name in api.sent)
        for name, schema in api.schemas.items()
    ]
    options = [
        _class(f"{route.name}Options", route.summary, route.options, (), is_sent=True)
        for route in api.routes
        if route.options
    ]
    codes = [f'public const string {_pascal(code)} = "{code}";' for code in api.codes]
    summary = _comment("The values of LaurelsException.Code. A later server may add more.")
    usings = ["System", "System.Collections.Generic"]
    return {
        "Models.cs": _file(usings, models),
        "Options.cs": _file(usings[1:], options),
        "ErrorCodes.cs": _file([], [summary + _block("public static class ErrorCodes", codes, "\n")]),
        "Routes.cs": _file([], [_block("internal static class Routes", map(_route, api.routes))]),
    }


def _file(usings, classes):
    head = "\n".join(f"using {name};" for name in usings)
    return "\n\n".join(filter(None, [NOTICE, head, _block("namespace Laurels", classes)])) + "\n"


def _block(head, members, between="\n\n"):
    return f"{head}\n{{\n" + re.sub(r"(?m)^(?=.)", "    ", between.join(members)) + "\n}"


def _route(route):
    flags = f"repeatable: {json.dumps(route.repeatable)}, slow: {json.dumps(route.slow)}"
    body = f', body: "{" ".join(route.body)}"' if route.body else ""
    return (
        f"internal static readonly Route {route.name} =\n"
        f'    new Route("{route.method}", "{route.path}", {flags}{body});'
    )


def _class(name, description, fields, required, is_sent):
    members = []
    for field, schema in fields.items():
        kind = _type(schema, can_be_absent=field not in required)
        member = _pascal(field)
        if member == name:  # C# allows no member to have the name of its class.
            member = "Items" if kind.name.startswith("IList") else "Id" if field == "player" else "Value"
        getter = f'Get<{kind.name}>("{field}", {kind.reader})'
        access = (
            f'{{ get => {getter}; set => {kind.setter}("{field}", value); }}' if is_sent else f"=> {getter};"
        )
        members.append(f"{_comment(description_of(schema))}public {kind.name} {member} {access}")
    return _comment(description) + _block(f"public sealed class {name} : Model", members, "\n")


def _comment(text):
    marked = re.sub("`([^`]+)`", r"<c>\1</c>", escape(text, quote=False))
    return f"/// <summary>{marked}</summary>\n" if text else ""


def _pascal(name):
    return name.title().replace("_", "")


def _type(schema, can_be_absent=False):
    choices = choices_of(schema)
    kinds = {_single_type(choice) for choice in choices if choice != NULL}
    lists = [kind for kind in kinds if kind.name.startswith("IList")]
    if len(kinds) == 1:
        (kind,) = kinds
    elif lists:
        kind = lists[0]._replace(setter="SetOneOrMany")
    elif kinds == {_SCORE, _TEXT}:
        kind = _SCORE
    else:
        kind = _TEXT if kinds == {_TEXT, _BY_FORMAT_OR_TYPE["int64"]} else _ANY
    if kind.is_value and (can_be_absent or NULL in choices):
        return Type(f"{kind.name}?", f"Read.Optional<{kind.name}>({kind.reader})")
    return kind


def _single_type(schema):
    if "$ref" in schema:
        name = name_in(schema)
        return _SCORE if name == "Score" else Type(name, f"Read.Model<{name}>")
    if schema.get("type") == "array":
        item = _type(schema.get("items", {}))
        return Type(f"IList<{item.name}>", f"Read.List<{item.name}>({item.reader})")
    if schema.get("type") == "object":
        item = _type(schema.get("additionalProperties", {}))
        return Type(f"IDictionary<string, {item.name}>", f"Read.Map<{item.name}>({item.reader})")
    return _BY_FORMAT_OR_TYPE.get(schema.get("format") or schema.get("type"), _ANY)
