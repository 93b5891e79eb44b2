"""Imports, with the model following.

An import is all or nothing: once one commit has accepted it, it is always finished. What was acknowledged
since it began wins over the file.
"""

from contextlib import suppress
from copy import deepcopy

from laurels.api.errors import Error
from laurels.features.imports import events as import_events
from laurels.ledger import events
from laurels.rules.times import moment
from tests.deployment import Board
from tests.model import internals, naive
from tests.model.choices import some
from tests.model.compare import Disagreement, same, same_counts
from tests.model.machine import Failed
from tests.model.naive import Refused

# Fewer than the engine would split, so that each batch is stored by one commit.
_PART_ROWS = 4
_CHECKING_RULES = [*naive.RANKING_RULES, *naive.CALENDAR_RULES]


def alone(life, name, *, replace=False, size=None):
    """Nothing else changes meanwhile. Like any other write, it is sent again if its reply is lost."""
    model, board, rows = life.model, life.model.boards[name], _random_rows(life, name, size)
    skip_bad = life.random.random() < 0.8
    options = {"replace": replace, "skip_bad": skip_bad, "batch_rows": life.random.choice([4, 100])}
    scored = _scored(board, rows)

    def is_stored(outcomes):
        refused = [isinstance(each, Refused) for each in outcomes]
        return not (all(refused) if skip_bad else any(refused))

    def ask_model():
        outcomes = _store_all(model.copy(), name, rows, replace)
        return _store_all(model, name, rows, replace) if is_stored(outcomes) else outcomes

    def compare(got, outcomes):
        same("stored", got.stored, is_stored(outcomes))
        same_counts("load", got, got.refusals, outcomes)

    life.write(
        ("load", name, options, rows),
        lambda: Board(life.deployment, name).load(scored, **options),
        ask_model,
        compare=compare,
        persists=not board.reports,  # Nothing would show whether an empty board had been replaced.
    )


def of_scores(life, name, script, *, replace, rows=None):
    """Beside the second actor's `script`."""
    rows = rows or _random_rows(life, name)
    scored, job = _scored(life.model.boards[name], rows), _ScoreImport(life, name, rows, replace)
    options = {"replace": replace, "skip_bad": True, "batch_rows": _PART_ROWS}
    life.note("load", name, options, rows)
    try:
        with life.actor.beside(script, job.follow, after=import_events.ImportBegun):
            got = Board(life.deployment, name).load(scored, **options, progress=life.actor.step)
    except Failed:
        return life.settle("an import")
    except Error as error:
        if not job.must_fail():
            raise Disagreement(f"The import failed for no reason: {error.detail}") from error
        return
    same("whether the import was stored", got.stored, job.is_accepted)
    if got.stored:
        same_counts("load", got, got.refusals, job.outcomes)
        same("whether the board was replaced", job.is_published, replace)
    else:
        same("rows refused by an import that stored nothing", got.refused, len(rows))


def of_friends(life, script, lists=None):
    lists = lists or {
        each: some(life.random, life.players, 1, 4) for each in some(life.random, life.players, 1, 6)
    }
    job = _FriendImport(life, list(lists.items()))
    life.note("load_friends", lists)
    with suppress(Failed), life.actor.beside(script, job.follow, after=import_events.ImportBegun):
        life.deployment.load_friends(lists, life.actor.step)
    life.settle("an import of friends")


class _Import:
    """Stores each part in the model once the engine has, and notes what the actor changes in between."""

    def __init__(self, life, parts):
        self._life, self._model, self._parts = life, life.model, parts
        self._accepted, self._parts_stored = None, 0
        self._erased, self._renamed, self._attributed, self._unfriended = set(), set(), set(), set()
        self._remember_players()

    @property
    def is_accepted(self):
        return self._accepted is not None

    def follow(self, committed):
        self._note_the_actors_changes()
        for event in committed:
            if isinstance(event, import_events.ImportAccepted):
                self._accepted = event
                self._accept()
        if self._accepted:
            left = internals.parts_to_store(self._life.deployment, self._accepted.job)
            for part in self._parts[self._parts_stored : len(self._parts) - left]:
                self._store(part)
            self._parts_stored = len(self._parts) - left
        self._remember_players()

    def _remember_players(self):
        self._players = {id: (each, deepcopy(each)) for id, each in self._model.players.items()}

    def _note_the_actors_changes(self):
        players = self._model.players
        self._erased |= {id for id, (player, _) in self._players.items() if players.get(id) is not player}
        for id, player in players.items():
            before = self._players[id][1] if id in self._players else naive.Player()
            if player.name != before.name:
                self._renamed.add(id)
            self._attributed |= {(id, name) for _, name, _ in player.attr_changes[len(before.attr_changes) :]}
            self._unfriended |= {(id, friend) for friend in before.friends - player.friends}

    def _accept(self):
        pass


class _FriendImport(_Import):
    def _store(self, part):
        player, friends = part
        if player not in self._erased:
            added = [
                each
                for each in friends
                if each not in self._erased and (player, each) not in self._unfriended
            ]
            self._model.change_friends(player, added, [])


class _ScoreImport(_Import):
    def __init__(self, life, name, rows, replace):
        super().__init__(life, [rows[at : at + _PART_ROWS] for at in range(0, len(rows), _PART_ROWS)])
        self._name, self._replace = name, replace
        self.outcomes, self.is_published = [], False
        self._board = self._model.boards[name]
        self._rules, self._was_read_differently = self._board.rules, False
        self._statuses = {report: report.status for report in self._board.reports}
        self._departures = len(self._board.roster.departures)

    def must_fail(self):
        return self._is_deleted() or (not self._accepted and self._was_read_differently)

    def _is_deleted(self):
        return self._model.boards.get(self._name) is not self._board

    def _is_read_differently(self):
        return any(self._board.rules[each] != self._rules[each] for each in _CHECKING_RULES)

    def follow(self, committed):
        super().follow(committed)
        self._was_read_differently |= self._is_read_differently()  # The rules may be changed back.
        for event in committed if self._accepted and self._replace else ():
            if isinstance(event, events.RulesSet) and not event.staged:
                self._model.give_rules(self._target, self._board.rules)
            elif isinstance(event, events.Published):
                self._publish()
                self._model.last_stamp = max(self._model.last_stamp, moment(event.stamp))

    def _accept(self):
        if self._is_deleted() or self._is_read_differently():
            raise Disagreement("An import was accepted although its board had changed.")
        self._checked_by = naive.Board(self._board.rules)
        self._target = _empty_copy(self._model, self._board) if self._replace else self._board
        self._model.staged = self._target if self._replace else None

    def _store(self, rows):
        if self._is_deleted():
            return
        for sent in rows:
            player = sent["player"]
            if player in self._erased:
                self.outcomes.append(Refused("conflict"))
                continue
            sent = {
                field: value
                for field, value in sent.items()
                if field != "name" or player not in self._renamed
            }
            if "attrs" in sent:
                sent["attrs"] = {
                    name: value
                    for name, value in sent["attrs"].items()
                    if (player, name) not in self._attributed
                }
            how = {"board": self._target, "checked_by": self._checked_by}
            self.outcomes.append(_submit(self._model, self._name, sent, **how))

    def _publish(self):
        """The old board's reports and verdicts since the import began are carried over."""
        old, new = self._board, self._target
        if self._is_deleted():
            raise Disagreement("An import brought back a deleted board.")
        new.rules, new.ever_segments = old.rules, new.ever_segments | old.ever_segments
        self._model.note_finishes()
        self._model.staged, self._model.acts = None, self._model.acts + 1
        for departure in old.roster.departures[self._departures :]:
            new.note_departure(*departure)
        new.roster = old.roster
        for report in old.reports:
            if twin := new.find(report.player, report.id):
                first_status = self._statuses.get(report, "held" if report.was_held else "counted")
                if report.status != first_status and twin.status != "void":
                    was_approved = report.was_held and report.status_before_void == "counted"
                    twin.status_before_void = "counted" if was_approved else twin.status
                    twin.status = report.status
            elif report not in self._statuses:
                report.sequence = naive.next_sequence()  # It comes after all of the file's rows.
                new.reports.append(report)
                new.ever_stored.append(report)
                if not report.backfill:
                    new.last_cutoff = max(new.last_cutoff, report.cutoff)
        new.inherited_news = old.inherited_news + old.news
        self._model.boards[self._name], new.revised, self.is_published = new, set(), True


def _random_rows(life, name, size=None):
    """New rows, and up to two that were imported before."""
    rows = [life.new_report(name, imported=True) for _ in range(size or life.random.choice([1, 6, 20]))]
    like_these = [
        r for r in life.model.boards[name].reports if r.backfill and r.sent.keys() == rows[0].keys()
    ]
    return rows + [r.sent for r in like_these if (r.at or r.untimed) and type(r.sent.get("score")) is int][:2]


def _scored(board, rows):
    """The reader of a file works out weighted scores."""
    return [
        row if "metrics" not in row else row | {"score": int(board.weighed(row["metrics"]))} for row in rows
    ]


def _empty_copy(model, board):
    board.announce(model.now())  # The copy announces only what finishes later.
    copy = naive.Board()
    model.give_rules(copy, board.rules)
    return copy


def _submit(model, name, sent, **how):
    try:
        return model.submit(name, sent, imported=True, **how)
    except Refused as refusal:
        return refusal


def _store_all(model, name, rows, replace):
    target = _empty_copy(model, model.boards[name]) if replace else model.boards[name]
    outcomes = [_submit(model, name, sent, board=target) for sent in rows]
    if replace:
        model.note_finishes()
        old = model.boards[name]
        target.roster, target.inherited_news = old.roster, old.inherited_news + old.news
        model.boards[name], target.revised = target, set()
    return outcomes
