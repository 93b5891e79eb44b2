"""The routes of the public page, the console, and the files that they load."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath
from urllib.parse import quote

from laurels.api.errors import Error
from laurels.dispatch import LOOK
from laurels.server.calls import Call
from laurels.server.pages.qr_code import send_qr_code
from laurels.server.routes import Handler, Route

_HTML = "text/html; charset=utf-8"
_ASSET_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
# With Trusted Types, the browser refuses to parse any string as markup.
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    b"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)
_EMBEDDABLE = [(b"content-security-policy", _POLICY), (b"referrer-policy", b"no-referrer")]
_UNFRAMED = [
    (b"content-security-policy", _POLICY + b"; frame-ancestors 'none'"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-opener-policy", b"same-origin"),
]
# A sandboxed frame has an opaque origin, so fetching its modules is a cross-origin request.
_ANY_ORIGIN = [(b"access-control-allow-origin", b"*")]


def page_routes() -> list[Route]:
    """The pages are static. They fetch all their data from the API."""
    return [
        Route("GET", "/", None, _page("console"), _HTML, _UNFRAMED),
        Route("GET", "/b/{board}", None, _page("board"), _HTML, _EMBEDDABLE),
        Route("GET", "/b/{board}/", None, _drop_slash),
        Route("GET", "/b/{board}/qr.svg", None, send_qr_code, _ASSET_TYPES[".svg"]),
        Route("GET", "/assets/{folder}/{file}", None, _send_asset, headers=_ANY_ORIGIN),
    ]


def _page(folder: str) -> Handler:
    page = (files(__name__) / folder / "index.html").read_bytes()
    return lambda call: call.respond(page)


async def _drop_slash(call: Call) -> None:
    """The address is relative, so that it holds behind a proxy that adds a prefix."""
    page, query = quote(call.fields["board"], safe="").encode(), call.query
    location = b"../%b%b" % (page, query and b"?" + query)
    call.reply(b"", call.route.head(308, None, [(b"location", location)]))


async def _send_asset(call: Call) -> None:
    folder, file = call.fields["folder"], call.fields["file"]
    if (content := _assets().get((folder, file))) is None:
        raise Error("not_found", "The pages have no such file. Load the page again.")
    call.reply(content, call.route.head(200, _ASSET_TYPES[PurePath(file).suffix]))


@cache
def _assets() -> dict[tuple[str, str], bytes]:
    """Loads every asset into memory, so that a caller's path is never used to open a file."""
    return {("shared", LOOK.name): LOOK.read_bytes()} | {
        (folder, file.name): file.read_bytes()
        for folder in ("shared", "board", "console")
        for file in (files(__name__) / folder).iterdir()
        if PurePath(file.name).suffix in _ASSET_TYPES
    }
