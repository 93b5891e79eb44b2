"""Checks the URL of a channel, against server-side request forgery.

Private addresses are allowed, since only an admin sets the URL and a push gateway is often on a private
network. Cloud metadata services, which hand out credentials, are refused, as are multicast and 0.0.0.0.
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
    """Does no DNS look-up. Callers check the peer's address on each connection, before sending."""
    try:
        url = parse_url(text)
        (url.host or "").encode("idna")
    except (LocationParseError, UnicodeError):
        raise Error("invalid", f"`{setting}` is not a URL. Send one like https://example.com/hook.") from None
    if url.scheme not in ("http", "https") or not url.host:
        raise Error("invalid", f"`{setting}` must start with https:// or http:// and name a host.")
    if url.auth:
        raise Error("invalid", f"`{setting}` is not kept secret, so remove its user name and password.")
    with suppress(ValueError):
        if is_forbidden(url.host.strip("[]")):
            fault = f"`{setting}` is a link-local, multicast or cloud metadata address."
            raise Error("invalid", f"{fault} Use the receiver's own address.")
    return url
