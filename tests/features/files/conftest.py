import csv
import io
from datetime import UTC, datetime
from pathlib import Path

import pytest

from laurels.api.boards import GetBoard, SetBoard
from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.players import GetFriends
from laurels.api.standings import Top
from laurels.api.transfer import Export, Import, ImportFriends
from laurels.dispatch import Service
from laurels.features.files import import_process

SHARED_DATA = Path(__file__).parents[4] / "shared" / "data"


def answered(options, answer):
    rules = options.get("rules", {}) | answer.options.get("rules", {})
    given = (
        options | answer.options | {"rules": {name: each for name, each in rules.items() if each is not None}}
    )
    return {name: value for name, value in given.items() if value is not None}


class Files:
    """A real service, driven by file contents."""

    def __init__(self, folder):
        self.upload = folder / "upload"
        self.service = Service(folder / "data", lambda: datetime(2026, 9, 1, 12, tzinfo=UTC))
        self.progress = []

    def call(self, kind, **fields):
        return self.service.call(checked(kind, fields))

    def _send(self, request, content, progress=None):
        self.upload.write_bytes(content.encode() if isinstance(content, str) else content)
        return self.service.upload(
            request, self.upload, progress or (lambda *step: self.progress.append(step))
        )

    def load(self, content, board="b", progress=None, **options):
        return self._send(checked(Import, {"board": board, **options}), content, progress)

    def load_friends(self, content, **options):
        return self._send(checked(ImportFriends, options), content)

    def refusal(self, content, load=None, **options):
        with pytest.raises(Error) as caught:
            (load or self.load)(content, **options)
        return caught.value

    def set_board(self, board="b", **rules):
        return self.call(SetBoard, board=board, **rules)

    def rules(self, board="b"):
        return self.call(GetBoard, board=board)

    def entries(self, board="b", limit=1000, **read):
        return self.call(Top, board=board, limit=limit, **read).entries

    def top(self, board="b", **read):
        return [(entry.player, entry.score) for entry in self.entries(board, **read)]

    def ranks(self, board="b", **read):
        return [(entry.rank, entry.name or entry.player) for entry in self.entries(board, **read)]

    def follow(self, content, flags, **options):
        """Imports with the first answer that the refusal words with `flags`."""
        refusal = self.refusal(content, **options)
        chosen = next(each for each in refusal.question.answers if flags in each.worded())
        assert chosen.worded() in refusal.detail
        return self.load(content, **answered(options, chosen))

    def friends(self, player):
        return sorted(self.call(GetFriends, player=player).friends)

    def export(self, board="b", **options):
        return b"".join(self.call(Export, board=board, **options))

    def exported_rows(self, board="b", **options):
        return list(csv.DictReader(io.StringIO(self.export(board, **options).decode())))


@pytest.fixture
def files(tmp_path, monkeypatch):
    # Saves starting a process for each small workbook. The tests of `apart` undo this.
    monkeypatch.setattr(import_process, "is_packed", lambda path: False)
    files = Files(tmp_path)
    yield files
    files.service.close()


@pytest.fixture
def shared():
    def read(name):
        if not (SHARED_DATA / name).exists():
            pytest.skip(f"{name} is not in ../shared/data")
        return (SHARED_DATA / name).read_bytes()

    return read
