"""What leagues and rewards need of a board's first window."""

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.rules.periods import rolling_days


def check_first_window(rules: Rules, what: str) -> None:
    """`what` is the subject of the error's sentence, such as "A reward"."""
    window = rules.windows[0]
    if window == "all" or rolling_days(window) > 1:
        fault = "never ends" if window == "all" else "has periods that overlap"
        raise Error(
            "invalid",
            f"{what} applies to the board's first window, and `{window}` {fault}. "
            "Put daily, weekly, monthly, yearly or season first in `windows`.",
        )


def check_stays_first(old: Rules, new: Rules, what: str) -> None:
    if new.windows[0] != (window := old.windows[0]):
        raise Error(
            "invalid",
            f"{what} applies to the window `{window}`, which must stay first in `windows`. "
            "List the others after it.",
        )
