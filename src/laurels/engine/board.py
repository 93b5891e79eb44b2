"""What the engine knows of one board."""

from functools import cached_property

import msgspec
from msgspec import Struct

from laurels.api.boards import BoardRules, Rules
from laurels.api.errors import Error
from laurels.engine.tally import Tally
from laurels.index.memory.ranking import Ranking
from laurels.rules.changes import RECOUNTING_RULES, changed_rules, grace_seconds
from laurels.rules.periods import Calendar, Period
from laurels.rules.times import SECOND


class Correction(Struct, array_like=True):
    position: int
    player: int
    day: int


class Board(Struct, dict=True):
    """The fields are saved in a snapshot; the properties are not. A change of rules makes a new object."""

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
    tally: Tally = msgspec.field(default_factory=Tally)
    held: dict[int, int] = {}
    """The player of each report that waits for review, by address, oldest first."""
    verdicts: dict[int, bool] = {}
    """By address: True for a void, False for an approval."""
    corrections: list[Correction] = []

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.rules)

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

    def cutoff_at(self, now: int) -> int:
        return max(self.cutoff, self.tally.cutoff, now - self.grace)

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

        If they call for a recount its tally is empty, and the caller must fill it.
        """
        changed = changed_rules(self.rules, rules)
        board = msgspec.structs.replace(self, rules=rules)
        if changed & RECOUNTING_RULES:
            board.tally, board.counted_since = Tally(), position
        elif "segments" not in changed:
            board.rankings.update(
                (period, ranking) for period, ranking in list(self.rankings.items()) if board.has(period)
            )
        if "weights" in changed:
            board.reweighed = position
        return board

    def has(self, period: Period) -> bool:
        return period.window in self.rules.windows and (
            period.window != "season" or period in self.calendar.seasons
        )

    def current_periods(self, now: int) -> list[Period]:
        windows = (window for window in self.rules.windows if window != "season" or self.calendar.seasons)
        today = self.calendar.days.day_of(now)
        return [period for window in windows if (period := self.calendar.holding(window, today, now))]
