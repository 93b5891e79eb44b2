"""Authenticating a caller by their API key or player token."""

import hmac
from collections.abc import Iterable
from datetime import UTC, datetime

import jwt

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.players import Token
from laurels.dispatch.permissions import KEYLESS, Caller
from laurels.dispatch.service import Service
from laurels.features.keys.handlers import key_for, key_with_id
from laurels.features.keys.reach import Reach
from laurels.rules.player_flags import ERASED

# Verifying a token costs more than a rank query, so callers are cached by their Authorization header. The
# lookup resists timing attacks: a dict compares bytes only after their salted 64-bit hashes match.
_REMEMBERED_CALLERS = 50_000
_ALGORITHM = "HS256"

TEMPORARY_KEY_PREFIX = "lk_temporary_"
"""Of the key that a server makes for local commands. All share one id, so their tokens outlive a restart."""
_TEMPORARY_KEY_ID = "local"


class Credentials:
    """Identifies a caller from their key or token.

    `admin_keys` are extra admin keys that are not in the ledger. Only this object accepts them.
    """

    def __init__(self, service: Service, admin_keys: Iterable[str] = ()) -> None:
        self._service = service
        self._unstored = {  # their ids, by the hash of the secret
            (hashed := self._hashed(secret)): _TEMPORARY_KEY_ID
            if secret.startswith(TEMPORARY_KEY_PREFIX)
            else hashed
            for secret in admin_keys
        }
        self._remembered: dict[bytes, Caller] = {}
        self._reloads = service.store.reloads

    def caller(self, authorization: bytes | None) -> Caller:
        if authorization is None:
            return KEYLESS
        if self._reloads != self._service.store.reloads:
            self._remembered, self._reloads = {}, self._service.store.reloads
        caller = self._remembered.get(authorization)
        if caller is None:
            caller = self._identify(authorization)
        self.check_alive(caller)
        return caller

    def check_alive(self, caller: Caller) -> None:
        """Raises `unauthorized` if the key was revoked, the token expired, or its player was erased."""
        if caller is KEYLESS:
            return
        service = self._service
        if key_with_id(service.store, caller.key_id) is None and caller.key_id not in self._unstored.values():
            raise _unknown()
        if caller.role == "token":
            # An expiry too far in the future means that the token was issued while the clock was ahead.
            if (
                not 0
                < caller.expires - service.now().timestamp()
                <= limits.TOKEN_SECONDS + limits.FUTURE_SECONDS
            ):
                raise Error("unauthorized", "This token has expired. Ask your server for a new one.")
            players = service.store.reader.players
            if caller.viewer >= players.count or players.flags(caller.viewer) & ERASED:
                raise _unknown()

    def token(self, maker: Caller, player_number: int) -> Token:
        expires = int(self._service.now().timestamp()) + limits.TOKEN_SECONDS
        claims = {"sub": str(player_number), "key": maker.key_id, "exp": expires}
        claims["who"] = self._who(player_number)
        return Token(
            jwt.encode(claims, self._service.store.secret, _ALGORITHM), datetime.fromtimestamp(expires, UTC)
        )

    def _identify(self, authorization: bytes) -> Caller:
        scheme, _, secret = authorization.decode("latin-1").partition(" ")
        if scheme.lower() != "bearer":
            raise Error(
                "unauthorized", "`Authorization` must be the word Bearer, a space, and a key or token."
            )
        secret = secret.removeprefix(" ")
        if key := key_for(self._service.store, secret):
            caller = Caller(key.role, key.id, _reach(key.boards), game=key.game)
        elif key_id := self._unstored.get(self._hashed(secret)):
            caller = Caller("admin", key_id)
        else:
            caller = self._token_holder(secret)
        if len(self._remembered) >= _REMEMBERED_CALLERS:
            self._remembered.clear()
        self._remembered[authorization] = caller
        return caller

    def _token_holder(self, token: str) -> Caller:
        try:
            # `check_alive` checks the expiry, using the service's clock.
            claims = jwt.decode(
                token, self._service.store.secret, [_ALGORITHM], options={"verify_exp": False}
            )
        except jwt.InvalidTokenError:
            raise _unknown() from None
        if claims.get("who") != self._who(int(claims["sub"])):
            raise _unknown()
        key = key_with_id(self._service.store, claims["key"])
        boards = _reach(key.boards) if key else None
        game = self._service.store.reader.players.game_of(player := int(claims["sub"]))
        return Caller("token", claims["key"], boards, player, claims["exp"], game)

    def _who(self, player_number: int) -> str:
        # Binds a token to the player's id, since a restore from backup can reassign player numbers.
        players = self._service.store.reader.players
        player = players.stored_id(player_number).encode() if 0 <= player_number < players.count else b""
        return hmac.digest(self._service.store.secret, b"who\0" + player, "sha256")[:8].hex()

    def _hashed(self, secret: str) -> str:
        # A keyed hash, so that neither tokens nor timing reveal the secret. It is stable across restarts, so
        # tokens stay valid if the server is given the same key.
        return hmac.digest(self._service.store.secret, b"key id\0" + secret.encode(), "sha256")[:16].hex()


def _reach(boards: list[str] | None) -> Reach | None:
    return None if boards is None else Reach(boards)


def _unknown() -> Error:
    return Error("unauthorized", "This key or token is unknown, or has been revoked. Use a current one.")
