"""Running a competition from the console."""

from datetime import UTC, datetime, timedelta

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import laurels
from tests.features.digests.doubles.receiver import Receiver
from tests.pages.looking import HOSTILE_NAMES, confirm, field, names, press, sign_in
from tests.servers import running_server


def toast(page, text):
    expect(page.locator("#toast")).to_contain_text(text)


def test_members_are_added_disqualified_and_removed_and_the_trail_says_why(
    page, console, new_board, refusals
):
    refusals.add(404)
    board = new_board(entry="members", max_members=2)
    console(view="players", board=board.name)
    press(page, "Add members")
    field(page, "Player ids").fill("m-ada\n m-bo \n\n")
    confirm(page, "Add")
    expect(field(page, "Members")).to_contain_text("2 of 2 places")
    press(page.get_by_role("row", name="m-bo"), "Remove")
    expect(page.get_by_role("dialog")).to_contain_text("cannot be undone")
    confirm(page, "Remove")
    expect(field(page, "Members")).to_contain_text("1 of 2 places")
    page.get_by_role("link", name="m-ada").click()
    press(page, "Disqualify")
    expect(field(page, "Reason")).to_be_focused()
    page.keyboard.type(HOSTILE_NAMES[0])
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Reinstate")).to_be_visible()
    assert [(each.player, each.disqualified) for each in board.members().members] == [("m-ada", True)]
    field(page, "Board").get_by_role("link", name="Audit").click()
    newest = page.locator(".listing tbody tr").first.locator("td")
    expect(newest).to_contain_text(["Disqualify", "m-ada", "admin.key", HOSTILE_NAMES[0]])


def test_players_are_put_in_teams_renamed_and_given_friends(page, console, new_board, db):
    board = new_board({"t-ada": 5, "t-bo": 3, "t-cy": 1}, keep="sum", segments=["club"])
    console(view="teams", board=board.name)
    press(page, "Assign players")
    field(page, "Team").fill("Owls")
    field(page, "Player ids").fill("t-ada\nt-bo")
    confirm(page, "Assign")
    expect(page.locator(".listing td")).to_have_text(["1", "Owls", "2", "8"])
    page.get_by_role("link", name="Owls").click()
    expect(names(page)).to_have_text(["t-ada", "t-bo"])
    names(page).first.click()
    press(page, "Edit")
    field(page, "Name").fill("Ada")
    confirm(page, "Save")
    expect(field(page, "Profile").locator("h2")).to_have_text("Ada")
    press(page, "Edit friends")
    field(page, "Friends' ids").fill("t-bo")
    confirm(page, "Save")
    expect(names(page, "Friends")).to_have_text(["Ada", "t-bo"])
    assert db.player("t-ada").attrs == {"club": "Owls"}


def test_a_leagues_groups_are_listed_and_a_player_is_moved(page, console, new_board):
    league = {"size": 2, "divisions": ["bronze", "silver"], "promote": 1}
    board = new_board({"l-ada": 3, "l-bo": 2, "l-cy": 1}, windows=["yearly"], league=league)
    board.set_member("l-idle", division="silver")
    board.submit("l-idle", outcome="DNS")
    console(view="league", board=board.name)
    expect(page.locator(".groups h2").first).to_have_text("silver, group 3")
    field(page, "Division").select_option("bronze")
    expect(page.locator(".groups h2")).to_have_text(["bronze, group 1", "bronze, group 2"])
    expect(page.get_by_role("row", name="l-ada").get_by_label("Promotion zone")).to_be_visible()
    page.get_by_role("link", name="l-bo").click()
    press(page, "Change division")
    field(page.get_by_role("dialog"), "Division").select_option("silver")
    confirm(page, "Move")
    toast(page, "next seat is in silver")
    assert [each.division for each in board.members().members] == ["silver"] * 2


def test_a_period_is_settled_and_its_award_claimed(page, tmp_path):
    tiers = [{"name": "Winner", "top_rank": 1, "reward": {"gems": 50}}]
    then = datetime.now(UTC) - timedelta(days=3)
    with laurels.open(tmp_path / "data", clock=lambda: then) as db:
        db.set_board("cup", windows=["daily"], tiers=tiers, settle_after=30 * 86_400).submit("winner", 9)
    with running_server(tmp_path / "data") as server, laurels.connect(server.url, server.key) as db:
        sign_in(page, server, f"view=awards&board=cup&period={then:%F}")
        press(page, "Settle")
        confirm(page, "Settle")
        toast(page, "1 award given.")
        expect(field(page, "Winners")).to_contain_text("Settled")
        page.get_by_role("link", name="winner").click()
        field(page, "Unclaimed awards").wait_for()
        press(page, "Claim")
        confirm(page, "Claim")
        toast(page, 'Hand over {"gems":50}')
        assert db.awards("winner").awards == []
        page.go_back()
        expect(page.get_by_role("row", name="Claimed")).to_contain_text("winner")
        page.close()


def test_a_freeze_hides_later_scores_until_it_is_lifted(page, console, new_board, site):
    board = new_board({"early": 1})
    console(view="standings", board=board.name)
    page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=1))  # This laptop's clock is wrong.
    press(page, "Freeze")
    confirm(page, "Freeze")
    toast(page, "The freeze is set.")
    board.submit("later", 2)

    def public_total():
        return page.request.get(f"{site.url}/v1/boards/{board.name}/top").json()["total"]

    assert public_total() == 1
    press(page, "Lift freeze")
    confirm(page, "Reveal")
    toast(page, "The freeze is lifted.")
    assert public_total() == 2


def test_a_game_gets_friends_and_a_webhook_of_its_own(page, console, new_board, db, tmp_path, refusals):
    refusals.add(404)
    board = new_board(game="darts")
    (file := tmp_path / "pairs.csv").write_text("wer,wen\nada,bo\n")
    console(view="games")
    press(page.get_by_role("row", name="darts"), "Import friends")
    field(page, "File").set_input_files(file)
    field(page, "The first row is").select_option("A header")
    confirm(page, "Import")
    toast(page, "Imported 1 pair")
    assert db.friends("bo", game="darts").friends == ["ada"]

    page.get_by_role("row", name="darts").get_by_role("link", name="Webhooks").click()
    with Receiver() as receiver:
        press(page, "New webhook")
        field(page, "Name").fill("payouts")
        field(page, "URL").fill(receiver.url)
        confirm(page, "Save webhook")
        press(page, "Edit")
        page.get_by_role("checkbox", name=board.name).check()
        confirm(page, "Save webhook")
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert db.webhook("payouts", game="darts").boards == [board.name]
        press(page, "Delete")
        expect(page.get_by_role("dialog")).to_contain_text("0 undelivered events")
        confirm(page, "Delete")
        expect(page.get_by_text("No webhooks yet")).to_be_visible()


def test_each_run_shows_its_true_state_and_its_times_name_their_zone(page, console, new_board, db):
    board = new_board({"ada": 1}, windows=["yearly"], timezone="Asia/Tokyo")

    def run():
        started = db.run_digest("states")
        while db.digest_run("states", started.id).state != "done":
            page.wait_for_timeout(20)

    with Receiver() as receiver:
        db.set_digest("states", board=board.name, channel=receiver.channel, attempts=1)
        receiver.behave = lambda attempt: 500
        run()
        db.set_digest("states", attempts=2)
        failures = [500]
        receiver.behave = lambda attempt: failures.pop() if failures else 200
        for _ in range(20):
            run()
        console(view="digest", name="states")
        expect(page.locator(".listing .tag")).to_have_text(["Done"] * 20)
        expect(page.locator(".failure")).to_have_count(0)
        press(page, "Show older runs")
        press(page.get_by_role("row", name="Failed"), "Replay")
        expect(page.locator(".listing .tag")).to_have_text(["Done"] * 21)

        db.set_digest("states", at="22:00")
        page.get_by_role("link", name="Digests").click()
        cells = ["Yearly, current period", "at 22:00 (Asia/Tokyo)", "22:00 (Asia/Tokyo)"]
        expect(page.get_by_role("row", name="states").locator("td")).to_contain_text(cells)
        db.delete_digest("states")


def test_a_missed_run_is_listed_and_made_up_for(page, tmp_path):
    then = datetime.now(UTC) - timedelta(hours=30)
    with Receiver() as receiver:
        with laurels.open(tmp_path / "data", clock=lambda: then) as db:
            db.set_board("steps", windows=["daily"]).submit("ada", 1)
            due = then + timedelta(hours=12)
            db.set_digest("nightly", board="steps", channel=receiver.channel, at=f"{due:%H:%M}")
        with running_server(tmp_path / "data") as server, laurels.connect(server.url, server.key) as db:
            db.board("steps").submit("ada", 5, at=due, backfill=True)
            sign_in(page, server, "view=digest&name=nightly")
            missed = page.get_by_role("row", name="Missed")
            expect(missed).to_contain_text(f"{due:%H:%M} (UTC)")
            press(missed, "Send")
            expect(field(page, "Period")).to_have_value(f"{due:%F}")
            confirm(page, "Send")
            expect(page.get_by_text("Done", exact=True)).to_be_visible()
            assert [message["score"] for message in receiver.messages] == [5]
            page.close()


def test_each_view_fits_a_phone_and_passes_axe(page, console, site, new_board, refusals):
    refusals.add(404)
    league = {"size": 4, "divisions": ["bronze", "silver"], "promote": 1}
    tiers = [{"name": "Winner", "top_rank": 1, "reward": "A mug"}]
    board = new_board(windows=["yearly"], league=league, tiers=tiers, segments=["club"], review_beyond=4)
    for score, name in enumerate([*HOSTILE_NAMES, "W" * 200]):
        board.submit(f"axe-{score}", score, name=name, attrs={"club": name}, meta={"note": name})
    page.set_viewport_size({"width": 320, "height": 800})
    page.emulate_media(color_scheme="dark", reduced_motion="reduce")
    console(view="review", board=board.name)
    field(page, "Held reports").wait_for()
    faults = []
    views = "boards standings review players player teams league awards audit games webhooks keys digest-form"
    for view in views.split():
        page.goto(f"{site.url}/#view={view}&board={board.name}&player=axe-6")
        page.reload()
        page.locator("main:not([inert]) h1").wait_for()
        faults += [
            (view, each["id"], each["nodes"][0]["html"]) for each in Axe().run(page).response["violations"]
        ]
        if page.evaluate("document.documentElement.scrollWidth") > 320:
            faults.append((view, "too wide"))
    assert not faults
