"""A thread that runs a function periodically, and logs its failures."""

import logging
import threading
from collections.abc import Callable

from laurels.api.errors import Error
from laurels.index import tuning

log = logging.getLogger("laurels")


class BackgroundThread:
    def __init__(self, name: str, one_round: Callable[[], None]) -> None:
        self._name, self._one_round = name, one_round
        self.stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"laurels-{name.lower()}", daemon=True)
        self.start = self._thread.start

    def stop(self) -> None:
        """Stops the thread, after the current round finishes."""
        self.stopping.set()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        while not self.stopping.wait(tuning.HOUSEKEEPING_SECONDS):
            try:
                self._one_round()
            except Error as error:
                if not self.stopping.is_set():
                    log.warning("%s will be tried again. %s", self._name, error)
            except Exception:
                log.exception("%s failed, and will be tried again.", self._name)
