"""Public data sets, imported and read through the command line."""

from pathlib import Path

import pytest

DATA = Path(__file__).parents[3] / "shared/data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")


def best(cli, line):
    return [(entry["player"], entry["score"]) for entry in cli(f"{line} -f json").json()["entries"]]


def test_daily_steps_give_the_known_totals_however_often_imported(anywhere):
    line = "import steps --player Id --score StepTotal --at ActivityDay --keep sum --windows all,daily,weekly"
    for outcome in ("940 counted.", "0 counted, 940 already there."):
        assert outcome in anywhere(line, DATA / "fitbit/dailySteps_merged.csv").out
        table = anywhere("top steps")
        assert "33 players" in table.out
        assert [row[1:3] for row in table.rows()[3:8]] == [
            ["8877689391", "497241"],
            ["8053475328", "457662"],
            ["1503960366", "375619"],
            ["2022484408", "352490"],
            ["4388161847", "335232"],
        ]
        assert best(anywhere, "top steps -n 3 --window weekly --period 2016-W17") == [
            ("8877689391", 111014),
            ("1503960366", 96854),
            ("7007744171", 91416),
        ]
        assert best(anywhere, "top steps -n 3 --window daily --period 2016-04-12") == [
            ("8877689391", 23186),
            ("8053475328", 18060),
            ("7007744171", 14172),
        ]


def test_goals_give_the_known_scorers_however_often_imported(anywhere):
    line = "import goals --player scorer --at date --count --skip-bad --keep sum --windows all,yearly"
    for outcome in ("47,870 counted, 44 skipped.", "0 counted, 47,870 already there, 44 skipped."):
        assert outcome in anywhere(line, DATA / "football/goalscorers.csv").out
        assert "15,349 players" in anywhere("top goals").out
        assert best(anywhere, "top goals -n 5") == [
            ("Cristiano Ronaldo", 124),
            ("Harry Kane", 75),
            ("Lionel Messi", 71),
            ("Robert Lewandowski", 69),
            ("Romelu Lukaku", 67),
        ]
        assert dict(best(anywhere, "top goals -n 4 --window yearly --period 2022")) == {
            "Kylian Mbappé": 10,
            "Vincent Aboubakar": 10,
            "Aleksandar Mitrović": 8,
            "Lionel Messi": 8,
        }
