"""Keys. Only a keyed hash of each secret is stored, so finding one tells a timer nothing of the secret."""

import hashlib
import secrets

import msgspec

from laurels.api.errors import Error
from laurels.api.keys import CreateKey, Key, Keys, ListKeys, NewKey, RevokeKey, Role
from laurels.api.values import checked_text
from laurels.engine.core import Core
from laurels.ledger import events
from laurels.rules.times import moment


def _digest(core: Core, secret: str) -> bytes:
    return hashlib.blake2b(secret.encode(errors="replace"), key=core.ledger.secret, digest_size=32).digest()


def key_for(core: Core, secret: str) -> Key | None:
    facts = core.state.facts
    return facts.keys.get(facts.key_ids.get(_digest(core, secret), ""))


def key_with_id(core: Core, id: str) -> Key | None:
    return core.state.facts.keys.get(id)


def add_key(core: Core, secret: str, role: Role, name: str | None, boards: list[str] | None = None) -> Key:
    with core.writing() as draft:
        if (key := key_for(core, secret)) is None:
            key = Key(secrets.token_hex(6), role, boards, name, moment(draft.now))
            draft.add(events.KeyAdded(key, _digest(core, secret)))
    return key


def create_key(core: Core, request: CreateKey, viewer: int) -> NewKey:
    if request.name is not None:
        checked_text(request.name, "name")
    if request.boards == []:
        raise Error("invalid", "`boards` is empty. Name at least one, or leave it out for all boards.")
    for board in request.boards or ():
        checked_text(board, "boards")
    secret = f"lk_{secrets.token_urlsafe(24)}"
    key = add_key(core, secret, request.role, request.name, request.boards)
    return NewKey(**msgspec.structs.asdict(key), key=secret)


def list_keys(core: Core, request: ListKeys, viewer: int) -> Keys:
    return Keys(list(core.state.facts.keys.values()))


def revoke_key(core: Core, request: RevokeKey, viewer: int) -> None:
    with core.writing() as draft:
        if key_with_id(core, request.id) is None:
            raise Error("key_not_found", "There is no key with that id. List the keys to see their ids.")
        draft.add(events.KeyRevoked(request.id))
