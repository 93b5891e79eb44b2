"""One operation, run again and again with a fault at its first step, its second, and so on to its last."""

from itertools import count

from tests.model import imports, long_work
from tests.model.simulation import simulation_of

RULES = {
    "keep": "sum",
    "windows": ["all", "daily"],  # A digest reports the first window, which is never empty.
    "segments": ["guild"],
    "grace": 600,
    "local_days": False,
    "review_beyond": None,
    "min_score": None,
    "max_score": None,
    "max_per_hour": None,
}


def _finish_a_period(life):
    life.clock.advance(days=1, hours=1)
    life.keep_house()


def _send_a_digest(life):
    life.clock.now = life.deliveries.next_due()
    life.deliveries.send_all(life.keep_house)


def _compact(life):
    life.set_board("main", retain_days=1, history=2)
    life.clock.advance(days=2)
    long_work.compaction(life)


def _compact_again(life):
    """A second compaction replaces the first one's rows, which must then be deleted."""
    with life.machine.storage.sheltered():
        _compact(life)
        life.batch("main")
    life.clock.advance(days=2)
    long_work.compaction(life, in_background=True)


OPERATIONS = {
    "report": lambda life: life.report("main"),
    "batch": lambda life: life.batch("main"),
    "reports together": lambda life: life.together("main"),
    "group commit": lambda life: life.group_commit("main"),
    "void": lambda life: life.review("main"),
    "erasure": lambda life: life.erase("main", life.players[-1]),
    "import": lambda life: imports.alone(life, "main", size=10),
    "replacing import": lambda life: imports.alone(life, "main", replace=True, size=10),
    "rule change": lambda life: life.set_board("main", rewrite=True, keep="best", day_start="12:00"),
    "deletion": lambda life: life.remake_board("main"),
    "period's finish": _finish_a_period,
    "snapshot": lambda life: life.snapshot("main"),
    "restart": lambda life: life.restart("main"),
    "rebuild": lambda life: long_work.rebuild(life),
    "compaction": _compact,
    "second compaction": _compact_again,
    "digest": _send_a_digest,
}
_DELIVERING = {"period's finish", "digest"}


def strike_every_step(deploy, operation, fault, seed, operations=OPERATIONS, kind=None, **rules):
    """Returns the operation's steps."""
    for step in count():
        with simulation_of(deploy, seed, kind, players=12) as life:
            storage = life.machine.storage
            _prepare(life, delivering=operation in _DELIVERING, **rules)
            life.note(f"{operation}, with {fault} at step {step}")
            storage.steps.clear()
            storage.plan([(step, fault)])
            operations[operation](life)
            if not storage.strikes:
                return storage.steps
            life.end()


def _prepare(life, *, delivering, **rules):
    """Leaves reports and players both in saved files and after them, and rankings in memory."""
    life.begin(delivering=delivering, boards=["main"], **RULES | rules)
    life.set_player(life.players[-1], name="Ada")
    imports.alone(life, "main", size=6)
    life.questions().ask_some("main")
    life.machine.restart()
    for _ in range(2):
        life.submit("main", life.new_report("main") | {"at": life.clock().isoformat()})
    life.batch("main")
