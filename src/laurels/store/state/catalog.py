"""The part of the state that is not arrays: the boards, and bookkeeping about the log."""

from msgspec import Struct, field

from laurels.rules.records import EARLIEST, START, Mark
from laurels.store.state.board import Board
from laurels.store.state.finality import Revisions


class Catalog(Struct):
    """The boards, and bookkeeping about the log.

    Snapshots save these fields. Every position here is a log position.
    """

    mark: Mark = START  # the last entry that was applied
    stamp: int = EARLIEST  # the arrival time of the last report
    attributes_since: int = EARLIEST  # the latest time at which an attribute value took effect
    attribute_names: dict[str, list[str]] = {}  # by game, in the order first used
    zone_names: dict[str, list[str]] = {}  # likewise
    privacy_since: int = EARLIEST  # no change of privacy is dated earlier, so none alters a finished period
    former_revisions: dict[str, Revisions] = {}  # of deleted boards by name, for any that take the name
    clock_resets: int = 0
    last_erasure: int = 0  # the position of the last erasure
    boards_made: int = 0
    boards: dict[int, Board] = {}
    garbage_at: int = field(default=0, name="litter")  # the position of the last event that left garbage
    swept: int = 0  # the position through which garbage has been collected
    staged: set[int] = set()  # boards that an import is filling, and has not published
    dropped: set[int] = set()  # boards whose reports have yet to be purged
    replaced_by: dict[int, int] = {}  # the board that an import put in each one's place
    joins: list[tuple[int, int]] = []  # (first player, position) of some Joined events
    minutes: list[tuple[int, int]] = []  # (stamp, position) each minute for the last hour of reports
