"""What the server still answers while it loads, or has lost its ledger."""

import asyncio
import socket
import threading
from contextlib import closing

import pytest

from laurels.dispatch import Service
from laurels.server import metrics
from laurels.server.app import App
from laurels.server.listener import listen
from tests.databases import require
from tests.programs import new_postgres, postgres_programs, redis_program, running_redis
from tests.server.callers import refusal
from tests.server.conftest import Local
from tests.server.in_memory import client_of

EVENT_SOURCE = {"accept": "text/event-stream"}


def asks_to_reconnect(reply):
    assert (reply.status_code, reply.headers["content-type"]) == (200, "text/event-stream")
    assert reply.headers.get_list("access-control-allow-origin") == ["*"]
    return reply.text.startswith("retry: 1000\nevent: end\ndata: {")


@pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="The options are Linux's.")
def test_the_server_listens_on_a_python_that_lacks_the_names_of_socket_options(monkeypatch):
    timeout = socket.TCP_USER_TIMEOUT
    for name in ("TCP_USER_TIMEOUT", "TCP_NOTSENT_LOWAT"):
        monkeypatch.delattr(socket, name, raising=False)
    with listen("127.0.0.1", 0) as listener:
        assert listener.getsockopt(socket.IPPROTO_TCP, timeout) == 30_000


def test_a_server_that_is_loading_asks_an_event_source_to_reconnect():
    client = client_of(App())
    assert asks_to_reconnect(asyncio.run(client.get("/v1/boards/b/live", headers=EVENT_SOURCE)))
    assert refusal(asyncio.run(client.get("/v1/boards/b/live"))) == (503, "unavailable")


def test_while_postgresql_is_down_metrics_still_need_a_key_and_streams_reconnect(tmp_path):
    require(postgres_programs(), "PostgreSQL")

    async def opened():
        return Local(service, runner)

    with new_postgres() as postgres, asyncio.Runner() as runner:
        with postgres.serving():
            service = Service(tmp_path, ledger=postgres.url)
            local = runner.run(opened())
            key = local.ok("POST", "/v1/keys", role="read")["key"]
        try:
            assert refusal(local("GET", "/v1/boards")) == (503, "unavailable")
            assert "laurels_requests_total" in local("GET", "/metrics", key).text
            assert refusal(local("GET", "/metrics", "wrong")) == (401, "unauthorized")
            assert asks_to_reconnect(local("GET", "/v1/boards/b/live", headers=EVENT_SOURCE))
        finally:
            local.app.close()
            service.close()


def gauges(local):
    lines = local("GET", "/metrics").text.splitlines()
    return dict(line.split() for line in lines if line.startswith(("laurels_ledger_up", "laurels_index_up")))


def test_a_ledger_that_hangs_shows_as_down_without_holding_up_the_metrics(local, monkeypatch):
    assert gauges(local) == {"laurels_ledger_up": "1.0", "laurels_index_up": "1.0"}
    released = threading.Event()
    monkeypatch.setattr(metrics, "_PROBE_SECONDS", 0.5)
    monkeypatch.setattr(local.service.store, "entries_behind", lambda: released.wait(60))
    try:
        for _ in range(3):
            assert gauges(local) == {"laurels_ledger_up": "0.0", "laurels_index_up": "1.0"}
    finally:
        released.set()


def test_a_dead_shard_shows_in_the_metrics_and_the_server_stays_ready(tmp_path):
    require(redis_program(), "Valkey or Redis")
    with (
        running_redis() as shard,
        asyncio.Runner() as runner,
        closing(Service(tmp_path, index=shard.url)) as service,
        closing((local := Local(service, runner)).app),
    ):
        assert gauges(local)["laurels_index_up"] == "1.0"
        shard.process.kill()
        shard.process.wait()
        assert gauges(local) == {"laurels_ledger_up": "1.0", "laurels_index_up": "0.0"}
        assert local("GET", "/readyz").status_code == 200
