"""One piece of long work, run again and again with a change at its first step, its second, and so on."""

from functools import partial

from laurels.api.standings import Top
from tests.model import changes, imports, leftovers, long_work
from tests.model.answers import KEY
from tests.model.compare import Comparison
from tests.model.every_step import RULES
from tests.model.simulation import simulation_of


def _import_scores(life, script, *, replace):
    """The file repeats some stored rows. It gives a name and attributes to everyone."""
    rows = [report.sent for report in life.model.boards["main"].reports[:8:3]]
    for player in life.players:
        profile = {"player": player, "name": "From the file", "attrs": {"guild": "ox", "country": "JP"}}
        rows.append(life.new_report("main", imported=True) | profile)
    imports.of_scores(life, "main", script, replace=replace, rows=rows[::-1])


def _import_friends(life, script):
    imports.of_friends(life, script, dict.fromkeys(life.players[:4], life.players))


WORK = {
    "import": partial(_import_scores, replace=False),
    "replacing import": partial(_import_scores, replace=True),
    "import of friends": _import_friends,
    "recount": lambda life, script: long_work.recount(life, "main", script, keep="best", day_start="02:00"),
    "compaction": long_work.compaction,
    "purge": lambda life, script: long_work.purge(life, "main", script),
    "rebuild": long_work.rebuild,
    "snapshot": long_work.snapshot,
    "backup": long_work.backup,
    "export": lambda life, script: long_work.export(life, "main", "all", script),
    "verify": long_work.verify,
}
# Changes to different players cannot hide each other's loss, so they share a run.
CHANGES = {"players and reports": list(changes.OF_PLAYERS)} | {kind: [kind] for kind in changes.OF_BOARDS}


def steps_of(deploy, work, seed):
    """Of the passes through a loop, only the 1st, 2nd, 4th, 8th and so on."""
    steps = []
    with simulation_of(deploy, seed, players=8) as life:
        _prepare(life, work)
        WORK[work](life, steps.append)
    return [step for step in steps if step.visit.bit_count() == 1]


def change_at(deploy, work, kinds, step, seed):
    """Makes a change of each of these kinds at one step. The answers must then agree, and go on agreeing."""
    with simulation_of(deploy, seed, players=8) as life:
        _prepare(life, work)

        def act():
            for kind, player in zip(kinds, reversed(life.players), strict=False):
                changes.make(life, kind, "main", player)

        WORK[work](life, lambda reached: act if reached == step else None)
        assert life.actor.turns == 1, f"The {work} did not get to {step} again."
        for then in (lambda: None, life.machine.kill, partial(long_work.rebuild, life)):
            then()
            _check_answers(life)
        life.keep_house()
        life.machine.close()
        leftovers.check_erased_are_gone(life.deployment.folder, life.model, life.players)


def _check_answers(life):
    life.settle("the work")
    comparison = Comparison(life.deployment, life.model)
    for name, board in life.model.boards.items():
        for window in board.rules["windows"]:
            where = {"board": name, "window": window, "period": "current", "segment": None, "details": True}
            comparison.read(Top, KEY, where, limit=100, offset=0)
    life.deployment.check_trees()


def _prepare(life, work):
    """Every player has reports. A compaction has both reports and an earlier compaction's rows to replace."""
    life.begin(delivering=False, boards=["main"], **RULES, weights={"likes": 2, "replies": 3})
    life.set_friends(life.players[1], life.players[:3])
    _report_for(life, life.players)
    if work == "compaction":
        life.set_board("main", retain_days=1)
        life.clock.advance(days=2)
        long_work.compaction(life)
        _report_for(life, life.players[:4])
        life.clock.advance(days=2)
    _report_for(life, life.players[-3:])
    life.deployment.call(Top, board="main", window="all")  # One ranking is in memory, and the other is not.


def _report_for(life, players):
    now = life.model.now().isoformat()
    life.batch("main", [life.new_report("main") | {"player": player, "at": now} for player in players])
