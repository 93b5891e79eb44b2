"""The sizes that the suite works at. docs/explanation/testing.md says what each is past."""

import os

SCALE = float(os.environ.get("LAURELS_REAL_SCALE", "1"))
# The longest wait for anything. It bounds a hang, and is no target.
TIMEOUT_SECONDS = 900


def scaled(size):
    return max(1, round(size * SCALE))


PLAYERS = scaled(1_000_000)
LONGEST_FRIEND_LIST = scaled(100_000)
DATED_PLAYERS = scaled(200_000)
DATED_REPORTS = scaled(1_400_000)
DATED_DAYS = 120
IMPORTED_ROWS = scaled(600_000)
