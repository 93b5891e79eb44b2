"""The public page."""

import re
import signal
import sys
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

import laurels
from tests.pages.looking import HOSTILE_NAMES, are_cut, field, names, press, scores
from tests.servers import running_server

PHONE = {"width": 320, "height": 568}


def test_a_submitted_score_moves_the_open_page(page, visit, new_board):
    board = new_board(title="Spring cup")
    visit(board)
    expect(page.get_by_text("No scores yet")).to_be_visible()
    expect(page).to_have_title("Spring cup")
    board.submit_many(
        [{"player": player, "score": score} for player, score in [("a", 3), ("b", 2), ("c", 1)]]
    )
    expect(names(page)).to_have_text(["a", "b", "c"])
    page.get_by_role("link", name="c", exact=True).focus()
    board.submit("c", 1234)
    expect(names(page)).to_have_text(["c", "a", "b"])
    expect(scores(page)).to_have_text(["1,234", "3", "2"])
    expect(page.locator(".move")).to_have_text(["▲ 2", "▼ 1", "▼ 1"])
    expect(names(page).first).to_be_focused()


def test_a_frozen_board_says_so_until_it_is_lifted(page, visit, new_board, db):
    board = new_board({"a": 1})
    db.set_board(board.name, freeze_at=datetime.now(UTC))
    board.submit("b", 2)
    visit(board)
    expect(page.locator("#status")).to_have_text("Frozen")
    expect(names(page)).to_have_text(["a"])
    db.set_board(board.name, freeze_at=None)
    expect(names(page)).to_have_text(["b", "a"])
    expect(page.locator("#status")).to_have_text("Live")


def test_scores_are_shown_digit_for_digit(page, visit, new_board):
    visit(new_board({"a": 2**63 - 1, "b": 2**53 + 1, "c": -(2**53) - 3}))
    expected = ["9,223,372,036,854,775,807", "9,007,199,254,740,993", "-9,007,199,254,740,995"]
    expect(scores(page)).to_have_text(expected)
    fractions = ["9007199254.740993001", "1.500000000", "0.000000001", "0.000000000"]
    visit(new_board({text: Decimal(text) for text in fractions}, decimals=9))
    expect(scores(page)).to_have_text(["9,007,199,254.740993001", *fractions[1:]])
    expect(names(page)).to_have_text(fractions)


def test_whatever_people_wrote_is_shown_as_isolated_text(page, visit, db):
    markup = HOSTILE_NAMES[0]
    board = db.set_board(
        "a/b <i>", title=markup, public=True, segments=["team"], tiers=[{"name": markup, "top_rank": 1}]
    )
    for place, name in enumerate(HOSTILE_NAMES):
        board.submit(name, -place, name=name, attrs={"team": name})
    visit(board, f"player={quote(HOSTILE_NAMES[-1], safe='')}")
    expect(names(page).locator("bdi")).to_have_text(HOSTILE_NAMES)
    expect(names(page, "Neighbours")).to_have_text(HOSTILE_NAMES[-3:])
    expect(page.locator("#rivals li bdi")).to_have_text(HOSTILE_NAMES)
    expect(page.locator("h1")).to_have_text(markup)
    assert page.locator("body img, body script, body i").count() == 0


def test_the_choice_of_window_period_and_segment_is_in_the_address(page, visit, new_board, db):
    board = new_board(windows=["all", "monthly"], segments=["country"])
    for player, score, country in [("fr1", 5, "FR"), ("fr2", 4, "FR"), ("jp1", 7, "JP")]:
        db.set_player(player, attrs={"country": country}, since="2020-01-01")
        board.submit(player, score, at="2020-02-02", backfill=True)
    board.submit("today", 1)
    visit(board)
    expect(page.locator("#rivals li")).to_have_text([re.compile("France9$"), re.compile("Japan7$")])
    press(page, "Average")
    expect(page.locator("#rivals li")).to_have_text([re.compile("Japan7.00$"), re.compile("France4.50$")])
    press(page, "Monthly")
    expect(names(page)).to_have_text(["today"])
    field(page, "Period").select_option("2020-02")
    expect(names(page)).to_have_text(["jp1", "fr1", "fr2"])
    field(page, "Segment").select_option("country:FR")
    expect(names(page)).to_have_text(["fr1", "fr2"])
    page.reload()
    expect(names(page)).to_have_text(["fr1", "fr2"])
    expect(page.locator("hgroup p")).to_have_text(re.compile("Final February 2020 · .*France · 2 players"))
    page.go_back()
    expect(names(page)).to_have_text(["jp1", "fr1", "fr2"])


def test_a_search_by_keyboard_finds_a_player_among_their_neighbours(page, visit, new_board, db, refusals):
    board = new_board()
    board.submit_many([{"player": f"p{place}", "score": -place} for place in range(1, 201)])
    db.set_player("p2", name="Hidden", visibility="anonymous")
    visit(board)
    expect(names(page).nth(1)).to_have_text("Anonymous")
    field(page, "Name or id").fill("p50 ")
    page.keyboard.press("Enter")
    expect(names(page, "Neighbours")).to_have_text(["p48", "p49", "p50", "p51", "p52"])
    expect(page.locator(".summary")).to_contain_text("#50 of 200 top 25%")
    press(page, "Lower →")
    expect(names(page).first).to_have_text("p11")
    field(page, "Name or id").fill("Hidden")
    expect(page.get_by_text("Nobody here matches")).to_be_visible()
    refusals.add(404)
    visit(board, "player=p2")
    expect(page.get_by_text("Nobody with the id “p2” is ranked here")).to_be_visible()
    assert "Hidden" not in page.content()


def test_the_countdown_runs_to_the_end_of_the_period(page, visit, new_board):
    end = datetime.now(UTC).replace(microsecond=0) + timedelta(days=30)
    board = new_board(windows=["season"], seasons=[{"name": "One", "start": "2020-01-01", "end": end}])
    page.clock.set_fixed_time(end - timedelta(days=2, hours=3, minutes=4, seconds=5))
    visit(board)
    expect(page.get_by_role("timer")).to_have_text("Ends in2d 03:04:05")
    page.clock.set_fixed_time(end - timedelta(seconds=9))
    expect(page.get_by_role("timer")).to_have_text("Ends in00:00:09")


def test_an_open_page_moves_on_to_a_new_period_by_itself(page, visit, new_board, db):
    board = new_board(
        windows=["season"], seasons=[{"name": "One", "start": "2020-01-01", "end": "2021-01-01"}]
    )
    board.submit("ada", 1, at="2020-06-01", backfill=True)
    visit(board)
    expect(page.get_by_role("timer")).to_contain_text("Ended")
    expect(names(page)).to_have_text(["ada"])
    db.set_board(board.name, seasons=[{"name": "Two", "start": "2021-01-01", "end": "2100-01-01"}])
    expect(page.get_by_text("No scores yet")).to_be_visible()
    expect(page.get_by_role("timer")).to_contain_text("Ends in")
    expect(field(page, "Period").locator("option")).to_contain_text(["Two", "One"])


def test_a_closed_board_looks_like_a_missing_one_even_on_an_open_page(page, visit, new_board, db, refusals):
    refusals.add(401)
    board = new_board({"ada": 1}, title="Secret plans")
    visit(board)
    expect(names(page)).to_have_text(["ada"])
    db.set_board(board.name, public=False)
    expect(page.get_by_text("No public board here")).to_be_visible()
    assert "Secret plans" not in page.content()
    seen = []
    for each in (board, db.board("missing")):
        status = visit(each).status
        expect(page.get_by_text("No public board here")).to_be_visible()
        seen.append((status, page.content()))
    assert seen[0] == seen[1]


def test_a_wrong_address_says_what_is_wrong(page, visit, new_board, refusals):
    refusals.add(422)
    visit(new_board({"ada": 1}), "segment=guild:x")
    expect(page.locator(".empty p")).to_have_text(re.compile(r"is not ranked by 'guild'\.$"))
    page.get_by_role("link", name="Show the board").click()
    expect(names(page)).to_have_text(["ada"])


def test_long_names_and_scores_fit_a_phone_and_the_top_fits_a_halls_screen(page, visit, new_board):
    board = new_board({f"{place}{'W' * 200}": 10**12 - place for place in range(12)}, title="W" * 100)
    page.set_viewport_size({"width": 360, "height": 740})
    visit(board)
    expect(scores(page).first).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.set_viewport_size({"width": 1920, "height": 1080})
    press(page, "Big screen")
    expect(field(page, "Name or id")).to_be_hidden()
    expect(scores(page).nth(9)).to_be_in_viewport(ratio=1)


def test_the_board_can_be_framed_and_the_console_cannot(page, site, new_board, tmp_path, refusals):
    refusals.add("frame-ancestors")
    board = new_board({"ada": 1})
    host = tmp_path / "host.html"
    host.write_text(f'<iframe src="{site.url}/b/{board.name}"></iframe><iframe src="{site.url}/"></iframe>')
    page.goto(host.as_uri())
    expect(names(page.locator("iframe").first.content_frame)).to_have_text(["ada"])
    assert not [url for url in page.requested if "/assets/console/" in url]


def test_the_demo_is_alive_previews_its_digest_and_outlasts_a_restart(page, tmp_path, refusals):
    refusals.update({"net::ERR_", 503})
    options = (tmp_path / "data", "--demo", "--demo-players", "300")
    with running_server(*options) as server:
        page.goto(f"{server.url}/#view=digest&name=demo-recap")
        field(page, "Key").fill(server.key)
        page.keyboard.press("Enter")
        press(page, "Preview")
        expect(page.locator("blockquote").first).to_contain_text("of 300.")
        page.goto(re.search(r"Watch it live: +(\S+)", server.output())[1])
        expect(page.locator(".move.up").first).to_be_visible()
        expect(page.locator("#rivals")).to_contain_text("United States")
        assert server.key not in server.output()
    expect(page.locator("#status")).to_have_text("Reconnecting")
    expect(names(page)).to_have_count(10)
    with running_server(*options, port=server.port):
        expect(page.locator("#status")).to_have_text("Live")


def test_a_plain_event_source_comes_back_by_itself_from_a_full_server(page, tmp_path):
    one_stream = "from laurels.api import limits; limits.STREAMS = 1"
    follow = "id => { (window[id] = new EventSource('/v1/boards/b/live')).onmessage = () => seen.push(id) }"
    program = (
        sys.executable,
        "-c",
        f"{one_stream}; import runpy; runpy.run_module('laurels', run_name='__main__')",
    )
    with running_server(tmp_path, program=program) as server, laurels.connect(server.url, server.key) as db:
        db.set_board("b", public=True)
        page.goto(f"{server.url}/")
        page.evaluate("window.seen = []")
        with page.expect_response("**/live"):
            page.evaluate(follow, "first")
        with page.expect_response("**/live"):
            page.evaluate(follow, "second")
        assert "second" not in page.evaluate("seen")
        page.evaluate("first.close(), new Promise((go) => second.addEventListener('message', () => go()))")
        assert page.evaluate("seen") == ["first", "second"]


def test_a_race_shows_times_and_pages_on_to_those_who_did_not_finish(page, visit, new_board):
    race = new_board(format="duration", order="asc", segments=["club+age"], tiebreak=["asc", "asc"])
    race.submit("racer", "1:02:03", tiebreak=[4, 0.5], attrs={"club": "Owls", "age": "70+"})
    race.submit("quitter", outcome="DNF")
    visit(race, "limit=1")
    expect(scores(page)).to_have_text(["1:02:0340.5"])
    expect(page.get_by_role("link", name="Owls+70+").locator("b")).to_have_text("1:02:03")
    press(page, "Lower →")
    expect(scores(page)).to_have_text(["DNF"])
    visit(race)
    page.get_by_role("link", name="Owls+70+").click()
    expect(names(page)).to_have_text(["racer"])


def test_with_local_days_a_players_card_is_of_the_leaders_day(page, visit, new_board, db):
    # These zones are 25 hours apart, so they never have the same date.
    board = new_board({"leader": 9}, windows=["daily"], local_days=True, timezone="Pacific/Pago_Pago")
    db.set_player("traveller", timezone="Pacific/Kiritimati")
    board.submit("traveller", 5, at=board.top().period)
    board.submit("traveller", 7)
    visit(board, "player=traveller")
    expect(page.locator(".summary")).to_contain_text("#2 of 2")


def test_a_name_is_found_as_it_is_typed_and_namesakes_are_told_apart(page, visit, new_board):
    board = new_board(show=["club"])
    reports = [{"player": f"bib-{place}", "score": -3 * place} for place in range(1, 5001)]
    reports[99] |= {"name": "Zoë Okafor", "attrs": {"club": "Owls"}}
    reports[4619] |= {"name": "Zoë Okafor", "attrs": {"club": "Larks"}}
    reports[4999] |= {"player": "Known By Id"}
    board.submit_many(reports)
    page.set_viewport_size(PHONE)
    visit(board)
    field(page, "Name or id").press_sequentially("oka zoe")
    expect(page.get_by_role("option")).to_contain_text(["bib-100 · Owls", "bib-4620 · Larks"])
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".summary")).to_have_text("Zoë Okafor#4,620 of 5,000 3 behind #4,619")
    expect(page.locator("#card")).to_be_focused()
    expect(page.locator(".summary")).to_be_in_viewport(ratio=1)
    field(page, "Name or id").fill("known by")
    press(page, "Find")
    expect(page.locator(".summary")).to_contain_text("#5,000")
    page.reload()
    expect(page.locator(".summary b")).to_be_in_viewport(ratio=1)
    names(page).last.click()
    expect(page.locator(".summary")).to_contain_text("#10 of")
    expect(page.locator(".summary")).to_be_in_viewport(ratio=1)


def test_a_runner_is_found_behind_better_names_among_many_namesakes_and_without_a_rank(
    page, visit, new_board, refusals
):
    refusals.add(404)
    board = new_board()
    names_in_order = ["Li Nan"] * 30 + ["Li Na"] * 25
    board.submit_many(
        {"player": f"li-{at}", "score": -at, "name": name} for at, name in enumerate(names_in_order)
    )
    board.submit("li-out", outcome="DNF", name="Li Na")
    visit(board)
    field(page, "Name or id").fill("li na")
    expect(page.get_by_role("option").first).to_contain_text("#31")
    press(page, "Show more")
    page.get_by_role("option", name="li-out").click()
    expect(page.locator(".summary b")).to_have_text("DNF")


def test_a_stalled_connection_is_noticed_and_made_again(page, visit, new_board, site):
    board = new_board({"ada": 1})
    page.clock.install()
    visit(board)
    expect(page.locator("#status")).to_have_text("Live")
    site.process.send_signal(signal.SIGSTOP)
    try:
        page.clock.fast_forward(21_000)
        expect(page.locator("#status")).to_have_text("Reconnecting")
    finally:
        site.process.send_signal(signal.SIGCONT)
    board.submit("bo", 2)
    page.clock.fast_forward(6000)
    expect(names(page)).to_have_text(["bo", "ada"])
    expect(page.locator("#status")).to_have_text("Live")


def test_an_open_page_follows_its_title_its_calendar_and_its_first_segments(page, visit, new_board, db):
    board = new_board(windows=["monthly"], segments=["country"], title="Old")
    page.clock.install()
    visit(board)
    expect(page.get_by_text("No scores yet")).to_be_visible()
    db.set_board(board.name, title="New", day_start="00:01")
    page.clock.set_fixed_time(board.periods().current.end - timedelta(seconds=9))
    page.clock.fast_forward(10_000)
    expect(page).to_have_title("New")
    expect(page.get_by_role("timer")).to_have_text("Resets in00:00:09")
    board.submit("newcomer", 1, attrs={"country": "FR"})
    expect(field(page, "Segment").locator("option")).to_contain_text(["Everyone", "France"])


def test_down_moves_through_the_segments_by_name_and_every_team_can_be_reached(page, visit, new_board):
    board, codes = new_board(segments=["country"]), ["AT", "AU", "BE", "CH", "DE", "ES", "FR", "GB", "JP"]
    board.submit_many(
        [{"player": code, "score": -place, "attrs": {"country": code}} for place, code in enumerate(codes)]
    )
    visit(board)
    expect(page.locator("#rivals li")).to_have_count(8)
    press(page.locator("#rivals"), "Lower →")
    expect(page.locator("#rivals li")).to_contain_text(["Japan"])
    expect(field(page, "Segment").locator("option")).to_have_count(10)
    field(page, "Segment").focus()
    for code in ("AU", "AT", "BE", "FR", "DE"):
        page.keyboard.press("ArrowDown")
        expect(names(page)).to_have_text([code])


def test_the_status_is_true_before_a_season_and_in_its_grace(page, visit, new_board):
    now = datetime.now(UTC).replace(microsecond=0)
    season = {"name": "One", "start": now + timedelta(days=2, hours=1), "end": now + timedelta(days=9)}
    board = new_board(windows=["season"], seasons=[season])
    visit(board)
    expect(page.locator(".empty")).to_contain_text("Not started yetThe first season starts on")
    expect(page.get_by_role("timer")).to_contain_text("Starts in2d")
    ended = {"name": "Zero", "start": now - timedelta(days=1), "end": now - timedelta(minutes=1)}
    visit(new_board(windows=["season"], seasons=[ended]))
    expect(page.get_by_role("timer")).to_contain_text("Ended")
    expect(page.locator("#status")).to_have_text("Provisional")


def test_a_careless_address_works_and_the_chosen_tab_adds_no_history(page, site, new_board):
    board = new_board({"ada": 1}, windows=["all", "daily"])
    page.goto(f"{site.url}/b/{board.name}/?limit=500&offset=x")
    expect(names(page)).to_have_text(["ada"])
    expect(page.locator("#status")).to_have_text("Live")
    assert page.url == f"{site.url}/b/{board.name}?limit=500&offset=x"
    steps = page.evaluate("history.length")
    press(page, "All time")
    assert page.evaluate("history.length") == steps


def test_seven_frames_of_one_server_all_follow_their_board(page, site, new_board, tmp_path):
    board, host = new_board({"ada": 1}), tmp_path / "host.html"
    host.write_text(f'<iframe src="{site.url}/b/{board.name}?view=hall"></iframe>' * 7)
    page.goto(host.as_uri())
    frames = [frame.content_frame for frame in page.locator("iframe").all()]
    expect(names(frames[-1])).to_have_text(["ada"])
    board.submit("bo", 2)
    for frame in frames:
        expect(names(frame)).to_have_text(["bo", "ada"])


def test_a_name_is_cut_at_its_end_and_only_after_its_tier_has_moved(page, visit, new_board):
    long, ordinary = "عبد الرحمن بن محمد " * 6 + "آخر", "Aleksandra Silva"
    board = new_board({long: 2, ordinary: 1}, tiers=[{"name": "Grandmaster of the realm", "top_rank": 2}])
    page.set_viewport_size(PHONE)
    visit(board)
    expect(names(page)).to_have_count(2)
    assert are_cut(names(page)) == [True, False]
    # A right-to-left name begins at its right edge.
    link, text = names(page).first.bounding_box(), names(page).first.locator("bdi").bounding_box()
    assert text["x"] + text["width"] == pytest.approx(link["x"] + link["width"], abs=1)
