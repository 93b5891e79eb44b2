"""A large import is all or nothing, and undoes no change that was acknowledged while it ran."""

import gzip
import json
import os
import pty
import re
import signal
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

import numpy as np
import polars as pl
import pytest

from tests.programs import wait_until
from tests.real import oracle
from tests.real.datasets import labels
from tests.real.installation import environment
from tests.real.sizes import IMPORTED_ROWS, PLAYERS, TIMEOUT_SECONDS, scaled

ACCEPTED = {"Counting", "Ranking"}
STORING = {"Storing", "Committing"} | ACCEPTED
FIRST = PLAYERS - IMPORTED_ROWS // 2
KNOWN, NEWCOMER = f"p{FIRST}", f"p{PLAYERS}"
ADDING, REPLACING = (f"/v1/boards/world/import?rename=true&{how}=true" for how in ("add", "replace"))


@pytest.fixture(scope="session")
def rows():
    """Half are of the world's players, under other names, and half are of new players."""
    numbers = np.arange(FIRST, FIRST + IMPORTED_ROWS)
    scores = np.random.default_rng(3).integers(0, PLAYERS // 2, IMPORTED_ROWS)
    return pl.DataFrame({"player": labels("p", numbers), "score": scores, "name": labels("New ", numbers)})


@pytest.fixture
def file(rows, tmp_path):
    rows.write_csv(tmp_path / "rows.csv")
    return tmp_path / "rows.csv"


def imported(world, rows, *, replace):
    """The reports of the board `world` after the import."""
    if replace:
        return rows
    reports = pl.concat([world.rows.select(rows.columns), rows])
    return reports.with_columns(pl.col("name").last().over("player"))


class Upload:
    """An import over HTTP, followed through its lines of progress."""

    def __init__(self, call, path, body, more_headers=None):
        headers = call.pool.headers | {"Accept": "application/x-ndjson"} | (more_headers or {})
        self.reply = call.pool.request("POST", path, body=body, headers=headers, preload_content=False)
        assert self.reply.status == 200, self.reply.data
        self._lines, self.line = map(json.loads, self._text_lines()), {"stage": None}

    def _text_lines(self):
        rest = b""
        for chunk in self.reply.read_chunked():
            *whole, rest = (rest + chunk).split(b"\n")
            yield from filter(None, whole)

    def reach(self, stages):
        """Returns at one of these stages, or at the end if they went by between two lines."""
        while "stage" in self.line and self.line["stage"] not in stages:
            self.line = next(self._lines)
        return self.line

    def end(self):
        return self.reach(())


def test_changes_during_a_replacing_import_stand(laurels, rows, file, folder):
    with laurels.serving(folder) as server:
        call = server.admin
        upload = Upload(call, REPLACING, file.read_bytes())
        upload.reach(STORING)
        call.ok("PUT", "/v1/boards/world", {"public": False})
        call.ok("POST", "/v1/boards/world/scores", {"player": "ada", "score": PLAYERS})
        call.ok("PUT", f"/v1/players/{KNOWN}", {"name": "Renamed"})
        call.ok("DELETE", f"/v1/players/{rows['player'][1]}")
        assert "result" in upload.end()

        assert server.public("GET", "/v1/boards/world/top").status == 401
        assert call.get(f"/v1/players/{KNOWN}")["name"] == "Renamed"
        assert call("GET", f"/v1/players/{rows['player'][1]}").status == 404
        changed = pl.DataFrame({"player": [KNOWN, "ada"], "score": [rows["score"][0], PLAYERS]})
        changed = changed.with_columns(name=pl.Series(["Renamed", None]))
        oracle.check_board(call, "world", oracle.bests(pl.concat([changed, rows[2:]])))
        server.kill()


def test_one_upload_serves_each_question_and_the_import_while_scores_arrive(
    laurels, world, rows, file, folder
):
    with laurels.serving(folder) as server:
        call, query, body, given = server.admin, {"dry_run": True}, file.read_bytes(), []

        def send():
            upload = Upload(
                call, f"/v1/boards/world/import?{urlencode(query).lower()}", body, {"Upload-Id": "a"}
            )
            call.ok("POST", "/v1/boards/world/scores", {"player": "ada", "score": PLAYERS})
            return upload.end()

        while "error" in (line := send()):
            answers = line["error"]["question"]["answers"]
            (answer,) = (each for each in answers if {"add", "rename"} & {*each.get("options", ())})
            query, body = query | answer["options"], b""
            given.append(answer["label"])
        assert "They are the same people" in given
        query["dry_run"] = False
        assert send()["result"]["counted"] == rows.height
        ada = pl.DataFrame({"player": ["ada"], "score": [PLAYERS]})
        oracle.check_board(
            call,
            "world",
            oracle.bests(pl.concat([imported(world, rows, replace=False), ada], how="diagonal")),
        )
        assert not list(folder.glob("uploads/*"))
        server.kill()


def test_a_void_during_an_import_stands_and_so_does_a_deletion(laurels, world, rows, file, folder):
    with laurels.serving(folder) as server:
        call = server.admin
        call.ok("POST", "/v1/boards/world/scores", {"player": KNOWN, "score": PLAYERS, "id": "cheat"})
        upload = Upload(call, ADDING, file.read_bytes())
        upload.reach(ACCEPTED)
        call.ok("DELETE", f"/v1/boards/world/players/{KNOWN}/scores/cheat")
        assert "result" in upload.end()
        oracle.check_board(call, "world", oracle.bests(imported(world, rows, replace=False)))

        upload = Upload(call, REPLACING, file.read_bytes())
        upload.reach(STORING)
        call.ok("DELETE", "/v1/boards/world")
        upload.end()
        assert [rules["board"] for rules in call.get("/v1/boards")["boards"]] == ["arena"]
        server.kill()


@pytest.mark.parametrize("stages", [{"Converting"} | STORING, ACCEPTED], ids=["early", "late"])
def test_new_weights_during_an_import_apply_to_every_row_or_it_is_refused(laurels, tmp_path, stages):
    count, random = scaled(150_000), np.random.default_rng(4)
    rows = pl.DataFrame({"player": labels("p", np.arange(count))})
    rows = rows.with_columns(likes=random.integers(1, 1000, count), replies=random.integers(1, 1000, count))
    with laurels.serving(tmp_path / "data") as server:
        call = server.admin
        call.ok("PUT", "/v1/boards/posts", {"weights": {"likes": 1, "replies": 3}, "ties": "shared"})
        upload = Upload(call, "/v1/boards/posts/import", rows.write_csv().encode())
        upload.reach(stages)
        call.ok("PUT", "/v1/boards/posts", {"weights": {"likes": 7, "replies": 2}, "rewrite": True})
        if "error" in upload.end():
            assert call.get("/v1/boards/posts/top")["total"] == call.metric("laurels_players") == 0
            assert "result" in Upload(call, "/v1/boards/posts/import", rows.write_csv().encode()).end()
        expected = oracle.shared_ranks(rows.with_columns(score=7 * pl.col("likes") + 2 * pl.col("replies")))
        oracle.check_export(call, "posts", expected)
        call.ok("POST", "/v1/rebuild")
        oracle.check_board(call, "posts", expected)


@contextmanager
def on_a_terminal(laurels, *arguments):
    """Yields the command's process, and a function that reads its screen up to a pattern or its end."""
    screen, terminal = pty.openpty()
    shown = bytearray()

    def read_until(pattern=None):
        with suppress(OSError):  # Linux's way to say that the command has closed the terminal.
            while not (pattern and re.search(pattern.encode(), shown)):
                shown.extend(os.read(screen, 65536))
        return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", shown.decode(errors="replace"))

    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    variables = environment(TERM="xterm", COLUMNS="200")
    command = [laurels.command, *arguments]
    with subprocess.Popen(command, env=variables, start_new_session=True, **streams) as process:
        os.close(terminal)
        try:
            yield process, read_until
        finally:
            process.kill()
            os.close(screen)


def interrupt(laurels, *arguments):
    """Presses Ctrl-C once the command is storing rows. Returns its last words."""
    with on_a_terminal(laurels, *arguments, "--rename") as (process, read_until):
        read_until("|".join(STORING))
        os.killpg(process.pid, signal.SIGINT)
        said = read_until()
        assert process.wait(TIMEOUT_SECONDS) in (0, 130), said[-1000:]
    return said[-300:]


def check_nothing_changed(call, world):
    assert call.metric("laurels_players") == PLAYERS
    assert call("GET", f"/v1/players/{NEWCOMER}").status == 404
    assert call.get(f"/v1/players/{KNOWN}")["name"] == f"Player {FIRST}"
    world.check(call)


def check_as_said(said, call, world, rows, *, replace):
    """Ctrl-C may come as the import is accepted, or just after. The message must say so."""
    is_stored = call.metric("laurels_players") > PLAYERS
    if re.search("will finish it|Imported", said) or ("whole or not at all" in said and is_stored):
        oracle.check_board(call, "world", oracle.bests(imported(world, rows, replace=replace)))
    else:
        check_nothing_changed(call, world)


def test_ctrl_c_of_a_replacing_import_through_a_server_changes_nothing(laurels, world, rows, file, folder):
    with laurels.serving(folder) as server:
        said = interrupt(laurels, "import", "world", file, "--replace", "--yes", "--data", folder)
    # A server that stops first finishes its work, so an import that went on would show.
    with laurels.serving(folder) as server:
        check_as_said(said, server.admin, world, rows, replace=True)
        server.kill()


@pytest.mark.parametrize("flags", [["--add"], ["--replace", "--yes"]], ids=["plain", "replacing"])
def test_ctrl_c_of_an_import_without_a_server_changes_nothing(laurels, world, rows, file, folder, flags):
    said = interrupt(laurels, "import", "world", file, *flags, "--data", folder)
    with laurels.serving(folder) as server:
        check_as_said(said, server.admin, world, rows, replace=bool(flags))
        server.kill()


def test_a_kill_leaves_nothing_of_an_import_until_it_is_accepted_and_then_all_of_it(
    laurels, world, rows, file, folder
):
    for stages in (STORING, ACCEPTED):
        with laurels.serving(folder) as server:
            if stages is ACCEPTED and server.admin.metric("laurels_players") == PLAYERS:
                check_nothing_changed(server.admin, world)
            elif stages is ACCEPTED:  # The first kill came too late.
                break
            Upload(server.admin, ADDING, file.read_bytes()).reach(stages)
            server.kill()
    with laurels.serving(folder) as server:
        oracle.check_board(server.admin, "world", oracle.bests(imported(world, rows, replace=False)))
        server.kill()


def test_a_kill_leaves_all_of_an_import_of_friends_or_none(laurels, rows, tmp_path):
    pairs = rows.head(scaled(200_000)).select("player", friend="name")
    with laurels.serving(tmp_path / "data") as server:
        Upload(server.admin, "/v1/friends/import", pairs.write_csv().encode()).reach(STORING)
        wait_until(lambda: server.admin.metric("laurels_ledger_position") > 1, "a commit", TIMEOUT_SECONDS)
        server.kill()
    with laurels.serving(tmp_path / "data") as server:
        players = server.admin.metric("laurels_players")
        assert players in (0, 2 * len(pairs))
        for player, friend in pairs.gather_every(max(1, len(pairs) // 50)).rows():
            reply = server.admin("GET", f"/v1/players/{player}/friends")
            assert reply.json().get("friends", []) == ([friend] if players else [])


def test_a_large_file_that_is_damaged_near_its_end_changes_nothing(laurels, world, file, folder):
    whole = file.read_bytes()
    with laurels.serving(folder) as server:
        for damaged in (whole + b"ada,many,Ada\n", gzip.compress(whole, 1)[:-1000]):
            file.write_bytes(damaged)
            refused = laurels.attempt("import", "world", file, "--add", "--rename", "--data", folder)
            assert refused.returncode == 1 and refused.stderr.startswith("Error:"), refused.stderr
        check_nothing_changed(server.admin, world)
        server.kill()
