"""The how-tos for other languages, for a proxy and for Nakama, with their own files, on large boards."""

import json
import shutil
import socket
import subprocess
import uuid
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from laurels import Error
from tests.clients.drivers import InTypeScript, started
from tests.clients.packages import compile_csharp, install_typescript
from tests.databases import require
from tests.docs.markdown import ROOT, blocks_in
from tests.docs.reader import COMMAND
from tests.programs import HOST, free_port, postgres_programs, running, running_postgres
from tests.real.installation import environment
from tests.real.sizes import PLAYERS, scaled


def follow_files(page, folder, replacements):
    """Saves a how-to's files, and returns its commands by their first word."""
    text, commands = (ROOT / "docs/how-to" / page).read_text("utf-8"), {}
    for old, new in replacements.items():
        text = text.replace(old, new)
    for block in blocks_in(text):
        if block.marks and block.marks[0].startswith("file="):
            (folder / block.marks[0].removeprefix("file=")).write_text(block.text)
        commands |= {command.split()[0]: command for command in COMMAND.findall(block.text)}
    return commands


def output(*command, folder, **variables):
    return subprocess.check_output(command, cwd=folder, env=environment(**variables), text=True)


def test_calls_from_typescript_and_c_sharp(laurels, world, folder, tmp_path):
    def rank_of(score):
        return 1 + len(world.rows.filter(pl.col("score") >= score))

    follow_files("call-from-other-languages.md", tmp_path, {'"arena"': '"world"'})
    install_typescript(tmp_path)
    with laurels.serving(folder) as server:
        key = laurels("key", "create", "write", "--boards", "world", "--data", folder).strip()
        printed = output("node", "arena.mjs", folder=tmp_path, KEY=key, URL=server.url).splitlines()
        assert printed[:2] == [f"ada is number {rank_of(120)}", "conflict"]
        assert f"{rank_of(90) + 1} steam/bo 90" in printed
        program = compile_csharp(tmp_path / "Arena.cs", tmp_path)
        printed = output(*program, server.url, folder=tmp_path, KEY=key)
        assert printed == f"unranked\n{rank_of(100) + 1} of {PLAYERS + 3}, with 100\n"
        server.kill()


def test_behind_nginx_through_a_burst_a_large_upload_and_a_crash(laurels, folder, tmp_path):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    require(nginx, "nginx")
    inner, outer, best = free_port(), free_port(), 2**60
    commands = follow_files("serve-behind-a-proxy.md", tmp_path, {"8750": str(inner), "8443": str(outer)})
    output("bash", "-c", commands["openssl"], folder=tmp_path)
    install_typescript(tmp_path)
    url, trust = f"https://{HOST}:{outer}", environment(NODE_EXTRA_CA_CERTS=str(tmp_path / "cert.pem"))

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex((HOST, outer)) == 0

    def curl(*arguments):
        key = ("-H", f"Authorization: Bearer {server.key}")
        return output("curl", "-sS", "--cacert", "cert.pem", *key, *arguments, folder=tmp_path)

    with (
        running([nginx, "-p", tmp_path, "-c", "nginx.conf"], is_listening),
        started(["node", shutil.copy(ROOT / "tests/clients/driver.mjs", tmp_path)], env=trust) as node,
    ):
        try:
            with laurels.serving(folder, port=inner) as server:
                board = InTypeScript(node).connect(url, server.key, retries=10).board("world")
                live = board.live(limit=1)
                assert live.next()["total"] == PLAYERS
                board.submit("steam/ada", best)
                assert live.next()["entries"][0]["score"] == best

                # Past nginx's default limit of a megabyte on a body, and past its buffers.
                rows = max(scaled(300_000), 100_000)
                numbers = pl.int_range(rows, eager=True)
                pl.DataFrame({"player": numbers, "score": numbers}).write_csv(tmp_path / "large.csv")
                imported = curl("-X", "POST", "-T", "large.csv", f"{url}/v1/boards/large/import")
                assert json.loads(imported)["rows"] == rows
                assert curl(f"{url}/v1/boards/large/export").count("\n") == rows + 1

                assert "rate_limited" in curl(f"{url}/healthz?try=[1-300]")
                assert {page["total"] for page in board.together(*["top"] * 60)} == {PLAYERS + 1}
                server.kill()
            refused = InTypeScript(node).connect(url, server.key, retries=0).board("world")
            with pytest.raises(Error, match="502"):
                refused.top()
            with laurels.serving(folder, port=inner) as server:
                board.submit("steam/ada", best + 1)
                assert live.next()["entries"][0]["score"] == best + 1
                assert board.rank("steam/ada")["rank"] == 1
                server.kill()
        finally:
            node.kill()


def test_a_move_from_nakama(laurels, tmp_path):
    require(postgres_programs(), "PostgreSQL")
    count, random = scaled(100_000), np.random.default_rng(18)
    owners = [str(uuid.UUID(bytes=random.bytes(16))) for _ in range(count)]
    monday = datetime(2026, 3, 2, tzinfo=UTC)
    records = pl.DataFrame(
        {
            "leaderboard_id": "arena",
            "owner_id": owners * 2,
            "username": [f"user{number}" for number in range(count)] * 2,
            "score": random.integers(0, 1000, 2 * count) + 2**60,
            "subscore": random.permutation(2 * count),
            "num_score": random.integers(0, 20, 2 * count),
            "metadata": '{"car": "red, fast"}',
            "update_time": [
                monday + timedelta(weeks=week, seconds=n * 1.5) for week in (0, 1) for n in range(count)
            ],
        }
    )
    records.write_csv(tmp_path / "records.csv")
    follow_files("move-from-nakama.md", tmp_path, {})
    # The columns of Nakama's tables that the queries read.
    tables = f"""
        CREATE TABLE leaderboard_record (leaderboard_id text, owner_id uuid, username text, score bigint,
            subscore bigint, num_score int, metadata jsonb, update_time timestamptz);
        CREATE TABLE user_edge (source_id uuid, destination_id uuid, state smallint);
        INSERT INTO user_edge VALUES ('{owners[0]}', '{owners[1]}', 0), ('{owners[0]}', '{owners[2]}', 3)"""
    with running_postgres() as postgres:
        psql = postgres_programs() / "psql", postgres.url, "-v", "ON_ERROR_STOP=1"
        load = r"\copy leaderboard_record FROM records.csv CSV HEADER"
        output(*psql, "-c", tables, "-c", load, folder=tmp_path)
        for query, file in [("records.sql", "arena.csv"), ("friends.sql", "friends.csv")]:
            (tmp_path / file).write_text(output(*psql, "-f", query, folder=tmp_path))

    here = "--data", tmp_path / "data"
    with laurels.serving(tmp_path / "data") as server:
        laurels("board", "set", "arena", "--tiebreak", "desc", "--windows", "weekly,all", *here)
        laurels("import", "arena", tmp_path / "arena.csv", *here)
        laurels("import-friends", tmp_path / "friends.csv", *here)
        for day, week in [("2026-03-02", records[:count]), ("2026-03-09", records[count:])]:
            expected = week.filter(pl.col("num_score") > 0).sort("score", "subscore", descending=True)
            standings = pl.read_csv(laurels("export", "arena", "--period", day, *here).encode())
            assert standings["player", "score"].rows() == expected["owner_id", "score"].rows()
        assert server.admin.get("/v1/boards/arena/top?window=all")["entries"][0]["meta"] == {
            "car": "red, fast"
        }
        assert server.admin.get(f"/v1/players/{owners[0]}/friends")["friends"] == [owners[1]]
