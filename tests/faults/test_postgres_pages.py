"""PostgreSQL's own page checksums cover what the ledger's row checksums do not."""

import pytest

import laurels
from tests.deployment import refused
from tests.faults.damage import flip_a_bit
from tests.programs import new_postgres, postgres_programs
from tests.stored.sample import HOOK


@pytest.mark.skipif(not postgres_programs(), reason="needs PostgreSQL")
def test_with_data_checksums_a_flipped_bit_in_a_postgres_table_is_named(tmp_path):
    with new_postgres("--data-checksums") as postgres:
        with postgres.serving(), laurels.open(tmp_path, ledger=postgres.url) as db:
            db.set_webhook("prizes", **HOOK)
        url = HOOK["url"].encode()
        (table,) = [file for file in postgres.folder.glob("base/*/*") if url in file.read_bytes()]
        table.write_bytes(flip_a_bit(data := table.read_bytes(), data.index(url)))
        with postgres.serving(), laurels.open(tmp_path, ledger=postgres.url) as db:
            for use in (db.webhooks, db.verify):
                with refused("corrupt_ledger"):
                    use()
