"""One board: its rules, and the state derived from its log entries."""

from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import msgspec
from msgspec import Struct

from laurels.api.boards import BoardRules, League, Rules, Tier
from laurels.api.errors import Error
from laurels.index import tuning
from laurels.index.memory.ranking import Ranking
from laurels.ledger import events
from laurels.rules.changes import RECOUNTING_RULES, changed_rules, freeze_instant, grace_seconds
from laurels.rules.fold import fold_for
from laurels.rules.periods import Calendar, Period, calendar_for, days_before
from laurels.rules.records import LATEST, NO_DAY, Flags, Records
from laurels.rules.report_counts import COUNTS, UNCOUNTED
from laurels.rules.segments import attributes_of
from laurels.rules.streaks import STREAKS
from laurels.rules.tiers import GroupTiers
from laurels.rules.times import DAY, SECOND
from laurels.rules.values import Fold
from laurels.store.history.carried_rows import Compaction
from laurels.store.rankings.effects import Watch
from laurels.store.state.day_index import DayIndex
from laurels.store.state.finality import Finality, key_of
from laurels.store.state.roster import Roster

if TYPE_CHECKING:
    from laurels.store.history.team_credits import TeamCredits


class Correction(Struct, array_like=True):
    position: int
    player: int
    day: int


class UnderWay(Struct):
    """A compaction in progress: the log position and the fields of its Compacting event."""

    position: int
    horizon: int
    began: int


class LeagueTerms(Struct, array_like=True):
    """The `league` of the window's periods that begin at `since` or later."""

    since: int
    window: str
    league: League | None


class Board(Struct, dict=True):
    """A board's state. Snapshots save the fields, but not the properties.

    A rule change or a compaction creates a new Board.
    """

    number: int
    name: str
    rules: Rules
    cutoff: int
    """Periods that ended by this instant stay finished, even if the clock or `grace` changes."""
    announced: int
    """Periods that ended by this instant have had their Finished event."""
    counted_since: int = 0
    """The log position of the last rule change or clock reset that required a full recount."""
    recounts: int = 0
    """How many of those there have been. Unlike the position, it is known before the change is committed."""
    reweighed: int = 0
    """Reports before this position were scored with other weights."""
    day_index: DayIndex = msgspec.field(default_factory=DayIndex, name="tally")
    held: dict[int, int] = {}
    """The player of each report that waits for review, by address, oldest first."""
    verdicts: dict[int, bool] = {}
    """Review decisions by report address: True for a void, False for an approval."""
    voided_approvals: set[int] = set()
    """The addresses of void reports that had been approved. Undoing such a void does not hold one again."""
    corrections: list[Correction] = []
    compaction: Compaction = msgspec.field(default_factory=Compaction)
    compacting: UnderWay | None = None
    finality: Finality = msgspec.field(default_factory=Finality)
    rewinds: list[events.Rewind] = []
    """The clock resets that affected this board, oldest first."""
    roster: Roster = msgspec.field(default_factory=Roster)
    league_terms: list[LeagueTerms] = []
    """Oldest first. Empty if it has never had a league."""

    @cached_property
    def game(self) -> str:
        return self.rules.game

    @cached_property
    def calendar(self) -> Calendar:
        return calendar_for(self.rules)

    @cached_property
    def rankings(self) -> dict[Period, Ranking]:
        """The rankings that are in memory. Each is kept up to date with the log."""
        return {}

    @cached_property
    def watches(self) -> WeakValueDictionary[int, Watch]:
        """Those that wait for a ranking that is not in memory, by `after`. Add under the index lock."""
        return WeakValueDictionary()

    @cached_property
    def team_credits(self) -> dict[tuple[Period, str], "TeamCredits"]:
        """Those last read, by period and attribute. Change it under the index lock."""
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
        """Whether the board has enough reports to build its rankings ahead of time.

        Others are built on demand.
        """
        return self.day_index.reports >= tuning.SAVED_REPORTS

    @cached_property
    def freeze_time(self) -> int:
        """The rule `freeze_at` as an instant, or LATEST without one."""
        return freeze_instant(self.rules)

    def as_public(self, period: Period) -> Period:
        """The period as callers without a key see it. Under a freeze it has a ranking of its own."""
        return period if self.freeze_time == LATEST else period._replace(received_before=self.freeze_time)

    def admitted(self, period: Period, rows: Records) -> Records:
        """The reports or carried rows that are not `left_out`."""
        if not self.roster.refolds and period.received_before == LATEST:
            return rows
        return rows.compress(~left_out) if (left_out := self.left_out(period, rows)).any() else rows

    def left_out(self, period: Period, rows: Records) -> Flags:
        """Whether a departure, a disqualification or a freeze keeps each row out of the period."""
        left_out = self.roster.left_out(period, rows)
        # Nothing that a freeze hides is ever compacted, so carried rows need no time of arrival.
        if period.received_before != LATEST and "received" in (rows.dtype.names or ()):
            left_out |= rows["received"] >= period.received_before
        return left_out

    def takes_only_members(self, period: Period) -> bool:
        """Whether `entry` was `members` when the period ended, or is now."""
        later_changes = sum(time >= period.ends for time in self.roster.entry_changes)
        return (self.rules.entry == "members") != bool(later_changes % 2)

    def cutoff_at(self, now: int) -> int:
        return max(self.cutoff, self.day_index.cutoff, now - self.grace)

    def finish_time(self, ends: int) -> int:
        """When a period that ends at `ends` finished, or will."""
        terms = self.finality.terms_for(ends)
        since, grace = (terms.since, terms.grace) if terms else (self.finality.since, self.grace)
        return min(max(ends + grace, since), LATEST)

    def revision(self, period: Period) -> int | None:
        """None until the period has finished."""
        return self.finality.revisions.of(period) if period.ends <= self.announced else None

    def tiers_in(self, period: Period) -> list[Tier]:
        terms = self.finality.terms_for(period.ends)
        return terms.tiers if terms else self.rules.tiers

    def league_in(self, period: Period) -> League | None:
        for terms in reversed(self.league_terms):
            if terms.since <= period.starts:
                return terms.league if terms.window == period.window == self.rules.windows[0] else None
        return None

    @cached_property
    def _group_tiers(self) -> list[GroupTiers]:
        return []

    def group_tiers(self, tiers: list[Tier], league: League) -> GroupTiers:
        """The last few are cached, since every read of a league with tiers needs one."""
        for each in (cached := self._group_tiers):
            if each.tiers is tiers and each.league is league:
                return each
        made = GroupTiers(tiers, self.rules, league)
        cached[:] = [made, *cached[:3]]
        return made

    def tie_places(self, period: Period) -> dict[int, int]:
        places = self.finality.tie_places
        return places.get(key_of(period.window, period.name), {}) if places else {}

    @property
    def ranked_attributes(self) -> set[str]:
        """Those that its segments use, or have used."""
        segments = (*self.rules.segments, *self.finality.former_segments)
        return {attribute for segment in segments for attribute in attributes_of(segment)}

    def first_day_kept(self, now: int) -> int:
        """The first day of the retention period. Earlier reports cannot be added, voided or approved."""
        first = max(self.compaction.horizon, self.compacting.horizon if self.compacting else NO_DAY)
        if self.rules.retain_days:
            return max(first, self.calendar.last_day_begun(now - self.rules.retain_days * DAY))
        return first

    def horizon_at(self, now: int) -> int:
        """The day before which reports may be compacted. Every period that ends before it is finished."""
        if now >= self.freeze_time:  # A carried row could mix reports from both sides of the freeze.
            return self.compaction.horizon
        return min(self.first_day_kept(now), self.calendar.last_day_begun(self.cutoff_at(now)))

    def fold_for(self, period: Period) -> Fold:
        fold = fold_for(self.rules, period)._replace(finishes=self.finish_time(period.ends))
        # A frozen period kept only the players who completed the streak, so do not check it again.
        return fold._replace(streak_days=0) if self.compaction.is_frozen(period) else fold

    def spans(self, period: Period, after: int, through: int) -> list[tuple[int, int]]:
        """See `DayIndex.spans`. Call this and `rows_in` under the index lock."""
        return [] if self.compaction.is_frozen(period) else self.day_index.spans(period, after, through)

    def rows_in(self, period: Period) -> int:
        """An upper bound on the reports and carried rows that the period's ranking is built from."""
        carried = self.compaction.by_period.get(period.live)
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
        """Returns the board after a rule change at `position`, reusing whatever is still valid.

        If the change needs a recount, the new board's day index is empty, and the caller must fill it.
        """
        changed = changed_rules(self.rules, rules)
        board = msgspec.structs.replace(self, rules=rules, compacting=None)
        if self.compaction.position and changed & {"windows", "seasons"}:
            board.compaction = board._carried_over(position)
        if changed & RECOUNTING_RULES:
            board.day_index, board.counted_since, board.recounts = DayIndex(), position, self.recounts + 1
            if self.compaction.position:  # On a compacted board, only `decimals` can have changed.
                size = self.day_index.size * 10 ** (rules.decimals - self.rules.decimals)
                board.day_index = DayIndex(
                    self.compaction.reports, size, self.day_index.cutoff, self.day_index.received
                )
        elif "segments" not in changed and (rules.ties == "dense") == (self.rules.ties == "dense"):
            board.rankings.update(
                (period, ranking) for period, ranking in list(self.rankings.items()) if board.has(period)
            )
        if "weights" in changed:
            board.reweighed = position
        return board

    def compacted(self, event: events.Compacted, position: int) -> "Board":
        """Returns the board after a Compacted event. Periods that are not frozen keep their rankings."""
        old, forgotten = self.compaction, set(event.forgotten)
        carried = old.by_period | {each.period: each for each in event.carried}
        garbage_spans = old.garbage_spans + self.day_index.spans(days_before(event.cut), 0, position)
        days = {number: day for number, day in self.day_index.days.items() if not NO_DAY < number < event.cut}
        reports = event.reports + sum(day.reports for day in days.values())
        board = msgspec.structs.replace(
            self,
            day_index=DayIndex(reports, event.size, event.cutoff, event.received, days),
            held={address: player for address, player in self.held.items() if address not in forgotten},
            verdicts={address: void for address, void in self.verdicts.items() if address not in forgotten},
            voided_approvals=self.voided_approvals - forgotten,
            corrections=[each for each in self.corrections if each.position > event.whole_since],
            compaction=Compaction(
                position,
                event.horizon,
                event.cut,
                [*carried.values()],
                event.whole_since,
                event.reports,
                garbage_spans,
                max(old.last_gone, event.last_gone),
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
        """Returns the board after a clock reset. The caller must fill its day index."""
        old, cutoff = self.compaction, rewind.time - rewind.grace
        board = msgspec.structs.replace(
            self,
            cutoff=min(self.cutoff, cutoff),
            announced=min(self.announced, cutoff),
            counted_since=rewind.position,
            recounts=self.recounts + 1,
            day_index=DayIndex(),
            compaction=msgspec.structs.replace(old),  # A new object invalidates cached summaries.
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
        """The compaction state for the periods that the new rules still have, with seasons' new bounds."""
        seasons, old, carried = {each.name: each for each in self.calendar.seasons}, self.compaction, []
        for each in old.carried:
            is_listed = each.period.window == "season" and not self.rules.schedule
            period = seasons.get(each.period.name) if is_listed else each.period
            if period and (self.has(period) or period in (STREAKS, COUNTS, UNCOUNTED)):
                carried.append(msgspec.structs.replace(each, period=period))
        if len(carried) == len(old.carried):
            return msgspec.structs.replace(old, carried=carried)
        # Invalidate saved rankings, in case a removed window is added again later.
        return msgspec.structs.replace(old, carried=carried, position=position, whole_since=position)

    def has(self, period: Period) -> bool:
        return (
            period.window in self.rules.windows
            and period.received_before in (LATEST, self.freeze_time)
            and (period.window != "season" or self.calendar.has_season(period.live))
        )

    def current_periods(self, now: int) -> list[Period]:
        windows, today = self.rules.windows, self.calendar.days.day_of(now)
        return [period for window in windows if (period := self.calendar.holding(window, today, now))]

    def periods_in_use(self, now: int) -> list[Period]:
        """The current periods, and under a freeze their public forms too."""
        current = self.current_periods(now)
        return list(dict.fromkeys([*current, *map(self.as_public, current)]))

    def busy_periods(self, now: int) -> list[Period]:
        return self.periods_in_use(now) if self.is_busy else []
