"""A service with its storage, which a test can call, restart, crash and strip of derived data."""

import shutil
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pytest

from laurels.api.boards import SetBoard
from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.players import SetPlayer
from laurels.api.reports import Submit, SubmitBatch
from laurels.api.standings import Rank, Top
from laurels.api.values import encode_json
from laurels.dispatch import Batch, Service
from laurels.features.moderation.reports import all_reports
from laurels.features.standings.pages import all_standings
from laurels.index import tuning
from laurels.rules.records import TimeKind
from laurels.rules.tiebreaks import to_words
from laurels.rules.viewers import TRUSTED
from tests import invariants

TINY = {
    "LEAF_SLOTS": 4,
    "BRANCH_SLOTS": 4,
    "DENSE_MEMBERS": 8,
    "MEMBERS_A_MOVE": 1,
    "RECEIPT_TAIL": 8,
    "RUNS_MERGED": 3,
    "SAVED_REPORTS": 5,
    "CACHED_RANKINGS": 3,
    "CACHED_BYTES": 40_000,
    "STRANGERS_BYTES": 40_000,
    "SAVED_BYTES": 10_000,
    "RANK_FILES": 4,
    "RANK_RUN_ROWS": 10,
    "SEARCH_STEP": 4,
    "LONG_HISTORY": 3,
    "SUMMARY_BYTES": 30_000,
    "LISTED_CHANGES": 6,
    "STEP": 7,
    "LEAGUE_STEP": 7,
    "MOVED_SEATS": 7,
    "PIECE_BYTES": 256,
    "REDUCED_ROWS": 9,
    "SHARD_STEP": 5,
    "SLICE_PLAYERS": 6,
    "SHARD_SLACK": 1,
    "FOLLOWED_RANKINGS": 6,
    "HOUSEKEEPING_SECONDS": 3600,
    "STALLED_IMPORT_SECONDS": 0,
    "RECOUNT_LEAD_SECONDS": 0,
}


def shrink(monkeypatch):
    for name, value in TINY.items():
        monkeypatch.setattr(tuning, name, value)


@contextmanager
def refused(code, mentioning=""):
    """`code` is a tuple where the contract leaves a choice."""
    with pytest.raises(Error) as caught:
        yield caught
    assert caught.value.code in (code if isinstance(code, tuple) else [code]), caught.value.detail
    assert mentioning in caught.value.detail


def _unwatched(stage, done, total):
    pass


class Deployment:
    def __init__(self, folder, clock, ledger=None, index=None):
        self.folder = folder
        self.ledger = ledger
        self.index = index
        self.clock = clock
        self._index = folder / "index"
        self._older_index = folder.with_name(f"{folder.name}-older-index")
        self.open()

    def open(self):
        self.service = Service(self.folder, self.clock, ledger=self.ledger, index=self.index)

    # The store's insides, for tests that must run background work by hand, or inject a fault.
    replica = property(lambda self: self.service.store._replica)
    housekeeper = property(lambda self: self.service.store._housekeeper)
    retention = property(lambda self: self.service.store._retention)

    def check_trees(self):
        with self.replica.write_lock, self.replica.state.lock:
            for _, _, ranking in self.replica.rankings.loaded():
                invariants.check(ranking, self.replica.state.players)

    def reports(self, board):
        return all_reports(self.service.store.reader, board, None)

    def standings(self, request):
        return self.service.store.read(all_standings, request, TRUSTED)

    def close(self):
        if self.service is not None:
            self.service.close()
            self.service = None

    def restart(self):
        self.close()
        _copy(self._index, self._older_index)
        self.open()

    def crash(self):
        """Restart with the derived data as the last clean restart left it."""
        self.close()
        _copy(self._older_index, self._index)
        self.open()

    def delete_derived(self):
        """Restart from the ledger alone."""
        self.close()
        shutil.rmtree(self._index, ignore_errors=True)
        self.open()

    def lives(self):
        """Yields as it is, then after each way of starting again, so a loop checks all of them."""
        yield "running"
        for start_again in (self.crash, self.restart, self.delete_derived):
            start_again()
            yield start_again.__name__

    def call(self, kind, viewer=TRUSTED, **fields):
        return self.service.call(checked(kind, fields), viewer)

    def board(self, name="arena", **rules):
        self.call(SetBoard, board=name, **rules)
        return Board(self, name)

    def set_player(self, player, **fields):
        return self.call(SetPlayer, player=player, **fields)

    def load_friends(self, lists, progress=_unwatched):
        """Import friend lists, one player's to a part."""
        with self.service.importing(None, progress) as importer:
            importer.load_friends(lambda: ({id: lists[id]} for id in lists), rows=len(lists), game="default")

    def token_of(self, player):
        """The viewer that this player's token stands for."""
        return self.service.player_number(player)


class Board:
    """Short forms of the calls that most tests make."""

    def __init__(self, deployment, name):
        self.deployment = deployment
        self.name = name

    def call(self, kind, viewer=TRUSTED, **fields):
        return self.deployment.call(kind, viewer, board=self.name, **fields)

    def set(self, **rules):
        return self.call(SetBoard, **rules)

    def submit(self, player, score=None, **fields):
        return self.call(Submit, player=player, score=score, **fields)

    def submit_each(self, **scores):
        reply = self.call(SubmitBatch, scores=[{"player": p, "score": s} for p, s in scores.items()])
        assert reply.refused == []

    def rank(self, player, viewer=TRUSTED, **fields):
        return self.call(Rank, viewer, player=player, **fields)

    def rows(self, kind=Top, viewer=TRUSTED, **fields):
        """A page as (rank, player, score)."""
        return [(row.rank, row.player, row.score) for row in self.call(kind, viewer, **fields).entries]

    def export(self, **fields):
        heading, chunks = self.deployment.standings(checked(Top, {"board": self.name, **fields}))
        return heading, [entry for chunk in chunks for entry in chunk]

    def load(
        self,
        rows,
        *,
        decimals=0,
        rules=None,
        replace=False,
        skip_bad=False,
        batch_rows=1000,
        progress=_unwatched,
    ):
        """Import rows that are written as reports are."""

        def batches():
            for start in range(0, len(rows), batch_rows):
                yield _columns(rows[start : start + batch_rows], decimals)

        with self.deployment.service.importing(self.name, progress) as importer:
            return importer.load_scores(
                batches, rows=len(rows), rules=rules or {}, replace=replace, skip_bad=skip_bad
            )


def _copy(source, target):
    shutil.rmtree(target, ignore_errors=True)
    if source.exists():
        shutil.copytree(source, target)


def _time_column(text):
    if text is None:
        return 0, TimeKind.UNTIMED
    moment = datetime.fromisoformat(text)
    bare = len(text) == len(date.min.isoformat())
    kind = TimeKind.DATE if bare else TimeKind.INSTANT if moment.tzinfo else TimeKind.WALL
    since_1970 = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
    return since_1970 // timedelta(microseconds=1), kind


def _columns(rows, decimals):
    def texts(field, write=str):
        return [write(row[field]) if field in row else "" for row in rows] if has(field) else None

    def has(field):
        return any(field in row for row in rows)

    def as_json(value):
        return encode_json(value).decode()

    times = np.array([_time_column(row.get("at")) for row in rows], np.int64)
    attribute_names = {name for row in rows for name in row.get("attrs", {})}
    return Batch(
        players=texts("player"),
        ids=texts("id"),
        decimals=decimals,
        scores=np.array([int(Decimal(row.get("score", 0)).scaleb(decimals)) for row in rows], np.int64),
        at=times[:, 0].copy(),
        at_kinds=times[:, 1].copy(),
        backfill=np.ones(len(rows), np.bool_),
        tiebreaks=np.array([to_words(row.get("tiebreak")) for row in rows]) if has("tiebreak") else None,
        outcomes=texts("outcome"),
        parts=texts("part"),
        metrics=texts("metrics", as_json),
        metas=texts("meta", as_json),
        names=texts("name"),
        attrs={name: [row.get("attrs", {}).get(name, "") for row in rows] for name in attribute_names},
    )
