"""A second actor, who changes rules, players and boards in the middle of long work.

A step of long work is a moment when another thread could write: before and after each read of the ledger,
before each commit, and wherever the work reports progress or yields output. The actor runs on the work's own
thread, inside those calls, so one seed always gives the same interleaving.
"""

import sys
import threading
from collections import Counter
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from typing import NamedTuple

import pytest

from laurels.ledger import events
from laurels.ledger.interface import EVENTS
from tests.model import internals

_READS = ["head", "holds", "news", "entries_at", "items", "item_numbers"]
_STARTERS = {"tests.model.long_work", "tests.model.imports"}


class Step(NamedTuple):
    place: tuple  # the call stack, as pairs of a function's name and a line
    visit: int  # 1 the first time that this piece of work gets to the place, then 2, and so on


class SecondActor:
    """`script(step)` returns a function that makes the changes for that step, or None."""

    def __init__(self, life):
        self._life, self._thread = life, threading.get_ident()
        self._script = self._follow = self._awaited = None
        self._position, self._visits = 0, Counter()
        self.board_names = {}  # by number
        self.page_entries = 8
        self.is_acting = False
        self.turns = 0  # how often it has acted during the latest piece of work

    @contextmanager
    def beside(self, script, follow=lambda events: None, *, after=None):
        """Acts during the block, which faults may strike. It raises Failed if one does.

        `follow` brings the model up to date. It is given the events that the work itself has committed,
        before each of the actor's turns and when the work ends. With `after`, a kind of event, the actor
        waits until the work has committed one.
        """
        if self.is_acting:  # The actor's own imports and deletions run undisturbed.
            with self._life.machine.at_risk():
                yield
            return
        self._new_events()
        self._script, self._follow, self._visits, self.turns = script, follow, Counter(), 0
        self._awaited = after
        try:
            with self._life.machine.at_risk(), pytest.MonkeyPatch.context() as monkeypatch:
                if script:
                    self._hook(self._life.deployment, monkeypatch)
                yield
        finally:
            self._script = None
            follow(self._new_events())

    def step(self, *progress):
        life, storage = self._life, self._life.machine.storage
        if not self._script or self._awaited or self.is_acting or threading.get_ident() != self._thread:
            return
        if storage.dead or storage.struck or internals.blocks_writers(life.deployment):
            return
        self._visits[place := _call_stack()] += 1
        if act := self._script(Step(place, self._visits[place])):
            life.note("the second actor, in", " < ".join(f"{name}:{line}" for name, line in place[:4]))
            with self._turn(), storage.sheltered():
                act()

    @contextmanager
    def _turn(self):
        self.is_acting = True
        try:
            self._follow(self._new_events())
            yield
            self._new_events()
            self.turns += 1
        finally:
            self.is_acting = False

    def _new_events(self):
        ledger = self._life.deployment.replica.ledger
        after, self._position = self._position, ledger.head().position
        found = events_in(chain.from_iterable(ledger.entries(after, self._position, EVENTS)))
        self.board_names |= {each.board: each.name for each in found if isinstance(each, events.RulesSet)}
        return found

    def _hook(self, deployment, monkeypatch):
        ledger = deployment.replica.ledger
        for name in _READS:
            monkeypatch.setattr(ledger, name, partial(self._read, getattr(ledger, name)))
        monkeypatch.setattr(ledger, "entries", partial(self._short_pages, ledger.entries))
        monkeypatch.setattr(ledger, "tables", partial(self._parts, ledger.tables))
        monkeypatch.setattr(ledger, "commit", partial(self._commit, ledger.commit))
        internals.let_writers_in(deployment, monkeypatch, self.step)

    def _commit(self, commit, changes):
        commit(changes)
        if self._awaited and events_in(changes.appended, self._awaited):
            self._awaited = None

    def _read(self, read, *arguments):
        self.step()
        result = read(*arguments)
        self.step()
        return result

    def _short_pages(self, entries, after, through, stream=None):
        """So that even a short log is changed between two of its pages."""
        while after < through:
            page = self._read(next, entries(after, through, stream), [])
            if not page:
                return
            yield page[: self.page_entries]
            after = page[: self.page_entries][-1].position

    def _parts(self, tables):
        with closing(tables()) as parts:
            while part := self._read(next, parts, None):
                yield part


def events_in(entries, kind=events.Event):
    decoded = (events.decode(entry.body) for entry in entries if entry.stream == EVENTS)
    return [event for event in decoded if isinstance(event, kind)]


def _call_stack():
    """From the caller of `step` out to the start of the work, innermost first."""
    frame, place = sys._getframe(2), []
    while frame and frame.f_globals["__name__"] not in _STARTERS:
        place.append((frame.f_code.co_name, frame.f_lineno))
        frame = frame.f_back
    return tuple(place)
