"""An outcome such as DNF, stored as the number that its letters spell in base 36. Zero means none.

On a standing, a positive code means that there is no score. A negative one means that there is a score,
but that the outcome took the player's rank away.
"""

import numpy as np

from laurels.rules.records import Numbers


def outcome_code(outcome: str) -> int:
    """An outcome as an integer. `outcome` has been through `checked_outcome`, or is empty."""
    return int(outcome, 36) if outcome else 0


def outcome_codes(outcomes: list[str]) -> Numbers:
    codes = {outcome: outcome_code(outcome) for outcome in set(outcomes)}
    return np.fromiter(map(codes.__getitem__, outcomes), np.int64, len(outcomes))


def outcome_text(code: int) -> str | None:
    return np.base_repr(abs(code), 36) if code else None


UNRANKING = tuple(map(outcome_code, ("DQ", "WD", "CUT", "DSQ")))
"""With `sum_over`, these unrank a player for the period. Of several, the first listed is shown."""
