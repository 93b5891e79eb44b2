"""Each kind of long work, run beside the second actor's `script`, with the model following."""

import io
import tempfile
from contextlib import closing, suppress
from datetime import date
from functools import partial
from itertools import product
from pathlib import Path

from laurels import dispatch
from laurels.api.boards import DeleteBoard, Rebuild, SetBoard
from laurels.api.errors import Error
from laurels.api.upkeep import Backup, Compact, Verify
from laurels.ledger import events
from tests.deployment import Board, Deployment
from tests.model import internals, retention
from tests.model.answers import Ranking, named_period
from tests.model.compare import Disagreement, agree, plain, replied, same
from tests.model.facts import engine_facts, model_facts
from tests.model.machine import Failed
from tests.model.naive import Refused
from tests.model.periods import DAY


def recount(life, name, script, **changes):
    change_model = partial(life.model.set_board, name, rewrite=True, **changes)
    _write(life, script, events.RulesSet, change_model, SetBoard, board=name, rewrite=True, **changes)


def purge(life, name, script):
    _write(life, script, events.Dropped, partial(life.model.delete_board, name), DeleteBoard, board=name)


def _write(life, script, event, change_model, request, **fields):
    """The request takes effect when it commits `event`, which may be long before it is answered."""
    what, reply, has_happened = f"{request.__name__} {fields}", None, False

    def follow(committed):
        nonlocal has_happened
        if any(isinstance(each, event) for each in committed):
            agree(what, lambda: None, change_model)
            has_happened = True

    life.note(what)
    try:
        with life.actor.beside(script, follow):
            life.deployment.call(request, **fields)
    except Failed:
        return life.settle(what)
    except Error as error:
        reply = error
    agree(what, partial(replied, reply), (lambda: None) if has_happened else change_model)


def compaction(life, script=None, *, in_background=False):
    """The background may put a board off, and a fault may stop it. So the log says how far each board got."""
    model, deployment, gone, reply = life.model, life.deployment, {}, None
    due = sorted(name for name, board in model.boards.items() if retention.has_work(board, model.now()))
    rules_before, asked_at = [board.rules for board in model.boards.values()], model.now()

    def follow(committed):
        for event in committed:
            if isinstance(event, events.Compacting):
                board = model.boards[name := life.actor.board_names[event.board]]
                same(f"whether {name} has anything to compact", True, retention.has_work(board, model.now()))
                retention.begin(board, model.now(), asked_at, date(1970, 1, 1) + event.horizon * DAY)
            elif isinstance(event, events.Compacted):
                name = life.actor.board_names[event.board]
                gone[name] = retention.publish(model, name)

    life.note("compact", "in the background" if in_background else "now")
    try:
        with suppress(Failed), life.actor.beside(script, follow):
            reply = internals.compact_in_background(deployment) if in_background else deployment.call(Compact)
    except Error as error:
        # It may give way to a change of a board, and only to that.
        rules_now = [board.rules for board in model.boards.values()]
        if error.code != "unavailable" or list(map(id, rules_now)) == list(map(id, rules_before)):
            raise
    if reply and not life.actor.turns:
        same("compacted", (sorted(gone), reply.reports), (due, sum(gone.values())))


def rebuild(life, script=None):
    life.note("rebuild")
    with suppress(Failed), life.actor.beside(script):
        life.deployment.call(Rebuild)


def snapshot(life, script=None):
    life.note("snapshot")
    with suppress(Failed), life.actor.beside(script):
        life.machine.snapshots.take(life.deployment, life.actor.step)


def verify(life, script):
    life.note("verify")
    try:
        with suppress(Failed), life.actor.beside(script):
            life.deployment.call(Verify)
    except Error as error:
        raise Disagreement(f"Verify failed: {error.detail}") from error


def backup(life, script):
    """What is restored is everything as it was at one instant during the backup."""
    life.note("backup")
    versions, file = [], io.BytesIO()
    with suppress(Failed):
        with life.actor.beside(script, lambda _: versions.append(model_facts(life.model))):
            for chunk in life.deployment.call(Backup):
                file.write(chunk)
        file.seek(0)
        with tempfile.TemporaryDirectory(prefix="laurels-restored-") as folder:
            dispatch.restore(file, Path(folder))
            with closing(Deployment(Path(folder), life.clock)) as restored:
                _one_of("The restored backup", engine_facts(restored, life.players), versions)


def export(life, name, window, script):
    """The standings are those of one instant during the export."""
    life.note("export", name, window)
    model, versions, players = life.model, [], dict(life.model.players)

    begun, erasures = [], []

    def note_version(committed):
        players.update(model.players | players)
        erasures.append({id for id, player in players.items() if player.is_erased})
        if any(isinstance(each, events.Finished) for each in committed):
            model.boards[name].announce(model.now())
        if name not in model.boards or window not in model.boards[name].rules["windows"]:
            return versions.append("refused")
        try:
            begun.append((model.boards[name].rules, named_period(model, name, window, "current")))
            # An export keeps to the period that was current when it began.
            periods = {period for rules, period in begun if rules == model.boards[name].rules}
            versions.extend(_standings(Ranking(model, name, window, each).exported()) for each in periods)
        except Refused:
            versions.append("refused")

    try:
        with life.actor.beside(script, note_version):
            got = _standings(Board(life.deployment, name).export(window=window)[1])
    except Failed:
        return
    except Error:
        got = "refused"
    # An id that is erased after the export's instant is withheld too, unless it has been written already.
    for version, gone in product([each for each in versions if each != "refused"], filter(None, erasures)):
        versions.append([each | {"player": None} if each["player"] in gone else each for each in version])
    _one_of(f"The export of {name}, {window}", got, versions)


def _standings(entries):
    return [
        {field: entry.get(field) for field in ("rank", "player", "score", "at")} for entry in plain(entries)
    ]


def _one_of(question, got, versions):
    if plain(got) not in plain(versions):
        same(f"{question} matches no moment of the work. Compared with the first:", got, versions[0])
