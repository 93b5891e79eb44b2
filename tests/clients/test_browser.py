"""The TypeScript package in Chromium, on a page from another origin than the server's."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.pages.conftest import browser  # noqa: F401
from tests.programs import HOST

PROGRAM = """async ({ url, name, token }) => {
  const { Laurels } = await import("/node_modules/laurels/dist/index.js");
  const board = new Laurels(url, { key: "expired", renewToken: () => token }).board(name);
  window.live = board.live();
  const { score } = await board.rank("steam/ada");
  const refusal = await board.top({ window: "daily" }).catch((error) => error.code);
  return [typeof score, String(score), refusal, (await window.live.next()).value.total];
}"""


def test_a_page_renews_its_token_reads_and_follows(browser, node_project, server, db, name):  # noqa: F811
    board = db.set_board(name, game=name)
    board.submit("steam/ada", 2**53 + 1)
    given = {"url": server.url, "name": name, "token": db.make_token("steam/ada", game=name).token}
    files = partial(SimpleHTTPRequestHandler, directory=node_project)
    with ThreadingHTTPServer((HOST, 0), files) as site, browser.new_page() as page:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        page.goto(f"http://{HOST}:{site.server_port}/")
        assert page.evaluate(PROGRAM, given) == ["bigint", str(2**53 + 1), "unknown_window", 1]
        board.submit("bo", 1)
        assert page.evaluate("async () => (await window.live.next()).value.total") == 2
        site.shutdown()
