"""Importing files and downloading standings in the console."""

from playwright.sync_api import expect

from tests.pages.looking import HOSTILE_NAMES, field, press, scores


def test_a_file_is_imported_with_its_choices_and_bad_rows_shown(page, console, tmp_path):
    file = tmp_path / "quiz.csv"
    file.write_text(f"Player;Points\nada;12,5\nbo;{HOSTILE_NAMES[0]}\ncy;3\ncy;4\n")
    console(view="import")
    field(page, "File").set_input_files(file)
    expect(field(page, "Board")).to_have_value("quiz")
    press(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("“Skip bad rows”")
    field(page, "Skip bad rows").check()
    field(page, "Keep").select_option("sum")
    field(page, "Preview only").check()
    press(page, "Import")
    expect(page.get_by_text("Preview: nothing was stored")).to_be_visible()
    expect(page.locator(".listing td")).to_contain_text(["1", "ada", "12.5"])
    field(page, "Preview only").uncheck()
    press(page, "Import")
    expect(page.locator(".figures dd")).to_have_text(["4", "3", "0", "0", "1"])
    expect(page.locator(".choices")).to_contain_text("Points")
    expect(page.locator(".listing td")).to_contain_text(["3", HOSTILE_NAMES[0]])
    page.get_by_role("link", name="See the standings").click()
    expect(scores(page)).to_have_text(["12.5", "7.0"])
    with page.expect_download() as download:
        press(page, "CSV")
    assert download.value.path().read_text().splitlines()[1].startswith("1,ada,12.5,")
