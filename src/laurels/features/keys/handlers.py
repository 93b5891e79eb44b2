"""Making, finding and revoking keys. Only a keyed hash of each is stored, which resists timing attacks."""

import hashlib
import secrets

import msgspec

from laurels.api.errors import Error
from laurels.api.keys import CreateKey, GetOwnKey, Key, Keys, ListKeys, NewKey, OwnKey, RevokeKey, Role
from laurels.api.values import checked_text
from laurels.features.keys.keyring import KeyAdded, KeyRevoked, Keyring
from laurels.rules.times import moment
from laurels.store import Reader, Store


def _hashed(store: Store, secret: str) -> bytes:
    return hashlib.blake2b(secret.encode(errors="replace"), key=store.secret, digest_size=32).digest()


def key_for(store: Store, secret: str) -> Key | None:
    keyring = store.reader.projection(Keyring)
    return keyring.keys.get(keyring.key_ids.get(_hashed(store, secret), ""))


def key_with_id(store: Store, id: str) -> Key | None:
    return store.reader.projection(Keyring).keys.get(id)


def add_key(store: Store, secret: str, role: Role, name: str | None) -> Key:
    with store.transaction() as transaction:
        if (key := key_for(store, secret)) is None:
            key = Key(secrets.token_hex(6), role, None, name, moment(transaction.now))
            transaction.add(KeyAdded(key, _hashed(store, secret)))
    return key


def create_key(store: Store, request: CreateKey, viewer: int) -> NewKey:
    if request.name is not None:
        checked_text(request.name, "name")
    if request.boards == []:
        raise Error("invalid", "`boards` is empty. Name at least one, or leave it out for all boards.")
    for board in request.boards or ():
        checked_text(board, "boards")
    request_id = None if request.request_id is None else checked_text(request.request_id, "request_id")
    secret, terms = f"lk_{secrets.token_urlsafe(24)}", (request.role, request.boards, request.name)
    with store.transaction() as transaction:
        keyring = transaction.projection(Keyring)
        repeated = (keyring.keys[id] for id, each in keyring.request_ids.items() if each == request_id)
        if (earlier := next((key for key in repeated if key.game == request.game), None)) is None:
            key = Key(secrets.token_hex(6), *terms, moment(transaction.now), request.game)
            transaction.add(KeyAdded(key, _hashed(store, secret), request_id))
            return NewKey(**msgspec.structs.asdict(key), key=secret)
    if (earlier.role, earlier.boards, earlier.name) != terms:
        raise Error(
            "conflict",
            f"The `request_id` {request_id!r} made a key with another `role`, `boards` or `name`. "
            "Send the same request to retry, or use a new id for a new key.",
        )
    return NewKey(**msgspec.structs.asdict(earlier), key=None)


def own_key(reader: Reader, request: GetOwnKey, viewer: int) -> OwnKey:
    """In process. A server answers from the caller's key."""
    return OwnKey(None, "admin", None, None)


def list_keys(reader: Reader, request: ListKeys, viewer: int) -> Keys:
    return Keys(
        [key for key in list(reader.projection(Keyring).keys.values()) if request.game in (None, key.game)]
    )


def revoke_key(store: Store, request: RevokeKey, viewer: int) -> None:
    with store.transaction() as transaction:
        if (key := key_with_id(store, request.id)) is None or request.game not in (None, key.game):
            raise Error("key_not_found", "There is no key with that id. List the keys to see their ids.")
        transaction.add(KeyRevoked(request.id))
