"""Those who only talk to a server do not wait for the engine's libraries."""

import subprocess
import sys

PROGRAM = """
import sys, laurels, laurels.aio
with laurels.connect(*sys.argv[1:]) as db:
    board = db.set_board("arena")
    board.submit_many([{"player": "ada", "score": 1.0}])
    assert "ada" in board.ranks(["ada"])._repr_html_()
print(*sorted({"numpy", "numba", "polars", "pandas", "pyarrow", "httpx"} & set(sys.modules)))
"""


def test_the_http_client_imports_no_heavy_library(server, remote):
    command = [sys.executable, "-c", PROGRAM, server.url, server.key]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "\n"
