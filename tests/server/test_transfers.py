"""Uploads and exports."""

import asyncio
import csv
import json

import pytest

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.transfer import Export
from tests.server.callers import refusal, scope

FILE = b"who,points,country,club\nada,120,GB,red\nbo,90,FR,blue\n"
FOLLOW = {"accept": "application/x-ndjson"}


def test_an_upload_takes_lists_and_rules_from_the_query_and_exports_again(server, admin, new_board):
    board = new_board()
    query = {"player": "who", "score": "points", "attr": ["country", "club"], "rules": '{"order": "asc"}'}
    assert (
        admin.post(f"{board}/import", params=query, content=iter([FILE[:9], FILE[9:]])).json()["counted"] == 2
    )
    assert admin.get("/v1/players/bo").json()["attrs"] == {"country": "FR", "club": "blue"}
    rows = csv.DictReader(admin.get(f"{board}/export").content.decode("utf-8-sig").splitlines())
    assert [(row["rank"], row["player"]) for row in rows] == [("1", "bo"), ("2", "ada")]
    assert not list(server.folder.glob("uploads/*"))


def test_an_upload_can_be_followed_line_by_line(admin, new_board):
    reply = admin.post(f"{new_board()}/import?player=who&score=points", content=FILE, headers=FOLLOW)
    *progress, last = map(json.loads, reply.text.splitlines())
    assert progress and all(set(line) == {"stage", "done", "total"} for line in progress)
    assert last["result"]["counted"] == 2


@pytest.mark.parametrize("content", [b"", b"\x00\x01\xff" * 100, b"player,score\nada,many\n"])
def test_a_bad_upload_is_refused_and_removed(server, admin, new_board, content):
    board = new_board()
    plain = admin.post(f"{board}/import", content=content)
    assert refusal(plain)[0] == 422
    followed = admin.post(f"{board}/import", content=content, headers=FOLLOW)
    assert json.loads(followed.text.splitlines()[-1]) == {"error": plain.json()}
    assert not list(server.folder.glob("uploads/*"))


def test_an_upload_that_is_cut_short_stores_nothing(local):
    messages = [
        {"type": "http.request", "body": b"player,score\nada,1\n", "more_body": True},
        {"type": "http.disconnect"},
    ]

    async def receive():
        return messages.pop(0)

    local.run(local.app(scope("POST", "/v1/boards/b/import", local.KEY), receive, pytest.fail))
    assert local.ok("GET", "/v1/boards") == {"boards": []}
    assert not list(local.service.store.folder.glob("uploads/*"))


def test_uploads_are_bounded_in_size_and_number(local, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", len(FILE) - 1)
    assert refusal(local("POST", "/v1/boards/b/import", content=FILE)) == (413, "too_large")
    monkeypatch.setattr(limits, "TRANSFERS", 0)
    assert refusal(local("POST", "/v1/boards/b/import", content=b"")) == (503, "overloaded")


def test_a_bad_export_is_a_problem_document(admin):
    assert refusal(admin.get("/v1/boards/missing/export")) == (404, "board_not_found")


def test_an_export_that_fails_midway_is_never_given_its_end(local):
    def failing(request, viewer):
        yield b"rank,player\n"
        raise Error("unavailable", "The disk failed.")

    local.service._handlers[Export] = failing
    sent = []

    async def send(message):
        sent.append(message)

    local.run(local.app(scope("GET", "/v1/boards/b/export", local.KEY), asyncio.Event().wait, send))
    assert [(message["body"], message["more_body"]) for message in sent[1:]] == [(b"rank,player\n", True)]
