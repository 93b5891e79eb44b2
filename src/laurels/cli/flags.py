"""Generates command-line flags from a request's fields, so that a new field gets its flag automatically."""

import re
from collections.abc import Iterable
from dataclasses import field, make_dataclass
from decimal import Decimal
from typing import Annotated, Any, Literal

import msgspec
from cyclopts import Group, Parameter
from msgspec import Struct
from msgspec import inspect as types

from laurels.api.errors import Error
from laurels.api.operations import bare_type, checked
from laurels.api.values import parsed_json


def flags_of(kind: type[Struct], group: Group, *, without: Iterable[str] = (), changes: bool = False) -> Any:
    """A dataclass with a flag for each field of `kind`. A flag that is not given is None.

    With `changes`, the flags edit something stored, so each switch also has a --no- form.
    """
    fields = []
    for described in _fields_of(kind):
        if described.name in without:
            continue
        annotation, metavar, hint = _flag_type(bare_type(described.type))
        description = getattr(described.type, "extra_json_schema", None) or {}
        default = described.default
        shown = f"[default: {default}]" if type(default) in (str, int) else ""
        two_way = annotation is bool and (changes or default is not False)
        parameter = Parameter(
            help=" ".join(filter(None, (description.get("description"), hint, shown))).replace("`", ""),
            metavar=metavar,
            negative=f"--no-{described.name.replace('_', '-')}" if two_way else (),
        )
        fields.append((described.name, Annotated[annotation | None, parameter], field(default=None)))
    flags = make_dataclass(f"{kind.__name__}Flags", fields, frozen=True, kw_only=True)
    # Cyclopts does not look inside a class that seems to come from the standard library.
    flags.__module__ = __name__
    return Parameter(name="*", group=group)(flags)


def given(flags: Any) -> dict[str, Any]:
    """The flags that were given, as typed."""
    return {name: value for name, value in vars(flags).items() if value is not None}


def values_of(kind: type[Struct], flags: Any) -> dict[str, Any]:
    """The flags that were given, with lists split at commas and objects parsed."""
    values = given(flags)
    annotations = {each.name: each.type for each in msgspec.structs.fields(kind)}
    for described in _fields_of(kind):
        if (texts := values.get(described.name)) is None:
            continue
        flag = f"--{described.name.replace('_', '-')}"
        match bare_type(described.type):
            case types.ListType(item_type=types.StructType()):
                value: Any = [record for text in texts for record in _records(text, flag)]
            case types.ListType():
                value = split_at_commas(texts)
            case types.UnionType(types=(types.LiteralType(), types.ListType())):
                value = one_or_list(split_at_commas(texts))
            case types.DictType():
                value = {k: v for text in texts for each in _records(text, flag) for k, v in each.items()}
            case types.StructType(fields=fields):
                value = {k: v for text in texts for k, v in _object(text, fields, flag).items()}
            case _:
                continue
        values[described.name] = checked(annotations[described.name], value, described.name, strict=False)
    return values


def defaults(blank: Struct, unset: list[str] | None, without: str = "") -> dict[str, Any]:
    """The default of each setting that --unset names, taken from `blank`."""
    known = [name for name in blank.__struct_fields__ if name not in without.split()]
    names = [name.replace("-", "_") for name in split_at_commas(unset or [])]
    if unknown := [name for name in names if name not in known]:
        raise Error("invalid", f"--unset cannot take {unknown[0]!r}. Name any of: {', '.join(known)}.")
    return {name: getattr(blank, name) for name in names}


def split_at_commas(texts: Iterable[str]) -> list[str]:
    return [item.strip() for text in texts for item in text.split(",") if item.strip()]


def one_or_list(texts: list[str]) -> str | list[str]:
    return texts[0] if len(texts) == 1 else texts


def pairs(texts: Iterable[str], flag: str) -> dict[str, str]:
    """Each `NAME=VALUE`, by name."""
    found = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise Error("invalid", f"{flag} takes NAME=VALUE, but {text!r} has no equals sign.")
        found[name] = value
    return found


def _records(text: str, flag: str) -> list[dict[str, Any]]:
    """Parses a flag's value: `a=1,b=2`, a JSON object, or a JSON list of objects."""
    if not text.lstrip().startswith(("[", "{")):
        return [pairs(split_at_commas([text]), flag)]
    value = parsed_json(text, flag)
    records = value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records):
        raise Error("invalid", f"{flag} takes JSON objects, not {text}.")
    return records


def _object(text: str, fields: tuple[types.Field, ...], flag: str) -> Any:
    """Parses JSON, or pairs in which a list runs on to the next name: `size=30,divisions=bronze,gold`."""
    if text.lstrip().startswith("{"):
        return parsed_json(text, flag)
    lists = {each.name for each in fields if isinstance(bare_type(each.type), types.ListType)}
    found = pairs(re.split(r",\s*(?=\w+=)", text.strip()), flag)
    return {name: split_at_commas([value]) if name in lists else value for name, value in found.items()}


def _fields_of(kind: type[Struct]) -> tuple[types.Field, ...]:
    described = types.type_info(kind)
    assert isinstance(described, types.StructType)
    return described.fields


def _flag_type(kind: types.Type) -> tuple[Any, str | None, str]:
    """The type that Cyclopts parses a flag as, its metavar, and a hint for its help text."""
    match kind:
        case types.BoolType():
            return bool, None, ""
        case types.IntType():
            return int, "N", ""
        case types.LiteralType(values=values):
            return Literal[tuple(sorted(values, key=str))], None, ""
        case types.UnionType(types=(types.IntType(), types.DecimalType())):
            return Decimal, "SCORE", ""
        case types.ListType(item_type=types.StructType(fields=fields)):
            names = ", ".join(each.name for each in fields)
            return list[str], "K=V,", f"One flag each, or JSON. Keys: {names}."
        case types.StructType(fields=fields):
            return list[str], "K=V,", f"Pairs, or JSON. Keys: {', '.join(each.name for each in fields)}."
        case types.DictType():
            return list[str], "K=V,", "Pairs, or JSON."
        case types.UnionType(types=(types.LiteralType(values=values), types.ListType())):
            return list[str], "|".join(map(str, values)), ""
        case types.ListType() | types.UnionType(types=(_, types.ListType())):
            return list[str], "TEXT", ""
    return str, "TEXT", ""
