"""Turning what Python callers pass into requests that mean the same on either transport."""

import os
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypedDict, TypeVar, cast
from uuid import UUID

import msgspec

from laurels.api.errors import Error
from laurels.api.operations import Checked, checked
from laurels.api.reports import Report
from laurels.api.type_errors import shown
from laurels.api.values import Reason, checked_text

AnyId = str | int | UUID
"""An integer or a UUID means the same as its `str`."""

Number = int | float | Decimal | str
"""A float counts as the digits that it prints: 0.1 is exactly a tenth."""

Time = datetime | date | str

AnyReport = TypeVar("AnyReport", bound=Report)

# Bytes are left for validation to refuse. msgspec would turn them into base64, which is another player's id.
_LEFT_ALONE = (Decimal, bytes, bytearray, memoryview)
_PLAIN = frozenset({str, int, bool, type(None)})


class Ranking(TypedDict, total=False):
    """The keywords that choose one ranking of a board."""

    window: str | None
    period: str | date
    segment: str | list[str] | None


class Scope(Ranking, total=False):
    details: bool


class RankScope(Scope, total=False):
    approx: bool


def plain(value: Any) -> Any:
    """`value` in the types that JSON has, with decimals kept exact."""
    try:
        return msgspec.to_builtins(value, builtin_types=_LEFT_ALONE, enc_hook=_plain_object)
    except (TypeError, ValueError, RecursionError) as error:
        raise Error("invalid", f"A value cannot be sent: {error}.") from error


def _plain_object(value: Any) -> Any:
    """Converts a value that msgspec cannot encode, such as a NumPy or pandas scalar."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        # By its digits, since widening a 32-bit 0.1 would give 0.10000000149.
        return float(str(value))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.astype(str).tolist() if value.dtype.kind == "M" else value.tolist()
    raise TypeError(f"{type(value).__name__} is not text, a number, a date, a list or a dict")


def request_from(kind: type[Checked], /, **fields: Any) -> Checked:
    return checked(kind, fields if _PLAIN.issuperset(map(type, fields.values())) else plain(fields))


def report_from(kind: type[AnyReport], fields: Any, spare_id: str) -> AnyReport:
    """A checked report that has an id, so that sending it twice counts it once."""
    if type(fields) is dict and isinstance(fields.get("score"), timedelta):
        fields = {**fields, "score": in_seconds(fields["score"])}
    report = checked(kind, plain(fields))
    if report.id is None:
        report.id = spare_id
    for number in (report.score, *report.metrics.values()) if report.metrics else (report.score,):
        if type(number) is Decimal and not number.is_finite():
            raise Error("invalid_score", f"{number} is not a score. Send a finite number.")
    return report


def in_seconds(score: Any) -> Any:
    """A `timedelta` as exact seconds. Anything else is left as it is."""
    return Decimal(f"{score // timedelta.resolution}E-6") if isinstance(score, timedelta) else score


def new_id() -> str:
    return os.urandom(12).hex()


def id_text(value: AnyId, field: str) -> str:
    """Validate an id for a URL path, where an empty one would select another route."""
    if type(value) is not str:
        value = plain(value)
        if type(value) not in (str, int):
            raise Error("invalid", f"`{field}` is {shown(value)}. Send text or a whole number.")
    return checked_text(value, field)


def reason_text(reason: object) -> str | None:
    text: str | None = checked(cast(Any, Reason), reason, "reason")
    return text
