"""What the commands do and print, on a folder and through its server."""

import csv
import io
from pathlib import Path

import pytest
import urllib3

from laurels.api.boards import Rules


def test_top_is_a_table_under_its_title(arena):
    title, header, _, *rows = arena("top arena --limit 2").rows()
    assert (" ".join(title), header) == (
        "arena · all time · 3 players",
        ["rank", "player", "name", "score", "at"],
    )
    assert [row[:4] for row in rows] == [["1", "ada", "Ada", "120"], ["2", "bo", "Bo", "90"]]


def test_reads_take_their_options(arena):
    def players(line, **options):
        return [entry["player"] for entry in arena(f"{line} --format json", **options).json()["entries"]]

    assert players("top arena --segment country:FR --offset 1") == ["cy"]
    assert players("top arena --window daily --period 2020-01-01") == []
    assert players("around arena cy --span 1") == ["bo", "cy"]
    assert players("ranks arena cy ada") == players("ranks arena -", piped=b"cy\r\n\nada\n") == ["cy", "ada"]
    arena("player friends cy --add ada bo")
    arena("player friends cy --remove bo")
    assert players("friends arena cy") == ["ada", "cy"]
    assert arena("player friends cy --set -f json").json()["friends"] == []
    assert arena("segments arena country --combine mean -f json").json()["entries"][1]["segment"] == "FR"


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("top laps --details", "boards/laps/top?details=true"),
        ("rank laps ada", "boards/laps/players/ada"),
        ("friends laps ada", "boards/laps/players/ada/friends"),
        ("histogram laps", "boards/laps/histogram"),
        ("periods laps", "boards/laps/periods"),
        ("reports laps ada", "boards/laps/players/ada/scores"),
        ("board show laps", "boards/laps"),
        ("board list", "boards"),
        ("player show ada", "players/ada"),
    ],
)
def test_json_is_the_http_reply_byte_for_byte(served, server, line, path):
    served("board set laps --decimals 2 --min-score 0.50")
    served("""submit laps ada 90071992547409.90 --name Åda --meta '{"speed": 1.10}'""")
    reply = urllib3.request(
        "GET", f"{server.url}/v1/{path}", headers={"Authorization": f"Bearer {server.key}"}
    )
    assert served(f"{line} --format json").out == reply.data.decode() + "\n"


def test_negative_scores_are_arguments(anywhere):
    anywhere("board set golf --order asc --decimals 1 --min-score -20")
    assert anywhere("submit golf ada -4.5").rows()[-1] == ["all", "all", "1", "1", "-4.5", "true"]
    assert anywhere("rank-of-score golf -3 -f json").json()["rank"] == 2
    assert "-20" in anywhere("submit golf ada -21", status=1).err


def test_piped_reports_are_stored_and_the_refused_named_by_line(arena):
    good = b'{"player": "bo", "score": 500}\n\n'
    assert "Line 3" in arena("submit-many arena", piped=good + b"{", status=1).err
    assert arena("rank arena bo -f json").json()["score"] == 90
    outcome = arena("submit-many arena", piped=good + b'{"player": "cy", "score": 0.5}', status=1)
    assert outcome.rows()[-1][:2] == ["3", "invalid_score"]
    assert arena("rank arena bo -f json").json()["score"] == 500


def test_csv_opens_safely_in_a_spreadsheet(cli):
    cli("board set arena --decimals 9")
    cli("submit arena =1+1 -0.000000001 --name @SUM(A1) --at 2026-01-02T03:04:05.5Z")
    (row,) = csv.DictReader(io.StringIO(cli("top arena --format csv").out))
    assert (row["player"], row["name"], row["score"]) == ("'=1+1", "'@SUM(A1)", "-0.000000001")
    assert row["at"] == cli("rank arena =1+1 -f json").json()["at"]


def test_players_text_stays_text(cli):
    id = "[bold]x[/] :smile: " + "long" * 50
    cli("board set arena")
    cli("submit arena", id, 1, "--name", "\u202eevil", "--meta", '"\\u009b2J\\u001b[2J"')
    for out in (cli("top arena").out, cli("rank arena", id).out, cli("reports arena", id).out):
        assert id in out
        assert not set(out) & set("\x1b\x9b\u202e")
    assert "\x1b" not in cli("top", "\x1b[2J", status=1).err + cli("top arena --\x1b[2J", status=2).err


def test_every_rule_is_a_flag(anywhere):
    rules = anywhere(
        "board set all-in --title 'All in' --keep sum --sum-over day --order asc --decimals 2 --tiebreak asc"
        " --ties shared --windows all,season --windows daily --timezone Asia/Tokyo --day-start 04:00"
        " --week-start sunday --local-days --grace 0 --segments country --public --max-per-hour 5"
        " --seasons name=S1,start=2030-01-01,end=2030-02-01 --weights likes=1,replies=2.5 --game chess"
        """ --tiers name=gold,top_rank=3 --tiers '[{"name": "a, b", "score": -1.5}]'"""
        " --min-score -10 --max-score 10.5 --review-beyond -9 --retain-days 30 --history 50 --format json"
        " --format percent --unit km --best-parts 2 --qualify 2"
    ).json()
    # These cannot go with `local_days`, `seasons` or a first window of `all`.
    event = anywhere(
        "board set event --keep sum --schedule 'cron=0 18 * * fri,hours=48' --entry members --max-members 9"
        " --max-attempts 3 --freeze-at 2030-01-01T00:00:00Z --teams clan --show avatar --settle-after 60"
        " --league size=3,divisions=bronze,silver -f json"
    ).json()
    defaults = {rule: getattr(Rules(), rule) for rule in Rules.__struct_fields__}
    assert [rule for rule, default in defaults.items() if rules[rule] == event[rule] == default] == []
    assert rules["windows"] == ["all", "season", "daily"]
    assert rules["tiers"] == [{"name": "gold", "top_rank": 3}, {"name": "a, b", "score": -1.5}]
    assert rules["weights"] == {"likes": 1, "replies": 2.5}
    changed = anywhere("board set all-in --no-public --unset max-score,tiers -f json").json()
    assert changed == rules | {"public": False, "max_score": None, "tiers": []}


def test_what_retention_leaves_out_is_named(arena):
    assert arena("export arena --reports").err == ""
    arena("board set arena --retain-days 7 --history 50")
    assert "keeps reports for 7 days" in arena("export arena --reports").err
    assert "keeps only its best 50" in arena("rank arena nobody", status=1).err


def test_a_reader_without_a_key_is_told_that_a_player_is_not_ranked(served, server):
    served("board set open --public")
    assert "is not ranked on open" in served(f"rank open nobody --url {server.url}", status=1).err


def test_a_rewrite_names_its_flag(arena):
    assert "--rewrite" in arena("board set arena --order asc", status=1).err
    arena("board set arena --order asc --rewrite")
    assert arena("rank arena cy -f json").json()["rank"] == 1


def test_an_empty_value_removes_a_players_field(arena):
    player = arena("player set ada --name '' --attr country= --attr guild=a=b --no-notify -f json").json()
    assert (player["name"], player["attrs"], player["notify"]) == (None, {"guild": "a=b"}, False)


def test_a_ban_needs_a_known_player_and_can_be_lifted(arena):
    arena("player ban adda", status=1)
    arena("player ban ada")
    assert "not ranked" in arena("rank arena ada", status=1).err
    arena("player unban ada")
    assert arena("rank arena ada -f json").json()["rank"] == 1


@pytest.mark.parametrize("line", ["board delete arena", "player erase ada", "void arena ada m1"])
def test_what_cannot_be_undone_is_confirmed_first(cli, line):
    cli("board set arena")
    cli("submit arena ada 1 --id m1")
    assert "--yes" in cli(line, status=1, piped=b"y\n").err
    cli(line, status=1, typed="\n")
    cli("rank arena ada")
    assert "[y/N]" in cli(line, typed="y\n").err
    cli("rank arena ada", status=1)


def test_a_person_is_asked_before_an_import_replaces_a_board(arena):
    Path("new.csv").write_text("player,score\nada,1\n")
    arena("import arena new.csv --replace", status=1, typed="n\n")
    assert arena("top arena -f json").json()["total"] == 3
    arena("import arena new.csv --replace", typed="y\n")
    assert arena("top arena -f json").json()["total"] == 1


def test_a_sheet_is_previewed_imported_and_corrected(anywhere):
    sheet = "Nr,Vorname,Nachname,Platz,R1,R2\n7,Ada,King,1,1:00,1:01\n8,Bo,Kim,2,1:02,1:00\n"
    Path("race.csv").write_text(sheet)
    line = "import race race.csv --player Nr --name Vorname --name Nachname --parts R1,R2"
    preview = anywhere(f"{line} --dry-run").out
    assert all(words in preview for words in ("All 2 of the file's ranks match", "2:01", "Ada King"))
    anywhere("board show race", status=1)
    assert anywhere(f"{line} -f json").json()["ranks"]["matched"] == 2
    Path("race.csv").write_text(sheet.replace("1:02", "0:59"))
    assert "--replace-import" in anywhere(line, status=1).err
    anywhere(line, "--replace-import", "--rank", "")
    assert [each["name"] for each in anywhere("top race -f json").json()["entries"]] == ["Bo Kim", "Ada King"]


def test_an_import_says_what_it_chose_and_skipped(anywhere):
    rows = b"player,points\nada,1\nbo,[red]many\n"
    assert "line 3" in anywhere("import arena -", piped=rows, status=1).err.lower()
    anywhere("board show arena", status=1)
    out = anywhere("import arena - --skip-bad", piped=rows).out
    assert all(words in out for words in ("points", "line 3", "[red]many", "1 counted, 1 skipped"))


def test_an_export_goes_to_standard_output_or_a_file(arena):
    printed = arena("export arena").out
    assert arena("export arena --output top.csv").out == ""
    assert Path("top.csv").read_bytes().decode() == printed
    assert len(arena("export arena --format jsonl --segment country:FR").out.splitlines()) == 2
    arena("import copy -", piped=arena("export arena --reports").out.encode())
    assert arena("rank copy cy -f json").json()["score"] == -5


def test_a_new_keys_secret_is_all_that_is_on_standard_output(served, server):
    served("board set arena")
    secret = served("key create read --boards arena").out.strip()
    served("top arena --url", server.url, "--key", secret)
    served("submit arena ada 1 --url", server.url, "--key", secret, status=1)
    assert secret not in served("key list").out


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion_knows_the_commands_and_rules(cli, shell):
    script = cli("completion", shell).out
    assert "import-friends" in script
    assert "review-beyond" in script


def test_a_report_outside_every_season_says_that_it_ranks_nowhere(cli):
    cli("board set league --windows season --seasons name=S1,start=2020-01-01,end=2020-02-01")
    assert "not counted" in cli("submit league ada 1").out
    assert "no standing" not in cli("submit league ada 1 --at 2020-01-05 --backfill").out


def test_a_race_has_times_outcomes_tiebreaks_and_teams(anywhere):
    anywhere("board set race --format duration --order asc --tiebreak asc,desc --segments sex+age,club")
    anywhere("submit race ada 1:02:03 --tiebreak 1,2.5 --attr sex=F --attr age=40 --attr club=Owls")
    anywhere("submit race bo --outcome DNF --attr sex=F --attr age=40")
    title, header, _, first, second = anywhere("top race --segment sex:F --segment age:40").rows()
    assert title[-2:] == ["1", "unranked"] and header[:5] == [
        "rank",
        "player",
        "score",
        "outcome",
        "tiebreak",
    ]
    assert (first[:4], second[:-3]) == (["1", "ada", "1:02:03", "[1,2.5]"], ["bo", "DNF"])
    assert anywhere("rank-of-score race 1:02:03 --tiebreak 1,3 -f json").json()["rank"] == 1
    assert anywhere("segments race club --best 2 --combine sum").rows()[-1] == ["1", "Owls", "1:02:03", "1"]


def test_the_flag_game_chooses_whose_player_key_and_webhook(anywhere):
    anywhere("board set blitz --game chess")
    anywhere("submit blitz twin 9 --name Bo")
    anywhere("player set twin --name Ada")
    anywhere("player friends twin --game chess --add pal")
    anywhere("player ban twin --game chess")
    anywhere(f"webhook set prizes http://127.0.0.1:9/ --secret whsec_{'a' * 32} --game chess")
    anywhere("key create read --game chess")
    for flag, name, count in (("", "Ada", 0), ("--game chess", "Bo", 1)):
        player = anywhere(f"player show twin {flag} -f json").json()
        assert (player["name"], player["banned"]) == (name, bool(count))
        assert len(anywhere(f"player friends twin {flag} -f json").json()["friends"]) == count
        assert len(anywhere(f"webhook list {flag} -f json").json()["webhooks"]) == count
    assert [key["game"] for key in anywhere("key list --game chess -f json").json()["keys"]] == ["chess"]
    assert anywhere("audit --game chess --player twin -f json").json()["entries"][0]["action"] == "ban"
    anywhere("webhook delete prizes --game chess --yes")
    anywhere("player erase twin --game chess --yes")
    assert anywhere("player show twin -f json").json()["name"] == "Ada"
