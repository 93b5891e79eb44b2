"""The ledger and the state derived from it. No other package locks or changes either.

A feature uses only the names below. It reads through a `Reader`, writes through a `Transaction`, and keeps
any state of its own in a `Projection`.
"""

from laurels.index import tuning
from laurels.index.arrays import keep_heap_small, release_freed_memory
from laurels.index.interface import Leaders, MustWait, Readable, Scope, rows_of
from laurels.index.memory.bulk_sort import sorted_by
from laurels.index.memory.scope import ROW, WIDE_ROW, Row, as_tuples, as_wide
from laurels.index.seats import Seats
from laurels.ledger import events
from laurels.ledger.chunks import Chunk
from laurels.ledger.interface import Execute, Item, LogEntry, Poll
from laurels.ledger.reports import Texts, TextsWithoutIds, pack_columns, rows_in, unpack, unpack_columns
from laurels.ledger.rows import check_target, checksum, corrupt
from laurels.store.backups import backup_without_index, restore_ledger
from laurels.store.directory import Directory, no_player
from laurels.store.feature import Feature, Projection
from laurels.store.finished_periods import ending_between, name_ranges, periods_with_reports
from laurels.store.history.history import no_texts, rescale
from laurels.store.history.summaries import Summary
from laurels.store.history.sums import SAFE_SIZE, Sums, amounts_of, carried_sums
from laurels.store.history.team_credits import Credits
from laurels.store.leagues.groups import Groups
from laurels.store.leagues.reading import LeagueView, steps_of
from laurels.store.rankings.effects import Effect, Watch
from laurels.store.rankings.score_table import ABSENT, ScoreTable
from laurels.store.reader import Reader
from laurels.store.replica import Polled, before_commit
from laurels.store.state.board import Board
from laurels.store.state.day_index import DayIndex
from laurels.store.store import Store
from laurels.store.subscription import Subscription
from laurels.store.timekeeper import TOLERANCE, Clock
from laurels.store.transaction import Transaction
from laurels.store.upkeep.warm_up import warm_up_saving
from laurels.store.view import View

__all__ = [
    "ABSENT",
    "ROW",
    "SAFE_SIZE",
    "TOLERANCE",
    "WIDE_ROW",
    "Board",
    "Chunk",
    "Clock",
    "Credits",
    "DayIndex",
    "Directory",
    "Effect",
    "Execute",
    "Feature",
    "Groups",
    "Item",
    "Leaders",
    "LeagueView",
    "LogEntry",
    "MustWait",
    "Poll",
    "Polled",
    "Projection",
    "Readable",
    "Reader",
    "Row",
    "Scope",
    "ScoreTable",
    "Seats",
    "Store",
    "Subscription",
    "Summary",
    "Sums",
    "Texts",
    "TextsWithoutIds",
    "Transaction",
    "View",
    "Watch",
    "amounts_of",
    "as_tuples",
    "as_wide",
    "backup_without_index",
    "before_commit",
    "carried_sums",
    "check_target",
    "checksum",
    "corrupt",
    "ending_between",
    "events",
    "keep_heap_small",
    "name_ranges",
    "no_player",
    "no_texts",
    "pack_columns",
    "periods_with_reports",
    "release_freed_memory",
    "rescale",
    "restore_ledger",
    "rows_in",
    "rows_of",
    "sorted_by",
    "steps_of",
    "tuning",
    "unpack",
    "unpack_columns",
    "warm_up_saving",
]
