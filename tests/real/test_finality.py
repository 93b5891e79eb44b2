"""Final results, on a board with a month of days whose players tie exactly."""

import json

from tests.real.sizes import scaled

MONTH = """
import json, sys
from datetime import UTC, date, datetime, timedelta
import numpy as np, polars as pl
import laurels

folder, rows = sys.argv[1], np.arange(int(sys.argv[2]))
days = [date(2030, 3, 1) + timedelta(day) for day in range(30)]
steps = pl.DataFrame({"player": rows // 30, "score": rows * 7919 % 101, "clan": rows // 30 % 50})
steps.with_columns(at=np.datetime64(days[0]) + rows % 30).write_csv(f"{folder}/steps.csv")

def results(board):
    pages = [(board.top(1000, period=str(day)), board.segments("clan", period=str(day))) for day in days]
    entries = [[(entry.rank, entry.player, entry.score) for entry in page.entries] for page, _ in pages]
    return sorted({page.revision for page, _ in pages}), entries, [teams.entries for _, teams in pages]

with laurels.open(f"{folder}/data", clock=lambda: datetime(2030, 4, 2, tzinfo=UTC)) as db:
    board = db.board("steps")
    board.import_file(f"{folder}/steps.csv", rules={"windows": ["daily"], "segments": ["clan"]})
    _, entries, teams = results(board)
    private, erased, banned = (player for _, player, _ in entries[0][:3])
    db.set_player(private, visibility="private", attrs={"clan": "new"})
    db.erase_player(erased)
    db.rebuild()
    entries = [[(rank, None if id == erased else id, score) for rank, id, score in day] for day in entries]
    unchanged = results(board) == ([0], entries, teams)
    db.set_player(banned, banned=True)
    try:
        db.set_board("steps", retain_days=1)
    except laurels.Error as error:
        print(json.dumps([unchanged, results(board)[0], error.detail]))
    db.verify()
"""


def test_finished_periods_change_only_with_their_revision(laurels, tmp_path):
    count = scaled(1_500_000) // 30 * 30
    unchanged, revisions, refusal = json.loads(laurels.python(MONTH, tmp_path, count))
    assert (unchanged, revisions) == (True, [1])
    assert f"remove {count:,} reports" in refusal
