"""Stores the settings of digests and webhooks, which the queue calls targets."""

import secrets
from collections.abc import Iterator
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import msgspec

from laurels.api.digests import DigestSettings, WebhookSettings
from laurels.api.errors import Error
from laurels.api.values import checked_text
from laurels.features.digests.queue.plans import encoded
from laurels.rules.games import qualified, split
from laurels.rules.times import MINUTE
from laurels.store import Execute, check_target, checksum

Settings = TypeVar("Settings", bound=DigestSettings | WebhookSettings)

_NAMES: dict[type, str] = {DigestSettings: "digest", WebhookSettings: "webhook"}
_TYPES = {name: kind for kind, name in _NAMES.items()}


class Named(Protocol):
    """A request about one target. Each game has its own names."""

    name: str

    @property
    def chosen_game(self) -> str: ...


class Target(NamedTuple, Generic[Settings]):
    id: str
    game: str
    name: str
    settings: Settings
    covered: int  # all is enqueued up to here: an instant for a digest, a log position for a webhook
    disabled: str | None  # the reason, if the receiver answered 410


def _select(execute: Execute, condition: str, *parameters: str) -> Iterator[Target[Any]]:
    query = f"SELECT target, kind, name, settings, covered, disabled, checksum FROM targets WHERE {condition}"
    for id, kind, name, settings, covered, disabled, stored_checksum in execute(query, parameters):
        check_target(name, settings, stored_checksum)
        yield Target(id, *split(name), msgspec.json.decode(settings, type=_TYPES[kind]), covered, disabled)


def every(execute: Execute, kind: type[Settings]) -> list[Target[Settings]]:
    """The targets of this kind in all games, in order of name."""
    return sorted(_select(execute, "kind = ?", _NAMES[kind]), key=lambda target: target.name)


def in_game(execute: Execute, kind: type[Settings], game: str) -> list[Target[Settings]]:
    return [target for target in every(execute, kind) if target.game == game]


def with_id(execute: Execute, id: str) -> Target[Any]:
    return next(_select(execute, "target = ?", id))


def find(execute: Execute, kind: type[Settings], wanted: Named) -> Target[Settings] | None:
    name = qualified(wanted.chosen_game, checked_text(wanted.name, "name"))
    return next(_select(execute, "kind = ? AND name = ?", _NAMES[kind], name), None)


def named(execute: Execute, kind: type[Settings], wanted: Named) -> Target[Settings]:
    if (target := find(execute, kind, wanted)) is None:
        word, name = _NAMES[kind], wanted.name
        raise Error(f"{word}_not_found", f"There is no {word} {name!r}. List the {word}s, or set this one.")
    return target


def save(execute: Execute, wanted: Named, settings: Settings, covered: int) -> Target[Settings]:
    """Creates or updates a target.

    It clears a Retry-After delay or a 410, since the new settings may name another receiver.
    """
    text, name = encoded(settings), qualified(wanted.chosen_game, wanted.name)
    ((id,),) = execute(
        """INSERT INTO targets (target, kind, name, settings, covered, checksum) VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT (kind, name) DO UPDATE
        SET settings = excluded.settings, covered = excluded.covered, held_until = 0, disabled = NULL,
            checksum = excluded.checksum
        RETURNING target""",
        (secrets.token_hex(8), _NAMES[type(settings)], name, text, covered, checksum(text.encode())),
    )
    return Target(id, *split(name), settings, covered, None)


def advance(execute: Execute, target: Target[Any], covered: int) -> bool:
    """Compare-and-set: move `covered`, unless the target has changed since the caller read it."""
    if is_unchanged := target in _select(execute, "target = ?", target.id):
        execute("UPDATE targets SET covered = ? WHERE target = ?", (covered, target.id))
    return is_unchanged


def set_ended_through(execute: Execute, webhook: Target[WebhookSettings], instant: int) -> None:
    text = encoded(msgspec.structs.replace(webhook.settings, ended_through=instant))
    statement = "UPDATE targets SET settings = ?, checksum = ? WHERE target = ?"
    execute(statement, (text, checksum(text.encode()), webhook.id))


def delete(execute: Execute, target: Target[Any]) -> None:
    execute("DELETE FROM targets WHERE target = ?", (target.id,))


def reserve_rate(execute: Execute, id: str, earliest: int, length: int) -> int | None:
    """Reserve `length` microseconds of the target's rate, and return when they begin."""
    found = execute(
        """UPDATE targets SET free_at = CASE WHEN free_at BETWEEN ? AND ? THEN free_at ELSE ? END + ?
        WHERE target = ? RETURNING free_at""",
        # A reservation over 5 minutes away was made while the system clock was ahead, so ignore it.
        (earliest, earliest + 5 * MINUTE, earliest, length, id),
    )
    return int(found[0][0]) - length if found else None


def hold(execute: Execute, id: str, until: int) -> None:
    execute("UPDATE targets SET held_until = ? WHERE target = ? AND held_until < ?", (until, id, until))


def set_disabled(execute: Execute, id: str, reason: str | None) -> None:
    execute("UPDATE targets SET disabled = ? WHERE target = ?", (reason, id))


def is_paused(execute: Execute) -> bool:
    return bool(execute("SELECT 1 FROM delivery_pause", ()))


def set_paused(execute: Execute, paused: bool) -> None:
    execute("DELETE FROM delivery_pause", ())
    if paused:
        execute("INSERT INTO delivery_pause VALUES (1)", ())
