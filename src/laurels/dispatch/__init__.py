"""Routing a request to its handler: permissions, group commit, read batching and load shedding.

`Service` answers a request on the caller's thread. `Dispatcher` answers many callers on an event loop. The
server, the clients and the command line use only the names below.
"""

from laurels.dispatch.credentials import TEMPORARY_KEY_PREFIX
from laurels.dispatch.dispatcher import Answer, Dispatcher
from laurels.dispatch.overload import Threads, overloaded
from laurels.dispatch.permissions import KEYLESS, Caller, admitted, check_server_wide, confined
from laurels.dispatch.responding import respond_when_done, response
from laurels.dispatch.service import Service, restore
from laurels.features.files.html import LOOK
from laurels.features.scores.batch import Batch
from laurels.rules.kernels import compiling_progress
from laurels.rules.records import TimeKind
from laurels.store import MustWait, backup_without_index, keep_heap_small

__all__ = [
    "KEYLESS",
    "LOOK",
    "TEMPORARY_KEY_PREFIX",
    "Answer",
    "Batch",
    "Caller",
    "Dispatcher",
    "MustWait",
    "Service",
    "Threads",
    "TimeKind",
    "admitted",
    "backup_without_index",
    "check_server_wide",
    "compiling_progress",
    "confined",
    "keep_heap_small",
    "overloaded",
    "respond_when_done",
    "response",
    "restore",
]
