"""One board: its rules, and what the log says of it."""

from functools import cached_property

import msgspec
from msgspec import Struct

from laurels.api.boards import BoardRules, Rules
from laurels.api.errors import Error
from laurels.index import tuning
from laurels.index.memory.ranking import Ranking
from laurels.ledger import events
from laurels.rules.changes import RECOUNTING_RULES, changed_rules, grace_seconds
from laurels.rules.fold import Fold, fold_for
from laurels.rules.periods import Calendar, Period, calendar_for, days_before
from laurels.rules.records import NO_DAY
from laurels.rules.times import DAY, SECOND
from laurels.store.history.carried_rows import Compaction
from laurels.store.state.day_index import DayIndex


class Correction(Struct, array_like=True):
    position: int
    player: int
    day: int


class UnderWay(Struct):
    """A compaction that has begun: its Compacting event, and where that is."""

    position: int
    horizon: int
    began: int


class Board(Struct, dict=True):
    """The fields are saved in a snapshot; the properties are not. New rules or compaction make a new one."""

    number: int
    name: str
    rules: Rules
    cutoff: int
    """Periods that ended by this instant stay finished, whatever becomes of the clock or of `grace`."""
    announced: int
    """Periods that ended by this instant have had their Finished event."""
    counted_since: int = 0
    """The position of the last change of rules that no standing survived."""
    reweighed: int = 0
    """Reports before this position were scored with other weights."""
    day_index: DayIndex = msgspec.field(default_factory=DayIndex, name="tally")
    held: dict[int, int] = {}
    """The player of each report that waits for review, by address, oldest first."""
    verdicts: dict[int, bool] = {}
    """By address: True for a void, False for an approval."""
    corrections: list[Correction] = []
    compaction: Compaction = msgspec.field(default_factory=Compaction)
    compacting: UnderWay | None = None
    rewinds: list[events.Rewind] = []
    """The resets of the clock that changed it, oldest first."""

    @cached_property
    def calendar(self) -> Calendar:
        return calendar_for(self.rules)

    @cached_property
    def rankings(self) -> dict[Period, Ranking]:
        """Those in memory. Each is kept up to date with the log."""
        return {}

    @cached_property
    def grace(self) -> int:
        return grace_seconds(self.rules) * SECOND

    @cached_property
    def described(self) -> BoardRules:
        rules = msgspec.structs.asdict(self.rules)
        rules.update(title=self.rules.title or self.name, grace=grace_seconds(self.rules))
        return BoardRules(board=self.name, **rules)

    @property
    def is_busy(self) -> bool:
        """If not, its rankings take so little time that they are left to be built when they are read."""
        return self.day_index.reports >= tuning.SAVED_REPORTS

    def cutoff_at(self, now: int) -> int:
        return max(self.cutoff, self.day_index.cutoff, now - self.grace)

    def first_day_kept(self, now: int) -> int:
        """Reports of earlier days can no longer be added, voided or approved."""
        first = max(self.compaction.horizon, self.compacting.horizon if self.compacting else NO_DAY)
        if self.rules.retain_days:
            return max(first, self.calendar.last_day_begun(now - self.rules.retain_days * DAY))
        return first

    def horizon_at(self, now: int) -> int:
        """The day before which reports may be compacted. Every period that ends before it is finished."""
        return min(self.first_day_kept(now), self.calendar.last_day_begun(self.cutoff_at(now)))

    def fold_for(self, period: Period) -> Fold:
        fold = fold_for(self.rules, period)
        # Only those who completed a streak were carried.
        return fold._replace(streak_days=0) if self.compaction.is_frozen(period) else fold

    def spans(self, period: Period, after: int, through: int) -> list[tuple[int, int]]:
        """See `DayIndex.spans`. Call this and the next under the index lock."""
        return [] if self.compaction.is_frozen(period) else self.day_index.spans(period, after, through)

    def rows_in(self, period: Period) -> int:
        """How many reports and carried rows its ranking is made from, at most."""
        carried = self.compaction.by_period.get(period)
        days = [] if self.compaction.is_frozen(period) else self.day_index.days_in(period)
        return sum(day.reports for day in days) + (carried.rows if carried else 0)

    def window(self, name: str | None) -> str:
        windows = self.rules.windows
        if name is None:
            return windows[0]
        if name not in windows:
            raise Error(
                "unknown_window",
                f"The board {self.name!r} has no window {name!r:.60}. Use one of {', '.join(windows)}, "
                "or add it to the board's `windows`.",
            )
        return name

    def successor(self, rules: Rules, position: int) -> "Board":
        """This board as it is after new rules at `position`, sharing all that they leave true.

        If they call for a recount its day_index has no reports, and the caller must fill it.
        """
        changed = changed_rules(self.rules, rules)
        board = msgspec.structs.replace(self, rules=rules, compacting=None)
        if self.compaction.position and changed & {"windows", "seasons"}:
            board.compaction = board._carried_over(position)
        if changed & RECOUNTING_RULES:
            board.day_index, board.counted_since = DayIndex(), position
            if self.compaction.position:  # Then all that has changed is `decimals`.
                size = self.day_index.size * 10 ** (rules.decimals - self.rules.decimals)
                board.day_index = DayIndex(
                    self.compaction.reports, size, self.day_index.cutoff, self.day_index.received
                )
        elif "segments" not in changed:
            board.rankings.update(
                (period, ranking) for period, ranking in list(self.rankings.items()) if board.has(period)
            )
        if "weights" in changed:
            board.reweighed = position
        return board

    def compacted(self, event: events.Compacted, position: int) -> "Board":
        """This board as it is after the event. Its open periods keep their rankings."""
        old, forgotten = self.compaction, set(event.forgotten)
        carried = old.by_period | {each.period: each for each in event.carried}
        unswept = old.unswept + self.day_index.spans(days_before(event.cut), 0, position)
        days = {number: day for number, day in self.day_index.days.items() if not NO_DAY < number < event.cut}
        reports = event.reports + sum(day.reports for day in days.values())
        board = msgspec.structs.replace(
            self,
            day_index=DayIndex(reports, event.size, event.cutoff, event.received, days),
            held={address: player for address, player in self.held.items() if address not in forgotten},
            verdicts={address: void for address, void in self.verdicts.items() if address not in forgotten},
            corrections=[each for each in self.corrections if each.position > event.whole_since],
            compaction=Compaction(
                position,
                event.horizon,
                event.cut,
                [*carried.values()],
                event.whole_since,
                event.reports,
                unswept,
            ),
            compacting=None,
        )
        board.rankings.update(
            (period, ranking)
            for period, ranking in list(self.rankings.items())
            if not board.compaction.is_frozen(period)
        )
        return board

    def rewound(self, rewind: events.Rewind) -> "Board":
        """This board as it is after a reset of the clock. The caller must fill its day_index."""
        old, cutoff = self.compaction, rewind.time - rewind.grace
        board = msgspec.structs.replace(
            self,
            cutoff=min(self.cutoff, cutoff),
            announced=min(self.announced, cutoff),
            counted_since=rewind.position,
            day_index=DayIndex(),
            compaction=msgspec.structs.replace(old),  # Summaries are kept for as long as this object is.
            compacting=None,
            rewinds=[*self.rewinds, rewind],
        )
        if old.position:
            day_index, new = self.day_index, board.compaction
            received = min(day_index.received, rewind.time)
            board.day_index = DayIndex(old.reports, day_index.size, min(day_index.cutoff, cutoff), received)
            new.position, new.carried = rewind.position, rewind.carried
            new.horizon, new.cut = rewind.horizon, min(old.cut, rewind.horizon)
        return board

    def _carried_over(self, position: int) -> Compaction:
        """Of the periods that the board still has, under their new bounds."""
        seasons, old, carried = {each.name: each for each in self.calendar.seasons}, self.compaction, []
        for each in old.carried:
            period = seasons.get(each.period.name) if each.period.window == "season" else each.period
            if period and self.has(period):
                carried.append(msgspec.structs.replace(each, period=period))
        if len(carried) == len(old.carried):
            return msgspec.structs.replace(old, carried=carried)
        # If a window that goes comes back, what was saved of it must not.
        return msgspec.structs.replace(old, carried=carried, position=position, whole_since=position)

    def has(self, period: Period) -> bool:
        return period.window in self.rules.windows and (
            period.window != "season" or period in self.calendar.seasons
        )

    def current_periods(self, now: int) -> list[Period]:
        windows = (window for window in self.rules.windows if window != "season" or self.calendar.seasons)
        today = self.calendar.days.day_of(now)
        return [period for window in windows if (period := self.calendar.holding(window, today, now))]

    def busy_periods(self, now: int) -> list[Period]:
        return self.current_periods(now) if self.is_busy else []
