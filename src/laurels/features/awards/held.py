"""The held reports that keep a period from settling."""

import numpy as np

from laurels.features.awards.state import Book
from laurels.rules.periods import Period, window_code
from laurels.rules.records import ONLY_WINDOW, ONLY_WINDOW_SHIFT, Numbers, Records, joined
from laurels.store import Board, Reader


def players_with_held_reports(reader: Reader, board: Board, book: Book, period: Period) -> Numbers:
    """One for each report that would count in the period. One past `retain_days` can never be approved."""
    reports = _held_reports(reader, board, book)
    days, times, only = reports["day"], reports["at"], (reports["flags"] & ONLY_WINDOW) >> ONLY_WINDOW_SHIFT
    counts = (max(period.first_day, board.first_day_kept(reader.now)) <= days) & (days <= period.last_day)
    counts &= (period.first_at <= times) & (times <= period.last_at) & (reports["cutoff"] < period.ends)
    players: Numbers = reports["player"][counts & ((only == 0) | (only == window_code(period.window)))]
    return players


def _held_reports(reader: Reader, board: Board, book: Book) -> Records:
    """They are cached, since each review asks again. A recount may put them on other days."""
    addresses = np.array(reader.held(board, 0, len(board.held))[1], np.int64)
    known = book.held_reports.get(board.counted_since, joined([]))
    known = known.compress(np.isin(known["address"], addresses))
    reports = joined([known, reader.history.at(board, addresses[~np.isin(addresses, known["address"])])])
    book.held_reports.clear()
    book.held_reports[board.counted_since] = reports
    return reports
