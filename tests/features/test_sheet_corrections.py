"""What `--replace-import` and `--only-window` did outlasts a crash, a rebuild and compaction."""

import pytest

from laurels.api.reports import ListReports
from laurels.api.standings import Top
from laurels.api.transfer import Import
from laurels.api.upkeep import Compact, Verify
from tests.features.test_imports import interrupt, once_at

pytestmark = pytest.mark.usefixtures("tiny")


@pytest.fixture
def load(deployment, tmp_path):
    def load(scores, progress=lambda *step: None, **options):
        path = tmp_path / "sheet.csv"
        path.write_text("player,score\n" + "".join(f"{player},{score}\n" for player, score in scores.items()))
        return deployment.service.upload(Import("arena", **options), path, progress)

    return load


@pytest.mark.parametrize("stage", ["Committing", "Counting"])
def test_an_import_is_replaced_whole_or_not_at_all(deployment, load, stage):
    arena = deployment.board(keep="sum")
    old, new = {f"p{n}": 100 + n for n in range(90)}, {f"p{n}": n for n in range(40)}
    load(old)
    arena.submit("live", 1000)
    with pytest.raises(KeyboardInterrupt):
        load(new, once_at(stage, interrupt), replace_import=True)
    deployment.crash()
    expected = {"live": 1000} | (old if stage == "Committing" else new)
    for _ in deployment.lives():
        assert {player: score for _, player, score in arena.rows(limit=1000)} == expected
    deployment.call(Verify)


def test_one_windows_rows_and_replaced_rows_stay_so_after_compaction(deployment, clock, load):
    arena = deployment.board(keep="sum", windows=["all", "daily", "last7d"], retain_days=10)
    today = clock().date().isoformat()
    load({"ada": 120, "bo": 5})
    load({"ada": 99, "bo": 1}, date=today, only_window="daily")
    load({"ada": 20}, date=today, only_window="daily", replace_import=True)
    listed = arena.call(ListReports, player="ada").scores
    assert {each.score: each.only_window for each in listed} == {120: None, 99: "daily", 20: "daily"}
    for days in (0, 20):
        clock.advance(days=days)
        assert deployment.call(Compact).reports == (3 if days else 0)
        for _ in deployment.lives():
            assert arena.rows() == [(1, "ada", 120), (2, "bo", 5)]
            assert arena.rows(window="daily", period=today) == [(1, "ada", 20)]
            assert arena.rows(window="last7d", period=today) == []
            assert arena.call(Top, details=True).entries[0].count == 1
