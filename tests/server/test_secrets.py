"""Where keys and secrets go: into no log, reply or process list, and into no file that others can read."""

import json
import os
import subprocess
import sys
import time
from stat import S_IMODE

import httpx
import psutil
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from tests.features.digests.doubles.loopback import Loopback, pem
from tests.server.callers import bearer
from tests.servers import running_server

SECRET = "whsec_" + "c2VjcmV0" * 5


class Echo(Loopback):
    """A receiver that refuses each request by quoting all of it."""

    def answer(self, path, headers, body):
        return 400, {"error": f"{path} {headers} {body}"}, {}


@pytest.fixture
def careless_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def test_secrets_reach_no_log_or_reply_and_keys_no_file_and_every_file_is_private(tmp_path, careless_umask):
    (folder := tmp_path / "data").mkdir()
    rsa_key, ec_key = pem(rsa.generate_private_key(65537, 2048)), pem(ec.generate_private_key(ec.SECP256R1()))
    replies = []
    with (
        Echo() as echo,
        running_server(folder, env={"no_proxy": "*"}) as server,
        httpx.Client(base_url=server.url, headers=bearer(server.key), timeout=60, trust_env=False) as admin,
    ):

        def send(method, path, status=200, key=server.key, **body):
            reply = admin.request(method, path, json=body or None, headers=bearer(key))
            replies.append(f"{reply.headers.raw} {reply.text}")
            assert reply.status_code == status, reply.text
            return reply

        key = admin.post("/v1/keys", json={"role": "write"}).json()["key"]
        token = admin.post("/v1/players/ada/token", headers=bearer(key)).json()["token"]
        keys = [key, token, server.key, json.loads((folder / "server.json").read_text())["key"]]
        send("PUT", "/v1/boards/b")
        send("POST", "/v1/boards/b/scores", key=key, player="ada", score=1)
        devices = [{"channel": channel, "address": "ab" * 32} for channel in ("fcm", "apns", "wechat")]
        send("PUT", "/v1/players/ada", devices=devices)
        for shown in (key, token):
            send("GET", "/v1/keys", 403, shown)
            send("GET", "/v1/keys", 401, shown + "x")
            send("DELETE", f"/v1/keys/{shown}", 404)
            send("GET", f"/v1/boards?key={shown}", 422)
        channels = {
            "webhook": {"secret": SECRET},
            "fcm": {"project_id": "p", "client_email": "a@b", "private_key": rsa_key, "token_url": echo.url},
            "apns": {"team_id": "t", "key_id": "k", "topic": "t", "private_key": ec_key},
            "wechat": {"app_id": "a", "secret": SECRET, "template_id": "t", "data": {"a": "{text}"}},
        }
        for name, settings in channels.items():
            path, channel = f"/v1/digests/{name}", settings | {"type": name, "url": echo.url}
            field = "secret" if "secret" in channel else "private_key"
            for wrong in ([channel[field]], channel[field] * 500):
                send("PUT", path, 422, board="b", channel=channel | {field: wrong})
            send("PUT", path, board="b", attempts=1, channel=channel)
            run = f"{path}/runs/{send('POST', f'{path}/runs').json()['id']}"
            while "error" not in send("GET", run).json():
                time.sleep(0.05)
        send("PUT", "/v1/webhooks/w", 422, url=echo.url, secret=SECRET + "!")
        send("PUT", "/v1/webhooks/w", 422, url=echo.url.replace("//", f"//me:{SECRET}@"), secret=SECRET)
        send("PUT", "/v1/webhooks/w", url=echo.url, secret=SECRET)
        for path in ("/v1/keys", "/v1/digests", "/v1/webhooks", "/v1/deliveries", "/metrics"):
            send("GET", path)
        admin.post("/v1/boards/b/import", content="player,score\nbo,1").raise_for_status()
        stored = [admin.get("/v1/backup").content]
        modes = {path: path.stat().st_mode for path in folder.iterdir()}
        server.process.terminate()
        server.process.wait()
        said = "\n".join([*replies, server.output()])

    hidden = [*keys, SECRET.removeprefix("whsec_"), rsa_key.splitlines()[3], ec_key.splitlines()[2]]
    assert [secret for secret in hidden if secret in said] == []
    stored += [path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "admin.key"]
    assert [key for key in keys if any(key.encode() in content for content in stored)] == []
    modes |= {path: path.stat().st_mode for path in folder.rglob("*")}
    assert {"ledger.db-wal", "server.json", "uploads"} <= {path.name for path in modes}
    assert {str(path): oct(mode) for path, mode in modes.items() if S_IMODE(mode) & 0o077} == {}


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_derived_files_are_private(careless_umask, tiny, deployment):
    board = deployment.board(windows=["all", "daily"])
    for number in range(40):
        board.submit(f"p{number}", number, id="1")
    deployment.restart()
    files = [path for path in (deployment.folder / "index").rglob("*") if path.is_file()]
    assert len({path.suffix for path in files}) >= 3
    assert {S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    folders = [path for path in deployment.folder.rglob("*") if path.is_dir()]
    assert {S_IMODE(path.stat().st_mode) for path in [deployment.folder, *folders]} == {0o700}


def test_a_key_given_as_an_argument_leaves_the_process_list():
    program = "from laurels.cli.passwords import own_arguments; print(*own_arguments(), flush=True); input()"
    arguments = ["--key", SECRET, f"--secret={SECRET}", "--channel", json.dumps({"secret": SECRET})]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program, *arguments], **pipes) as process:
        received, listed = process.stdout.readline(), psutil.Process(process.pid).cmdline()
        process.communicate("\n")
    assert received == " ".join(arguments) + "\n"
    assert SECRET not in " ".join(listed)
