"""Posts events signed as Standard Webhooks, over one connection that is kept open."""

import base64
import hmac
import time
from collections.abc import Callable

from urllib3.connection import HTTPConnection, HTTPException, HTTPSConnection
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from laurels.api.errors import Error
from laurels.features.digests.channels import outcomes
from laurels.features.digests.channels.addresses import checked_url, is_forbidden
from laurels.features.digests.channels.outcomes import SENT, Fate, Verdict

_REPLY_BYTES = 65_536
_LONGEST_WAIT_SECONDS = 86_400


def signing_key(secret: str) -> bytes:
    encoded = secret.removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if not 24 <= len(key) <= 64:
        raise Error(
            "invalid",
            "`secret` must be `whsec_` and then 24 to 64 random bytes in base64. "
            'Make one with: echo "whsec_$(openssl rand -base64 32)"',
        )
    return key


def signature(key: bytes, event_id: str, timestamp: int, body: bytes) -> str:
    mac = hmac.new(key, f"{event_id}.{timestamp}.".encode(), "sha256")
    mac.update(body)
    return "v1," + base64.b64encode(mac.digest()).decode()


class Endpoint:
    """A connection to one webhook receiver. It is not thread-safe."""

    def __init__(self, url: str, secret: str) -> None:
        parts = checked_url(url, "url")
        self._key = signing_key(secret)
        self._path = parts.request_uri
        kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        host = str(parts.host).strip("[]")
        self._connection = kind(host, parts.port or kind.default_port, timeout=outcomes.TIMEOUT_SECONDS)

    def post(self, event_id: str, body: bytes, pace: Callable[[], None]) -> Verdict:
        connection = self._connection
        try:
            # Not through a pool: the peer must be checked, and the handshake done, before `pace`.
            if not connection.is_connected:
                connection.close()
                connection.connect()
                if connection.sock and is_forbidden(connection.sock.getpeername()[0]):
                    connection.close()
                    return Verdict(Fate.HALTED, "The URL's host resolves to a forbidden address.")
            pace()
            # The receiver compares this with its own clock, so it is the real time.
            timestamp = int(time.time())
            headers = {
                "content-type": "application/json",
                "user-agent": "laurels",
                "webhook-id": event_id,
                "webhook-timestamp": str(timestamp),
                "webhook-signature": signature(self._key, event_id, timestamp, body),
            }
            connection.request("POST", self._path, body, headers, preload_content=False)
            reply = connection.getresponse()
            reply.read(_REPLY_BYTES, decode_content=False)
            if not reply.isclosed():
                connection.close()
        except (OSError, HTTPException, HTTPError) as error:
            connection.close()
            # The error's own text may hold the address, which can be a secret.
            cause = getattr(error.__cause__ or error, "strerror", None) or type(error).__name__
            return Verdict(Fate.RETRY, f"No reply from the receiver ({cause}).")
        return _verdict(reply.status, retry_after(reply.headers.get("retry-after")))

    def close(self) -> None:
        self._connection.close()


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, or None if it is missing or malformed."""
    try:
        return Retry(retry_after_max=_LONGEST_WAIT_SECONDS).parse_retry_after(header or "")
    except (InvalidHeader, ValueError, OverflowError):
        return None


def _verdict(status: int, wait_seconds: float | None) -> Verdict:
    if 200 <= status < 300:
        return SENT
    reason = f"The receiver answered {status}."
    if status == 410:
        return Verdict(Fate.DISABLED, reason)
    if wait_seconds is not None or status in (429, 502, 504):
        return Verdict(Fate.RETRY, reason, 1 if wait_seconds is None else wait_seconds, slow_down=True)
    return Verdict(Fate.RETRY, reason)
