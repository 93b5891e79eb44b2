"""Uploads and exports."""

import asyncio
import csv
import json

import pytest

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.transfer import Export
from laurels.server.kept_uploads import KeptUploads
from tests.server.callers import refusal
from tests.server.in_memory import Exchange, exchanged, raw_request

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
    async def cut_short():
        request = raw_request("POST", "/v1/boards/b/import", local.KEY, b"player,score\nada,1\n", length=100)
        exchange = Exchange(local.app, request)
        exchange.connection.eof_received()
        await exchange.ended.wait()
        assert not exchange.status.done()

    local.run(cut_short())
    assert local.ok("GET", "/v1/boards") == {"boards": []}
    assert not list(local.service.store.folder.glob("uploads/*"))


def test_uploads_are_bounded_in_size_and_number(local, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", len(FILE) - 1)
    assert refusal(local("POST", "/v1/boards/b/import", content=FILE)) == (413, "too_large")
    monkeypatch.setattr(limits, "TRANSFERS", 0)
    assert refusal(local("POST", "/v1/boards/b/import", content=b"")) == (503, "overloaded")


def test_a_refusal_has_its_question(admin, new_board):
    question = admin.post(f"{new_board()}/import", content=b"player,score\nNA,1\n").json()["question"]
    assert question["answers"][0] == {"label": "It is a real id", "options": {"verbatim": True}}
    assert question["columns"][0] == {
        "name": "player",
        "heading": "player",
        "role": "player",
        "cells": ["NA"],
    }


def test_advice_names_parameters_and_a_form_is_refused(admin, new_board):
    route = f"{new_board()}/import"
    assert "pass `verbatim=true`." in admin.post(route, content=b"player,score\nNA,1\n").json()["detail"]
    choices = admin.post("/v1/boards/unmade/import?dry_run=true", content=b"player,score\nada,1\n").json()[
        "choices"
    ]
    assert choices[-1].endswith('pass `rules={"keep":"sum"}`.')
    assert "is a form" in admin.post(route, files={"file": FILE}).json()["detail"]


def test_a_dry_runs_file_is_kept_for_its_own_key_until_it_is_imported(server, admin, new_board):
    route, named = f"{new_board()}/import?player=who&score=points", {"upload-id": "one"}
    other = {"authorization": f"Bearer {admin.post('/v1/keys', json={'role': 'admin'}).json()['key']}"}
    assert admin.post(f"{route}&dry_run=true", content=FILE, headers=named).json()["counted"] == 2
    assert admin.post(f"{route}&dry_run=true", content=b"", headers=named).json()["counted"] == 2
    assert refusal(admin.post(route, content=b"", headers=named | other)) == (404, "not_found")
    assert admin.post(route, content=b"", headers=named).json()["counted"] == 2
    assert refusal(admin.post(route, content=b"", headers=named)) == (404, "not_found")
    assert not list(server.folder.glob("uploads/*"))


def test_kept_files_are_bounded_in_number_and_age(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "KEPT_UPLOAD_SECONDS", 0)
    (folder := tmp_path / "kept").mkdir()
    (file := tmp_path / "upload").write_bytes(FILE)

    async def keep_many():
        kept = KeptUploads(folder)
        for number in range(limits.KEPT_UPLOADS + 2):
            kept.keep(("key", b"%d" % number), file)
        assert len([*folder.iterdir()]) == limits.KEPT_UPLOADS
        await asyncio.sleep(0.01)
        assert not [*folder.iterdir()]

    asyncio.run(keep_many())


def test_an_export_is_named_for_what_it_holds_and_has_a_byte_order_mark_only_if_asked(admin):
    board = "/v1/boards/%22Z%C3%BCrich%22"
    admin.put(board, json={"windows": ["daily"], "segments": ["club"]})
    reply = admin.get(f"{board}/export?period=2020-01-02&segment=club:A/B")
    assert reply.headers["content-disposition"] == (
        'attachment; filename="-Z_rich- daily 2020-01-02 club-A-B.csv"; '
        "filename*=UTF-8''-Z%C3%BCrich-%20daily%202020-01-02%20club-A-B.csv"
    )
    assert reply.content.startswith(b"rank,")
    assert admin.get(f"{board}/export?bom=true").content.startswith(b"\xef\xbb\xbfrank,")
    reports = admin.get(f"{board}/export?reports=true&format=json&bom=true")
    assert reports.content.startswith(b"{") and "reports.json" in reports.headers["content-disposition"]
    admin.delete(board)


def test_a_bad_export_is_a_problem_document(admin):
    assert refusal(admin.get("/v1/boards/missing/export")) == (404, "board_not_found")


def test_an_export_that_fails_midway_is_never_given_its_end(local):
    def failing(request, viewer):
        yield b"rank,player\n"
        raise Error("unavailable", "The disk failed.")

    local.service._handlers[Export] = failing
    exchange, body = local.run(exchanged(local.app, raw_request("GET", "/v1/boards/b/export", local.KEY)))
    assert (body, exchange.is_whole) == (b"rank,player\n", False)
