"""Starting and stopping a server, and what it leaves in its folder and its log."""

import asyncio
import json
import logging
import signal
import subprocess
import sys
from contextlib import closing
from stat import S_IMODE

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from laurels.server.app import App
from laurels.server.logs import JsonLines
from tests.server import in_memory
from tests.server.callers import bearer, opened, refusal
from tests.servers import free_port, running_server


def client_of(server, key=None):
    return httpx.Client(base_url=server.url, headers=bearer(key or server.key), timeout=60, trust_env=False)


def test_the_owners_keys_are_in_private_files(server, keyless):
    for name in ("admin.key", "server.json"):
        assert S_IMODE((server.folder / name).stat().st_mode) == 0o600
    announced = json.loads((server.folder / "server.json").read_text())
    assert announced["url"] == server.url
    assert keyless.get("/v1/keys", headers=bearer(announced["key"])).status_code == 200


@pytest.mark.parametrize("taken", ["port", "folder"])
def test_a_second_server_is_refused_in_one_line_and_leaves_the_first_alone(server, admin, tmp_path, taken):
    folder, port = (tmp_path / "data", server.port) if taken == "port" else (server.folder, free_port())
    command = [sys.executable, "-m", "laurels", "serve", "--data", str(folder), "--port", str(port)]
    second = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert second.returncode == 1
    (line,) = second.stderr.splitlines()
    assert str(port if taken == "port" else folder) in line
    assert (server.folder / "server.json").exists()
    assert admin.get("/readyz").status_code == 200


def test_sigterm_finishes_a_request_in_flight_and_a_given_key_stays_off_the_disk(tmp_path):
    folder, given = tmp_path / "data", "a-key-from-the-environment"
    body = b'{"player": "ada", "score": 7}'
    with running_server(folder, env={"LAURELS_ADMIN_KEY": given}) as server, client_of(server) as admin:
        local_key = json.loads((folder / "server.json").read_text())["key"]
        admin.put("/v1/boards/b").raise_for_status()
        token = admin.post("/v1/players/ada/token", headers=bearer(local_key)).json()["token"]
        assert not any(given.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file())
        head = ("POST /v1/boards/b/scores", f"content-length: {len(body)}", "expect: 100-continue")
        with opened(server, *head) as sender, admin.stream("GET", "/v1/boards/b/live") as stream:
            assert sender.recv(1000).startswith(b"HTTP/1.1 100")
            server.process.send_signal(signal.SIGTERM)
            assert b"event: end" in stream.read()
            sender.sendall(body)
            assert sender.recv(1000).startswith(b"HTTP/1.1 200")
        assert server.process.wait(30) == 0
        assert not (folder / "server.json").exists() and not (folder / "admin.key").exists()
    with running_server(folder, port=server.port) as server, client_of(server) as admin:
        assert admin.get("/v1/boards/b/players/ada").json()["score"] == 7
        assert admin.get("/v1/boards/b/top", headers=bearer(token)).status_code == 200
        for old in (given, local_key):
            assert admin.get("/v1/boards", headers=bearer(old)).status_code == 401


def test_the_demo_is_made_once_and_every_call_that_it_prints_works(tmp_path):
    options = ("--demo", "--demo-players", "300")
    with running_server(tmp_path / "data", *options) as server, client_of(server) as admin:
        with admin.stream("GET", "/v1/boards/demo/live") as stream:
            events = (line for line in stream.iter_lines() if line.startswith("data: "))
            assert next(events) != next(events)
        calls = [line for line in server.output().splitlines() if "curl" in line and "/live" not in line]
        assert len(calls) >= 5
        for call in calls:
            subprocess.run(f"{call} --fail --noproxy '*'", shell=True, check=True, capture_output=True)
        assert admin.get("/v1/boards/demo/players/demo-1/friends").json()["total"] > 1
        league = admin.get("/v1/boards/demo-league/players/demo-1/league").json()
        assert league["division"] in ("bronze", "silver")
        first_key = server.key
        server.process.kill()
    with running_server(tmp_path / "data", *options) as server, client_of(server, first_key) as admin:
        page = admin.get("/v1/boards/demo/top?limit=2").json()
        assert (page["total"], page["entries"][0]["player"]) == (301, "you")
        assert page["entries"][1]["name"]


def test_while_loading_the_server_is_alive_but_not_ready():
    async def get(path):
        return await in_memory.client_of(App()).get(path)

    assert asyncio.run(get("/healthz")).status_code == 200
    for path in ("/readyz", "/v1/boards"):
        reply = asyncio.run(get(path))
        assert (refusal(reply), reply.headers["retry-after"]) == ((503, "unavailable"), "1")


def test_a_request_that_arrives_as_loading_ends_is_not_taken_for_a_wrong_one(local):
    async def status_after(turns):
        exchange = in_memory.Exchange(app := App(), in_memory.raw_request("GET", "/v1/boards", local.KEY))
        for _ in range(turns):
            await asyncio.sleep(0)
        app.open(local.service, [local.KEY])
        with closing(app):
            return await exchange.status

    assert {local.run(status_after(turns)) for turns in range(4)} == {200, 503}


def test_the_log_is_json_without_keys_or_players(server, admin, new_board):
    board = new_board({"secret-player": 1})
    key = admin.post("/v1/keys", json={"role": "write"}).json()["key"]
    token = admin.post("/v1/players/secret-player/token").json()["token"]
    admin.get(f"{board}/players/secret-player?secret-player", headers=bearer(token))
    admin.delete(f"{board}/players/secret-player/scores/1", headers=bearer(key))
    admin.delete("/v1/players/secret-player").raise_for_status()
    admin.get("/healthz")
    output = server.output()
    assert not [secret for secret in ("secret-player", key, token, server.key) if secret in output]
    lines = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    assert {"method": "DELETE", "route": "/v1/players/{player}", "status": 204}.items() <= lines[-1].items()


def test_a_fault_is_a_500_whose_log_line_quotes_nothing(local, monkeypatch, caplog):
    monkeypatch.setattr(local.service, "call_now", lambda request, viewer: {}[request.player])
    with caplog.at_level(logging.ERROR):
        reply = local("GET", "/v1/boards/b/players/secret-player")
    assert refusal(reply) == (500, "internal")
    (line,) = map(JsonLines().format, caplog.records)
    assert "secret-player" not in line + reply.text
    assert json.loads(line)["exception"] == "KeyError"


def test_metrics_count_requests_by_route_template(local):
    local.ok("PUT", "/v1/boards/b")
    local.ok("POST", "/v1/boards/b/scores", player="secret-player", score=1)
    for player in ("secret-player", "secret-player", "nobody"):
        local("GET", f"/v1/boards/b/players/{player}")
    local("GET", "/secret-player")
    text = local("GET", "/metrics").text
    assert "secret-player" not in text
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    rank = ("GET", "/v1/boards/{board}/players/{player}")
    assert (
        samples["laurels_requests_total", *rank, "200"],
        samples["laurels_requests_total", *rank, "404"],
    ) == (2, 1)
    assert samples["laurels_request_seconds_count", *rank] == 3
    assert (samples["laurels_reports",], samples["laurels_index_lag",]) == (1, 0)
    assert samples["laurels_disk_free_bytes",] > 0
