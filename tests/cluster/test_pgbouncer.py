"""Behind a real PgBouncer in transaction mode, where no two transactions need share a connection."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import laurels
from tests.databases import require
from tests.programs import pgbouncer_program, running_pgbouncer
from tests.servers import running_server

KEY = "lk_" + "k" * 43
WRITERS, REPORTS = 8, 40


def test_two_servers_a_backup_and_a_restore_work_through_it(postgres, databases, tmp_path):
    require(pgbouncer_program(), "PgBouncer")
    with ExitStack() as stack:
        pooler = stack.enter_context(running_pgbouncer(postgres, pool_size=6))
        source, target = (databases().replace(f":{postgres.port}/", f":{pooler.port}/") for _ in range(2))
        clients, env = [], {"LAURELS_LEDGER": source, "LAURELS_ADMIN_KEY": KEY}
        for name in "ab":
            server = stack.enter_context(running_server(tmp_path / name, env=env))
            clients.append(stack.enter_context(laurels.connect(server.url, KEY, retries=0)))
        clients[0].set_board("arena", keep="sum")

        def write(number):
            here, there = (clients[(number + step) % 2].board("arena") for step in (0, 1))
            for total in range(1, REPORTS + 1):
                assert here.submit(f"p{number}", 1).status == "counted"
                assert there.rank(f"p{number}").score == total
                if total == REPORTS // 2 and number < 2:
                    clients[number].backup(tmp_path / f"during-{number}")

        with ThreadPoolExecutor(WRITERS) as threads:
            list(threads.map(write, range(WRITERS)))
        clients[1].backup(tmp_path / "after")
        laurels.restore(tmp_path / "after", ledger=target)
        with laurels.open(tmp_path / "restored", ledger=target) as db:
            assert db.board("arena").top().entries == clients[0].board("arena").top().entries
            db.verify()
        laurels.restore(tmp_path / "during-0", tmp_path / "during")
        with laurels.open(tmp_path / "during") as db:
            assert db.board("arena").rank("p0").score == REPORTS // 2
