"""The part of the state that is not arrays."""

from msgspec import Struct

from laurels.api.keys import Key
from laurels.engine.board import Board
from laurels.engine.imports.jobs import ImportJob
from laurels.rules.records import EARLIEST, START, Mark


class Facts(Struct):
    mark: Mark = START
    stamp: int = EARLIEST  # of the last report received
    attributes_since: int = EARLIEST  # the latest time from which an attribute was set
    clock_resets: int = 0
    last_erasure: int = 0  # its position
    boards_made: int = 0
    boards: dict[int, Board] = {}
    litter: int = 0  # the position of the last event that left something to sweep
    swept: int = 0  # the position through which that has been done
    staged: set[int] = set()
    dropped: set[int] = set()  # and not yet purged
    imports: dict[int, ImportJob] = {}
    keys: dict[str, Key] = {}  # by id
    key_ids: dict[bytes, str] = {}  # by the digest of the secret
    joins: list[tuple[int, int]] = []  # (first player, position) of some Joined events
    minutes: list[tuple[int, int]] = []  # (stamp, position) each minute for the last hour of reports
