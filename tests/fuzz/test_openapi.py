"""Schemathesis over the OpenAPI document: a real server answers every request as the document says."""

import json
from contextlib import closing
from random import Random

import pytest
import requests
import schemathesis
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

import laurels
from laurels.api.reports import Submit
from laurels.server.handlers import served_operations
from laurels.server.live import LIVE
from tests.features.digests.doubles.loopback import pem
from tests.features.digests.doubles.receiver import Receiver
from tests.fuzz.fuzzing import AWKWARD, fuzzed
from tests.server.callers import bearer
from tests.servers import running_server

CHECKS = [status_code_conformance, content_type_conformance, response_schema_conformance]
# Given from outside, so that no request can revoke it.
KEY = "an-admin-key-for-tests"
WINDOWS = ["all", "daily", "weekly", "season", "last7d", "streak3d"]
TIMES = ["2026-01-01", "2026-02-01T10:00:00Z", "0002-01-01", "9997-12-31T23:59:59-23:59"]
# Random text names nothing that exists, so alone it would seldom get past the first check.
LIKELY = {
    "board": ["best", "sums"],
    "player": ["ada", "bo"],
    "id": ["1", "2"],
    "name": ["known"],
    "attr": ["country"],
    "window": WINDOWS,
    "windows": [WINDOWS, ["daily"]],
    "period": ["current", "previous", "2026-W01", "known", *TIMES],
    "segment": ["country:FR", "country:"],
    "segments": [["country"]],
    "timezone": ["Pacific/Kiritimati", "America/St_Johns"],
    "at": ["23:59", *TIMES],
    "start": TIMES,
    "end": TIMES,
    "text": ["{name}: {rank:,} {movement:+}"],
    "fallback_text": ["{score}"],
    "private_key": [pem(ec.generate_private_key(ec.SECP256R1()))],
    "secret": ["whsec_" + "A" * 32],
}
FILE = b"player,score\nada,1\nbo,2\n"


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def server(tmp_path_factory, receiver):
    environment = {"LAURELS_ADMIN_KEY": KEY, "no_proxy": "*"}
    with running_server(tmp_path_factory.mktemp("fuzzed") / "data", env=environment) as server:
        yield server
        assert server.process.poll() is None


@pytest.fixture(scope="module")
def session():
    with requests.Session() as session:
        session.trust_env = False
        yield session


@pytest.fixture(scope="module")
def schema(server, session):
    config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
    return schemathesis.openapi.from_dict(session.get(f"{server.url}/openapi.json").json(), config=config)


@pytest.fixture
def ids(server, receiver):
    """Puts back what earlier requests changed, and afterwards checks where digests and webhooks point."""
    with laurels.connect(server.url, KEY) as db:
        for digest in db.digests().digests:
            db.delete_digest(digest.name)
        for rules in db.boards().boards:
            db.delete_board(rules.board)
        common = {"windows": WINDOWS, "segments": ["country"], "review_beyond": 100}
        common["seasons"] = [{"name": "known", "start": "2026-01-01", "end": "9000-01-01"}]
        for board in (db.set_board("best", **common), db.set_board("sums", keep="sum", decimals=2, **common)):
            board.submit_many(
                {"player": player, "id": id, "score": score, "attrs": {"country": "FR"}, "meta": [0.5]}
                for player in LIKELY["player"]
                for id, score in (("1", 5), ("2", 500))
            )
        db.set_webhook("known", url=receiver.url, secret=receiver.secret)
        db.set_digest("known", board="best", window="all", channel=receiver.channel)
        yield {"digests": [db.run_digest("known", wait=False).id], "keys": [db.create_key("read").id]}
        addresses = {webhook.url for webhook in db.webhooks().webhooks} | {
            each.channel.get(name, receiver.url)
            for each in db.digests().digests
            for name in ("url", "token_url")
        }
        assert addresses <= {receiver.url, receiver.channel["url"]}


def likelier(value, likely, random):
    if isinstance(value, list):
        return [likelier(item, likely, random) for item in value]
    if not isinstance(value, dict):
        return random.choice(AWKWARD) if isinstance(value, str) and random.random() < 0.1 else value
    return {
        name: random.choice(likely[name])
        if name in likely and random.random() < 0.8
        else likelier(item, likely, random)
        for name, item in value.items()
    }


def sending_only_to(url, body):
    """Every address becomes `url`, and so does each that a channel would take by default."""
    if not isinstance(body, dict):
        return []
    body = body | {name: url for name in ("url", "token_url") if name in body}
    if isinstance(channel := body.get("channel"), dict):
        defaults = {"url": url, "token_url": url} if channel.get("type") == "fcm" else {"url": url}
        body["channel"] = sending_only_to(url, channel | defaults)
    return body


@pytest.mark.parametrize("operation", served_operations(), ids=lambda operation: operation.request.__name__)
def test_no_request_gets_a_500_or_a_reply_outside_the_document(
    operation, schema, server, session, receiver, ids
):
    described = schema[operation.path][operation.method]
    cases = described.as_strategy()
    if operation.body or described.query:
        cases |= described.as_strategy(schemathesis.GenerationMode.NEGATIVE)
    likely = LIKELY | {"id": ids.get(operation.path.split("/")[2], LIKELY["id"])}

    @fuzzed(25 if operation.body or described.query else 5, case=cases, salt=st.integers())
    def ask(case, salt):
        random = Random(f"{salt} {case.path_parameters} {case.query}")
        for name in set(case.path_parameters or ()) & set(likely):
            if random.random() < 0.85:
                case.path_parameters[name] = random.choice(likely[name])
        case.query, case.body = likelier(case.query, likely, random), likelier(case.body, likely, random)
        if operation.request is Submit and isinstance(case.body, dict) and random.random() < 0.7:
            kept = {name: value for name, value in case.body.items() if random.random() < 0.3}
            case.body = {"player": "ada", "score": 1, "id": str(random.random())} | kept
        if operation.path.endswith("/import") and random.random() < 0.8:
            case.body = FILE
        if operation.body & {"url", "channel"}:
            case.body = sending_only_to(receiver.url, case.body)
        request = case.as_transport_kwargs(server.url, headers=bearer(KEY))
        with closing(session.request(**request, stream=True, timeout=60, allow_redirects=False)) as reply:
            assert reply.status_code < 500 and reply.status_code != 401, (
                f"{reply.text}\n{server.output()[-3000:]}"
            )
            if operation is LIVE and reply.ok:
                json.loads(next(line for line in reply.iter_lines(1) if line.startswith(b"data:"))[5:])
            else:
                case.validate_response(reply, checks=CHECKS)

    ask()
