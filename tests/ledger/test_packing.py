import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from laurels.ledger.interface import LogEntry
from laurels.ledger.reports import Texts, pack, unpack
from laurels.rules.records import REPORT, ROW_BITS, STORED_FIELDS

STORED = list(REPORT.names[:STORED_FIELDS])
numbers = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 300)
texts = st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=5)
rows = st.lists(st.tuples(st.tuples(*[numbers] * STORED_FIELDS), texts, texts, texts), min_size=1, max_size=4)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(rows)
def test_any_reports_come_back_as_they_were_packed(rows):
    fields, *columns = map(list, zip(*rows, strict=True))
    reports = np.zeros(len(rows), REPORT)
    reports[STORED] = fields
    purged, entry = LogEntry(6, 0, 1, b""), LogEntry(7, 0, 1, pack(reports, Texts(*columns)))
    read = unpack([purged, entry], read_texts := Texts([], [], []))
    assert read[STORED].tolist() == fields
    assert read["address"].tolist() == [7 << ROW_BITS | row for row in range(len(rows))]
    assert read_texts == Texts(*columns)


def test_a_field_that_all_rows_share_costs_nothing_a_row():
    reports = np.zeros(1000, REPORT)
    reports["cutoff"], reports["score"] = 2**60, np.arange(1000)
    assert len(pack(reports, Texts([], [], []))) < 2 * 1000 + 40


def test_outcomes_and_finer_tiebreaks_are_stored_only_in_the_entries_that_have_them():
    plain, rich = np.zeros((2, 3), REPORT)
    rich["outcome"], rich["finer"][1] = [0, 7, 2**62], np.arange(7) - 3
    bodies = [pack(reports, Texts([], [], [])) for reports in (rich, plain)]
    assert bodies[1] == b"\3\0" + bytes(STORED_FIELDS) + b"\0\0"  # As formats 1 and 2 have it.
    read = unpack([LogEntry(position, 0, 1, body) for position, body in enumerate(bodies)])
    for field in ("outcome", "finer"):
        assert read[field].tolist() == [*rich[field].tolist(), *plain[field].tolist()]
