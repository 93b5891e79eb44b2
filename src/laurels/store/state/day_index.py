"""An index of a board's reports by day: how many each day has, and where they are in the log."""

import numpy as np
from msgspec import Struct

from laurels.rules.kernels import entry
from laurels.rules.periods import Period
from laurels.rules.records import EARLIEST, ROW_BITS, Records

# Two spans of a day are merged if fewer reports than this lie between them. Skipping those is cheaper.
_BRIDGED_REPORTS = 4096


class Day(Struct, array_like=True):
    reports: int
    first_at: int
    last_at: int
    spans: list[tuple[int, int]]  # first and last positions in the log
    count_at_end: int  # the board's count of reports where the last span ends
    first_received: int = EARLIEST


class Added(Struct, gc=False):
    """What some reports have between them."""

    first_day: int
    last_day: int
    last_address: int
    flags: int


@entry
def _summarize(reports: Records) -> tuple[float, int, int, int, int, int, int, int, int, int]:
    size, flags, first = 0.0, 0, reports[0]
    first_day = last_day = first["day"]
    first_at = last_at = first["at"]
    cutoff, received = first["cutoff"], first["received"]
    for report in reports:
        later = max(abs(report["finer"][1]), abs(report["finer"][3]), abs(report["finer"][5]))
        size += max(abs(report["score"]), abs(report["tiebreak"]), later)
        first_day, last_day = min(first_day, report["day"]), max(last_day, report["day"])
        first_at, last_at = min(first_at, report["at"]), max(last_at, report["at"])
        cutoff, received = max(cutoff, report["cutoff"]), max(received, report["received"])
        flags |= report["flags"]
    begins, ends = first["address"], reports[-1]["address"]
    return size, flags, first_day, last_day, first_at, last_at, cutoff, received, begins, ends


class DayIndex(Struct):
    reports: int = 0
    size: float = 0.0
    """Roughly the sum of all scores' absolute values. While it is well under 2**63, no sum can overflow."""
    cutoff: int = -(2**63)
    received: int = -(2**63)
    days: dict[int, Day] = {}

    def add(self, reports: Records) -> Added:
        """Adds the next reports in log order."""
        size, flags, first_day, last_day, first_at, last_at, cutoff, received, begins, ends = _summarize(
            reports
        )
        added = Added(first_day, last_day, ends, flags)
        self.size += size
        self.cutoff, self.received = max(self.cutoff, cutoff), max(self.received, received)
        if first_day == last_day:
            groups = [(first_day, len(reports), first_at, last_at, begins, ends)]
        else:
            by_day = reports["day"].argsort(kind="stable")
            days, starts, counts = np.unique(reports["day"][by_day], return_index=True, return_counts=True)
            bounds = [
                reduce.reduceat(column[by_day], starts)
                for column in (reports["at"], reports["address"])
                for reduce in (np.minimum, np.maximum)
            ]
            groups = np.column_stack([days, counts, *bounds]).tolist()
        for number, count, earliest, latest, first_address, last_address in groups:
            first, last = first_address >> ROW_BITS, last_address >> ROW_BITS
            day = self.days.get(number)
            if day is None:
                first_received = reports["received"].item(reports["address"].searchsorted(first_address))
                day = self.days[number] = Day(0, earliest, latest, [], 0, first_received)
            if day.spans and self.reports - day.count_at_end < _BRIDGED_REPORTS:
                first = day.spans.pop()[0]
            day.spans.append((first, last))
            day.reports += count
            day.first_at, day.last_at = min(day.first_at, earliest), max(day.last_at, latest)
            day.count_at_end = self.reports + len(reports)
        self.reports += len(reports)
        return added

    def days_in(self, period: Period) -> list[Day]:
        if period.last_day - period.first_day < len(self.days):
            return [
                self.days[day] for day in range(period.first_day, period.last_day + 1) if day in self.days
            ]
        return [each for day, each in self.days.items() if period.first_day <= day <= period.last_day]

    def spans(self, period: Period, after: int, through: int) -> list[tuple[int, int]]:
        """The sorted, disjoint log ranges (after, through) that hold the period's reports."""
        merged: list[tuple[int, int]] = []
        for first, last in sorted(
            span for day in self.days_in(period) for span in day.spans if span[1] > after
        ):
            start, stop = max(first - 1, after), min(last, through)
            if merged and start <= merged[-1][1]:
                start, stop = merged[-1][0], max(stop, merged.pop()[1])
            if start < stop:
                merged.append((start, stop))
        return merged
