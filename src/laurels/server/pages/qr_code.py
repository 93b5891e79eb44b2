"""The QR code on a board's big screen."""

from functools import lru_cache
from io import BytesIO
from urllib.parse import parse_qs, unquote

from laurels.api.errors import Error
from laurels.server.calls import Call

# A longer address makes a code too fine to scan across a room, and takes longer to draw.
_URL_BYTES = 400


def send_qr_code(call: Call) -> None:
    """The page sends its own address as `url`, since a server behind a proxy does not know it."""
    url = parse_qs(call.query.decode("latin-1")).get("url", [""])[0]
    is_page = unquote(url.partition("?")[0]).endswith(f"/b/{call.fields['board']}")
    if not (is_page and url.startswith(("http://", "https://")) and url.isascii() and len(url) <= _URL_BYTES):
        raise Error(
            "invalid", f"`url` must be the address of this board's page, in up to {_URL_BYTES} bytes."
        )
    call.respond(_drawn(url))


@lru_cache(64)
def _drawn(url: str) -> bytes:
    import segno  # Most servers never need it.

    # Comparing all eight masks would hold up other requests several times as long.
    segno.make_qr(url, error="M", mask=2).save(svg := BytesIO(), "svg", light="#fff", omitsize=True)
    return svg.getvalue()
