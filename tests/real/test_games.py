"""Two large games with the same ids, and a limited key beside them."""

import numpy as np
import polars as pl

from tests.real.datasets import labels
from tests.real.installation import KEY, Client
from tests.real.sizes import IMPORTED_ROWS


def test_imports_of_the_same_ids_by_another_game_and_by_a_limited_key_rename_nobody(laurels, tmp_path):
    numbers = np.arange(IMPORTED_ROWS)
    for word in ("Ada", "Bo", "Mallory"):
        columns = {"player": labels("p", numbers), "name": labels(word, numbers), "score": numbers}
        pl.DataFrame(columns).write_csv(tmp_path / f"{word}.csv")
    last = IMPORTED_ROWS - 1

    with laurels.serving(tmp_path / "data") as server:
        chess = server.admin.ok("POST", "/v1/keys", {"role": "admin", "game": "chess"})["key"]
        limited = server.admin.ok("POST", "/v1/keys", {"role": "admin", "boards": ["level-*"]})["key"]
        for board, word, key in (
            ("arena", "Ada", KEY),
            ("blitz", "Bo", chess),
            ("level-1", "Mallory", limited),
        ):
            said = laurels("import", board, tmp_path / f"{word}.csv", "--url", server.url, "--key", key)
            assert ("ignored" in said) == (key == limited)
        for board, word in (("arena", "Ada"), ("blitz", "Bo"), ("level-1", "Ada")):
            page = server.admin.get(f"/v1/boards/{board}/top")
            leader = page["entries"][0]
            assert (page["total"], leader["player"], leader["name"]) == (
                IMPORTED_ROWS,
                f"p{last}",
                f"{word}{last}",
            )
        assert Client(server.url, chess).get("/v1/players/p0")["name"] == "Bo0"
        assert Client(server.url, chess)("GET", "/v1/boards/arena/top").status == 404
        assert Client(server.url, limited)("PUT", "/v1/players/p0", {"name": "Mallory"}).status == 403
        assert server.admin.ok("POST", "/v1/verify")["players"] == 2 * IMPORTED_ROWS
