import os
import subprocess
import sys

import numpy as np
import pytest

from laurels.index import files, tuning
from laurels.index.ids import RETIRED, IdTable, hash_lines
from laurels.index.number_table import NumberTable
from laurels.rules.lines import as_lines
from laurels.rules.records import NONE

KEY = (3, -4)


@pytest.mark.skipif(sys.hash_info.algorithm != "siphash13", reason="this Python hashes another way")
def test_the_hash_is_the_siphash_that_python_uses():
    texts = ["abcdefghijklmnopqrstuvwxyz"[:length] for length in range(1, 27)] + ["é" * 128]
    program = f"print(*(hash(text.encode()) for text in {texts!a}))"
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert hash_lines((0, 0), as_lines(texts)).tolist() == list(map(int, printed.split()))


def test_every_id_is_found_at_each_step_of_the_tables_growth():
    table, ids = IdTable(KEY), []
    for size in [1] * 60 + [300, 2, 2, 2]:
        new = [f"{len(ids) + number}" for number in range(size)]
        assert set(table.find_all(new).tolist()) == {NONE}
        table.append(as_lines(new))
        ids += new
        assert table.find_all(ids[-80:]).tolist() == [*range(len(ids))][-80:]
    assert table.texts(np.arange(len(ids))) == ids
    assert table.find_all(ids).tolist() == [*range(len(ids))]


def test_a_block_of_the_longest_ids_fits_its_offsets():
    table, ids = IdTable(KEY), [f"{number:0256}" for number in range(130)]
    table.append(as_lines(ids))
    assert table.texts(np.arange(130)) == ids


def test_text_that_cannot_be_an_id_is_not_found_and_shifts_no_other():
    table = IdTable(KEY)
    table.append(as_lines(["a", "b"]))
    assert table.find_all(["a\nb", "", "\ud800", "b"]).tolist() == [NONE, NONE, NONE, 1]


def test_a_retired_id_is_not_saved_and_may_join_again(tmp_path):
    table = IdTable(KEY)
    table.append(as_lines(["secret", "kept"]))
    table.ids.flags[0] = RETIRED
    files.save(tmp_path / "ids", None, table.to_save())
    assert b"secret" not in (tmp_path / "ids").read_bytes()
    table = IdTable(KEY, files.load(tmp_path / "ids", type(None))[1])
    assert (table.find("secret"), table.find("kept")) == (NONE, 1)
    table.append(as_lines(["secret"]))
    assert table.find("secret") == 2


def test_numbers_are_given_in_the_order_first_seen():
    keys = np.random.default_rng(0).integers(0, 200, 400) * 65_536
    table, first_seen = NumberTable(), list(dict.fromkeys(keys.tolist()))
    numbers = np.concatenate([table.add(some) for some in np.split(keys, 100)])
    assert numbers.tolist() == [first_seen.index(key) for key in keys.tolist()]
    assert table.find(np.array([1, NONE])).tolist() == [NONE, NONE]


def test_many_are_found_past_their_retired_twins_in_even_and_uneven_blocks():
    table = IdTable(KEY)
    ids = [f"{number:05}" for number in range(200)] + [f"{number**3}-" for number in range(100)]
    table.append(as_lines(ids))
    for number in range(0, 300, 3):
        table.set_flags(number, RETIRED)
    table.append(as_lines(ids[::6]))
    numbers = {id: number for number, id in enumerate(ids) if number % 3}
    numbers |= {id: number for number, id in enumerate(ids[::6], 300)}
    asked = np.random.default_rng(0).choice(ids, 500).tolist()
    assert table.find_all(asked).tolist() == [numbers.get(id, NONE) for id in asked]
    assert table.texts(np.array(list(numbers.values()))) == list(numbers)


def test_growth_can_be_finished_between_additions_and_loses_nothing(monkeypatch):
    monkeypatch.setattr(tuning, "GIL_STEP", 16)
    monkeypatch.setattr(tuning, "PIECE_BYTES", 256)
    ids, numbers, steps = IdTable(KEY), NumberTable(), 0
    for number in range(600):
        ids.append(as_lines([str(number)]))
        numbers.add(np.array([7 * number]))
        while number % 3 == 0 and ids.grow() | numbers.grow():
            steps += 1
    assert steps
    assert ids.find_all([*map(str, range(600))]).tolist() == [*range(600)]
    assert numbers.find(7 * np.arange(600)).tolist() == [*range(600)]
