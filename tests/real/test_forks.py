"""A forked child's report is stored, or refused with the remedy. It never disturbs the parent."""

import json

import pytest

FORK = """
import json, multiprocessing, sys
import laurels

folder, children, parent = sys.argv[1], int(sys.argv[2]), sys.argv[3]
db = laurels.open(folder)
db.board("arena").submit("parent", 1)
context = multiprocessing.get_context("fork")
ready, results = context.Event(), context.Queue()


def submit(player):
    ready.wait()
    outcomes = []
    for _ in range(100):
        try:
            outcomes.append(db.board("arena").submit(player, 1).status)
        except Exception as error:
            outcomes.append(f"{type(error).__name__}: {error}")
    results.put((player, outcomes))


processes = [context.Process(target=submit, args=[f"child{n}"]) for n in range(children)]
for process in processes:
    process.start()
if parent == "closes":
    db.close()
ready.set()
outcomes = dict(results.get(timeout=300) for _ in processes)
for process in processes:
    process.join()
outcomes["parent"] = ["counted"]
if parent == "goes on":
    outcomes["parent"] += [db.board("arena").submit("parent", 1).status for _ in range(100)]
    db.close()
print(json.dumps(outcomes))
"""


@pytest.mark.parametrize(("children", "parent"), [(1, "closes"), (4, "goes on")])
def test_a_report_from_a_forked_child_is_stored_or_refused(laurels, world, folder, children, parent):
    outcomes = json.loads(laurels.python(FORK, folder, children, parent))
    assert set(outcomes["parent"]) == {"counted"}
    for refusal in {each for statuses in outcomes.values() for each in statuses} - {"counted"}:
        assert refusal.startswith("Error: ") and "fork" in refusal and "connect" in refusal, refusal
    counted = {player: statuses.count("counted") for player, statuses in outcomes.items()}
    with laurels.serving(folder) as server:
        assert server.admin.standings() == {player: (n, n) for player, n in counted.items() if n}
        world.check(server.admin)
        server.kill()
