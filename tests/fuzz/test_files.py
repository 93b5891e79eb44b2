"""A damaged file is refused and changes nothing, or is imported with every row accounted for."""

import io
import zipfile
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import strategies as st

import laurels
from laurels.api.errors import Error
from tests.features.files.formats.test_saved_forms import FORMS
from tests.features.files.test_friends import FORMS as FRIENDS
from tests.fuzz.fuzzing import bytes_like, fuzzed, texts_like

EXPORTS = [
    'rank,player,score,at,name,meta\n1,ada,5,2026-03-01T00:00:00Z,Ada,"{""a"":1.5}"\n2,\'=bo,4,,,\n',
    "player,id,score,at,received,status,tiebreak,part,metrics,meta\n"
    'ada,1,5,,2026-03-01T00:00:00Z,counted,,,"{""a"":1.5}",[1]\nbo,2,4,2026-03-01,,void,,,,\n',
    '{"player":"ada","score":1,"a":2,"id":7,"attrs":{"guild":"x"},"meta":{"b":[0.5]},"metrics":{"a":1}}\n',
    "player,a,part,tiebreak,guild,score,time\nada,1.5,x,3,red,2,1773486900\n",
]
OPTIONS = st.fixed_dictionaries(
    {"skip_bad": st.booleans(), "verbatim": st.booleans()},
    optional={
        "rules": st.sampled_from(
            [{"weights": {"a": 2}}, {"keep": "sum", "sum_over": "part"}, {"tiebreak": "asc"}, {"decimals": 9}]
        )
    },
)
NAMED = st.dictionaries(
    st.sampled_from(["player", "score", "at", "id", "name", "part", "tiebreak_col", "date", "date_format"]),
    texts_like("player", "score", "a", "guild", "time", "2026-03-01", "%s"),
    max_size=2,
)


def encoded(forms):
    return [form.encode() for form in forms if isinstance(form, str)]


@st.composite
def workbooks(draw):
    """Damaged inside the archive, whose checksums would otherwise refuse it first."""
    with zipfile.ZipFile(io.BytesIO(FORMS["xlsx"])) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    name = draw(st.sampled_from(["worksheets/sheet1", "sharedStrings", "workbook", "styles"]))
    parts[f"xl/{name}.xml"] = draw(bytes_like(parts[f"xl/{name}.xml"]))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        for name, content in parts.items():
            book.writestr(name, content)
    return file.getvalue()


@pytest.fixture
def check(files):
    boards = map("b{}".format, count())

    def check(content, **options):
        board = next(boards)
        try:
            result = files.load(content, board, **options)
        except Error as error:
            assert error.status < 500 and files.service.rules_of(board) is None
        else:
            assert result.rows == result.counted + result.duplicate + result.held + result.skipped
            assert len(files.exported_rows(board, reports=True)) == result.counted

    return check


def test_a_damaged_file_of_scores(check):
    @fuzzed(150, content=bytes_like(*encoded([*FORMS.values(), *EXPORTS * 5])), options=OPTIONS)
    def load(content, options):
        check(content, **options)

    load()


def test_a_damaged_packed_file(check, monkeypatch):
    monkeypatch.undo()

    @fuzzed(4, content=workbooks() | bytes_like(FORMS["parquet"], FORMS["gzip"], FORMS["xlsx"]))
    def load(content):
        check(content)

    load()


def test_any_column_in_any_role_under_any_name(check):
    @fuzzed(60, name=texts_like("guild", "line", "0", "^.*$", "*", "attrs.x", "meta"), named=NAMED)
    def load(name, named):
        content = EXPORTS[-1].replace("guild", '"' + name.replace('"', '""') + '"')
        check(content, **named)
        check(content, attr=[name], meta=[name], rules={"weights": {name: 1}} if len(named) == 1 else {})

    load()


def test_any_encoding(check):
    codecs = texts_like("utf-16", "utf-7", "unicode_escape", "idna", "punycode", "hex", "undefined", "cp037")

    @fuzzed(40, encoding=codecs, content=bytes_like(rb"player,score" + b"\n" + rb"\ud800+2AA-,1"))
    def load(encoding, content):
        check(content, encoding=encoding)

    load()


def test_a_damaged_friend_list(files):
    @fuzzed(80, content=bytes_like(*encoded(FRIENDS.values())), header=st.none() | st.booleans())
    def load(content, header):
        with suppress(Error):
            result = files.load_friends(content, header=header)
            assert result.players <= 2 * result.pairs

    load()


@pytest.fixture
def backup(tmp_path):
    with laurels.open(tmp_path / "original") as db:
        db.set_board("arena").submit("ada", 1, meta=[1])
        db.backup(file := io.BytesIO())
    return file.getvalue()


def test_a_backup_with_any_damage_is_refused_and_leaves_no_ledger(backup, tmp_path):
    @fuzzed(60, content=bytes_like(backup).filter(backup.__ne__))
    def restore(content):
        with pytest.raises(Error, match="backup"):
            laurels.restore(io.BytesIO(content), tmp_path / "copy")
        assert not list((tmp_path / "copy").glob("ledger*"))

    restore()
