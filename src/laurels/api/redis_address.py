"""Reading a redis:// address. Needs the `cluster` extra."""

from typing import Any
from urllib.parse import urlsplit

from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from laurels.api.errors import Error

_TIMEOUT_SECONDS = 3


def connection_options(address: str, whose: str) -> dict[str, Any]:
    """redis-py's options for a redis:// URL. `whose` starts the error message, as in "The index's"."""
    try:
        parts, options = urlsplit(address), parse_url(address)
        # An @ after the host means that a / ? or # in the password ended the host too early.
        is_valid = parts.scheme != "unix" and parts.hostname and address.count("@") == parts.netloc.count("@")
    except ValueError:
        is_valid = False
    if not is_valid:
        raise Error(
            "invalid",
            f"{whose} address is not like redis://user:password@host:6379, or rediss:// for TLS. "
            "Percent-encode any special characters in the password.",
        )
    timeouts = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
    return {**timeouts, **options, "protocol": 2, "decode_responses": False, "retry": Retry(NoBackoff(), 0)}
