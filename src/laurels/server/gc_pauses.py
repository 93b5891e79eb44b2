"""Keeping the pauses of Python's garbage collector short, however many boards a server holds.

A full collection stops every thread while it walks every object, and a board has dozens. So once it takes
long, its survivors are frozen, and later collections skip them. Reference counts still free a frozen object.
"""

import gc
import time

# More than the requests in flight hold, so that those are freed before any collection walks them.
_OBJECTS_A_COLLECTION = 10_000
_FULL = 2
_LONG_SECONDS = 0.008
# Frozen objects that become a cycle of garbage are found only after a thaw, which costs one long pause.
_FREEZES_A_THAW = 1000


class _Freezer:
    def __init__(self) -> None:
        self._began, self._freezes = 0.0, 0

    def __call__(self, phase: str, info: dict[str, int]) -> None:
        if info["generation"] != _FULL:
            return
        if phase == "start":
            self._began = time.thread_time()
        elif time.thread_time() - self._began > _LONG_SECONDS:
            self._freezes += 1
            (gc.freeze if self._freezes % _FREEZES_A_THAW else gc.unfreeze)()


def keep_collections_short() -> None:
    """It changes the whole process, so never call it in a host program."""
    gc.set_threshold(_OBJECTS_A_COLLECTION, 2, 0)
    if not any(isinstance(each, _Freezer) for each in gc.callbacks):
        gc.callbacks.append(_Freezer())
