"""Says in plain words why a value does not fit a type. It runs only after msgspec has refused the value."""

from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec import inspect as types

REFUSED = (msgspec.ValidationError, UnicodeEncodeError)
# These may hold a credential, so a message never repeats their values.
_SECRET_FIELDS = ("secret", "private_key", "url", "address")
_SHOWN_CHARACTERS = 60
_fields = cache(msgspec.structs.fields)


def explain(kind: Any, value: Any, name: str, strict: bool) -> str:
    """Describes the innermost part of `value` that does not fit. `name` is its path, such as `tiers[0]`."""
    options = _options(kind)
    structs = [each for each in options if isinstance(each, type) and issubclass(each, msgspec.Struct)]
    if structs and isinstance(value, dict) and (message := _explain_struct(structs, value, name, strict)):
        return message
    for option in options:
        if get_origin(option) is list and isinstance(value, list):
            (item,) = get_args(option)
            if (index := _first_misfit(item, value, strict)) is not None:
                return explain(item, value[index], f"{name}[{index}]", strict)
        elif get_origin(option) is dict and isinstance(value, dict):
            (key, item), keys = get_args(option), list(value)
            if (index := _first_misfit(key, keys, strict)) is not None:
                return f"Each name in `{name}` must be {_expected(key)}, not {shown(keys[index])}."
            if (index := _first_misfit(item, list(value.values()), strict)) is not None:
                path = f"{name}.{repr(keys[index])[1:-1]:.60}"  # Escapes control characters in the key.
                return explain(item, value[keys[index]], path, strict)
    sent = shown(value, secret=name.endswith(_SECRET_FIELDS) or (bool(structs) and isinstance(value, str)))
    return f"{f'`{name}`' if name else 'The value'} must be {_expected(kind)}, not {sent}."


def shown(value: Any, *, secret: bool = False) -> str:
    """A caller's value for a message. One that is long, secret or a container is only described."""
    match value:
        case None | bool():
            return msgspec.json.encode(value).decode()
        case str() if secret or len(value) > _SHOWN_CHARACTERS:
            return f"this text of {len(value):,} characters"
        case str():
            return repr(value)
        case int() | float() | Decimal():
            digits = str(Decimal(value) if isinstance(value, int) else value)
            return "this number" if secret or len(digits) > _SHOWN_CHARACTERS else digits
        case list() | tuple():
            return f"a list of length {len(value):,}" if value else "an empty list"
        case dict():
            return "this object" if value else "an empty object"
    return f"a value of type {type(value).__name__}"


def unknown(what: str, name: Any, known: Iterable[str]) -> str:
    choices = ", ".join(sorted(known))
    return f"Unknown {what} {shown(name)}. {f'Use any of: {choices}' if choices else 'Leave it out'}."


def _explain_struct(structs: list[Any], value: dict[Any, Any], name: str, strict: bool) -> str | None:
    prefix, struct = f"{name}." if name else "", structs[0]
    if tag_field := struct.__struct_config__.tag_field:
        tags, tag = [each.__struct_config__.tag for each in structs], value.get(tag_field)
        if tag not in tags:
            return f"`{prefix}{tag_field}` must be {_either(map(repr, tags))}, not {shown(tag)}."
        struct = structs[tags.index(tag)]
    fields = {field.encode_name: field for field in _fields(struct)}
    for key, item in value.items():
        if key in fields and not _fits(fields[key].type, item, strict):
            return explain(fields[key].type, item, prefix + key, strict)
        if key not in fields and not (tag_field and key == tag_field):
            return unknown(f"`{name}` field" if name else "field", key, fields)
    for key, field in fields.items():
        if field.required and key not in value:
            return f"`{prefix}{key}` is missing. Send {_expected(field.type)}."
    return None


def _fits(kind: Any, value: Any, strict: bool) -> bool:
    try:
        msgspec.convert(value, kind, strict=strict)
    except REFUSED:
        return False
    return True


def _first_misfit(kind: Any, items: list[Any], strict: bool) -> int | None:
    """A binary search, so that a long list takes a few calls to msgspec and not one for each item."""
    start, stop = 0, len(items) + 1
    while stop - start > 1:
        middle = (start + stop) // 2
        start, stop = (middle, stop) if _fits(list[kind], items[start:middle], strict) else (start, middle)
    return start if start < len(items) else None


def _options(kind: Any) -> list[Any]:
    """The members of a union, without their annotations."""
    if get_origin(kind) is Annotated:
        return _options(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [option for each in get_args(kind) for option in _options(each)]
    return [kind]


@cache
def _expected(kind: Any) -> str:
    # Choices come from the annotation, since `type_info` sorts them, and weekdays read best as declared.
    choices = [
        repr(choice) for each in _options(kind) if get_origin(each) is Literal for choice in get_args(each)
    ]
    return _either(choices + _phrases(types.type_info(kind)))


def _phrases(kind: types.Type) -> list[str]:
    """Each form that a value of this type may take, other than a literal choice."""
    match kind:
        case types.Metadata(extra={"expected": str(expected)}):
            return [expected]
        case types.Metadata():
            return _phrases(kind.type)
        case types.UnionType():
            phrases = dict.fromkeys(phrase for each in kind.types for phrase in _phrases(each))
            return [each for each in phrases if each != "a whole number" or "a number" not in phrases]
        case types.LiteralType():
            return []
        case types.NoneType():
            return ["null"]
        case types.BoolType():
            return ["true", "false"]
        case types.IntType():
            return [f"a whole number{_range(' from', kind.ge, kind.le)}"]
        case types.DecimalType() | types.FloatType():
            return ["a number"]
        case types.StrType():
            return [f"text{_range(' of', kind.min_length, kind.max_length, ' characters')}"]
        case types.ListType():
            return [f"a list{_range(' of', kind.min_length, kind.max_length, ' items')}"]
        case types.DictType():
            return [f"an object{_range(' of', kind.min_length, kind.max_length, ' fields')}"]
        case types.StructType():
            return ["an object"]
    return ["a value"]


def _range(word: str, least: int | None, most: int | None, unit: str = "") -> str:
    if most is None:
        return "" if least is None else f" of at least {least:,}{unit}"
    return f" of at most {most:,}{unit}" if least is None else f"{word} {least:,} to {most:,}{unit}"


def _either(phrases: Iterable[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} or {last}" if others else last
