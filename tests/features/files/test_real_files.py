"""Public files, against figures worked out without Laurels."""

STEPS = {"player": "Id", "score": "StepTotal", "at": "ActivityDay"}


def test_daily_steps_add_up_and_count_once(files, shared):
    content = shared("fitbit/dailySteps_merged.csv")
    rules = {"keep": "sum", "windows": ["all", "daily", "weekly"]}
    first, again = (files.load(content, **STEPS, rules=rules) for _ in range(2))
    assert (first.created, first.rows, first.counted) == (True, 940, 940)
    assert (again.created, again.counted, again.duplicate) == (False, 0, 940)
    assert len(files.top()) == 33
    assert files.top(limit=5) == [
        ("8877689391", 497241),
        ("8053475328", 457662),
        ("1503960366", 375619),
        ("2022484408", 352490),
        ("4388161847", 335232),
    ]
    week = files.top(limit=3, window="weekly", period="2016-W17")
    assert week == [("8877689391", 111014), ("1503960366", 96854), ("7007744171", 91416)]
    day = files.top(limit=3, window="daily", period="2016-04-12")
    assert day == [("8877689391", 23186), ("8053475328", 18060), ("7007744171", 14172)]


def test_the_best_day_of_steps_keeps_its_date(files, shared):
    files.load(shared("fitbit/dailySteps_merged.csv"), **STEPS)
    assert [(entry.player, entry.score, str(entry.at.date())) for entry in files.entries(limit=3)] == [
        ("1624580081", 36019, "2016-05-01"),
        ("8877689391", 29326, "2016-04-16"),
        ("8053475328", 22988, "2016-04-24"),
    ]


def test_goals_are_counted_with_repeats_and_without_unknown_scorers(files, shared):
    content = shared("football/goalscorers.csv")
    line = next(number for number, row in enumerate(content.split(b"\n"), 1) if row.split(b",")[4] == b"NA")
    assert f"Line {line}: The player 'NA'" in files.refusal(content, count=True).detail

    options = {"count": True, "skip_bad": True, "rules": {"windows": ["all", "yearly"], "ties": "shared"}}
    first, again = (files.load(content, **options) for _ in range(2))
    assert (first.rows, first.counted, first.skipped) == (47914, 47870, 44)
    assert (again.counted, again.duplicate) == (0, 47870)
    assert len(files.exported_rows()) == 15349
    assert files.top(limit=5) == [
        ("Cristiano Ronaldo", 124),
        ("Harry Kane", 75),
        ("Lionel Messi", 71),
        ("Robert Lewandowski", 69),
        ("Romelu Lukaku", 67),
    ]
    assert {(e.rank, e.player, e.score) for e in files.entries(limit=4, window="yearly", period="2022")} == {
        (1, "Kylian Mbappé", 10),
        (1, "Vincent Aboubakar", 10),
        (3, "Aleksandar Mitrović", 8),
        (3, "Lionel Messi", 8),
    }


def test_a_social_graph_imports_both_ways(files, shared):
    result = files.load_friends(shared("friends/facebook_combined.txt"))
    assert (result.pairs, result.players) == (88234, 4039)
    assert len(files.friends("107")) == 1045
    assert "0" in files.friends("1") and "1" in files.friends("0")
