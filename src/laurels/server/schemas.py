"""JSON Schemas of the API's types, in the form from which code generators make the right types.

msgspec's own schemas are valid, but say too little: a generator reads a number without a `format` as 32 bits,
and a field with a `default` as always present.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec import inspect as types

from laurels.api.operations import bare_type

Schema = dict[str, Any]

NULL = {"type": "null"}
_SCORE = {
    "description": "Up to 19 digits, of which up to 9 follow the point. A double holds only 15 exactly.",
    "anyOf": [{"type": "integer", "format": "int64"}, {"type": "number", "format": "double"}],
}
_FORMATS = {"integer": "int64", "number": "double"}


def reference(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def name_in(reference: Schema) -> str:
    name: str = reference["$ref"].rpartition("/")[2]
    return name


def schemas_of(sent: Sequence[Any], received: Sequence[Any]) -> tuple[dict[Any, Schema], dict[str, Schema]]:
    """A schema for each type that callers send or receive, and the named schemas to which those refer."""
    inputs, outputs = _structs_in(sent), _structs_in(received)
    kinds = [*sent, *received, *inputs, *outputs]
    found, named = msgspec.json.schema_components(kinds, ref_template=reference("{name}")["$ref"])
    schemas = dict(zip(kinds, map(_portable, found), strict=True))
    named = {name: _portable(schema) for name, schema in named.items()}
    for kind, struct in (inputs | outputs).items():
        _describe_fields(named[name_in(schemas[kind])], struct, is_sent=kind in inputs)
    return schemas, named | {"Score": _SCORE}


def without_null(schema: Schema) -> Schema:
    if "anyOf" not in schema:
        return schema
    rest = {name: value for name, value in schema.items() if name != "anyOf"}
    return rest | _any_of([choice for choice in schema["anyOf"] if choice != NULL])


def _any_of(choices: list[Schema]) -> Schema:
    return choices[0] if len(choices) == 1 else {"anyOf": choices}


def _structs_in(kinds: Iterable[Any]) -> dict[Any, types.StructType]:
    found: dict[Any, types.StructType] = {}
    waiting: list[Any] = list(types.multi_type_info(kinds))
    while waiting:
        each = waiting.pop()
        if isinstance(each, types.StructType):
            if each.cls not in found:
                found[each.cls] = each
                waiting += [field.type for field in each.fields]
        elif isinstance(each, types.Type):
            waiting += msgspec.structs.astuple(each)
        elif isinstance(each, tuple):
            waiting += each
    return found


def _describe_fields(schema: Schema, struct: types.StructType, is_sent: bool) -> None:
    """Says which fields can be absent, which can be null, and which are times."""
    fields, required = schema["properties"], schema["required"]
    omits_defaults = struct.cls.__struct_config__.omit_defaults
    if not is_sent:
        # A later version may add fields to a reply.
        schema.pop("additionalProperties", None)
    for field in struct.fields:
        name = field.encode_name
        if not field.required and not is_sent:
            is_unset = field.default is msgspec.NODEFAULT and field.default_factory is msgspec.NODEFAULT
            if omits_defaults and field.default is None:
                fields[name] = without_null(fields[name])
            elif not omits_defaults and not is_unset:
                required.append(name)
        if isinstance(bare_type(field.type), types.DateTimeType):
            fields[name].get("anyOf", [fields[name]])[0]["format"] = "date-time"
        if (default := fields[name].pop("default", None)) is not None:
            fields[name]["default" if name in required else "x-default"] = default


def _portable(schema: Schema) -> Schema:
    """Gives each number a width and each enum a type, and writes patterns as ECMA-262 does."""
    schema = dict(schema)
    if isinstance(kinds := schema.get("type"), list):
        del schema["type"]
        schema["anyOf"] = [reference("Score") if kind == "number" else {"type": kind} for kind in kinds]
    # msgspec describes a Decimal as text, but Laurels writes it as a number.
    if schema.get("format") == "decimal":
        return reference("Score")
    for key in ("items", "additionalProperties", "propertyNames"):
        if isinstance(schema.get(key), dict):
            schema[key] = _portable(schema[key])
    if "properties" in schema:
        schema["properties"] = {name: _portable(field) for name, field in schema["properties"].items()}
    if "anyOf" in schema:
        choices = [_portable(choice) for choice in schema.pop("anyOf")]
        if reference("Score") in choices:
            choices = [choice for choice in choices if choice.get("type") != "integer"]
        return schema | _any_of(sorted(choices, key=lambda choice: choice == NULL))
    if schema.get("type") in _FORMATS:
        schema["format"] = _FORMATS[schema["type"]]
    if "enum" in schema and all(isinstance(choice, str) for choice in schema["enum"]):
        schema["type"] = "string"
    if "pattern" in schema:
        schema["pattern"] = schema["pattern"].replace(r"\Z", "$")
    return schema
