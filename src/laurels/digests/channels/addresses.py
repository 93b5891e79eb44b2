"""Which addresses a channel may send to.

Only an admin sets them, and a push gateway often sits on a private network, so those are allowed.
What is refused is where a cloud keeps its machines' credentials, and what is no host at all.
"""

from contextlib import suppress
from ipaddress import IPv6Address, ip_address

from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from laurels.api.errors import Error

# The metadata services outside the link-local ranges: AWS and Google over IPv6, and Alibaba Cloud.
_METADATA = {ip_address(text) for text in ("fd00:ec2::254", "fd20:ce::254", "100.100.100.200")}


def is_forbidden(address: str) -> bool:
    ip = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address):
        ip = ip.ipv4_mapped or ip
    return ip.is_link_local or ip.is_multicast or ip.is_unspecified or ip in _METADATA


def checked_url(text: str, setting: str) -> Url:
    """Looks nothing up. What a name resolves to is checked on each connection, before anything is sent."""
    try:
        url = parse_url(text)
        (url.host or "").encode("idna")
    except (LocationParseError, UnicodeError):
        raise Error("invalid", f"`{setting}` is not a URL. Send one like https://example.com/hook.") from None
    if url.scheme not in ("http", "https") or not url.host:
        raise Error("invalid", f"`{setting}` must start with https:// or http:// and name a host.")
    if url.auth:
        raise Error(
            "invalid", f"`{setting}` holds a user name or password, which would be read back. Remove it."
        )
    with suppress(ValueError):
        if is_forbidden(url.host.strip("[]")):
            raise Error(
                "invalid",
                f"`{setting}` is a link-local, multicast or cloud metadata address. Name the receiver's own.",
            )
    return url
