from datetime import UTC

import numpy as np

from laurels.rules.moments import moments
from laurels.rules.times import DAY, FIRST_DAY, LAST_DAY, moment


def test_a_column_of_instants_gives_the_exact_datetime_of_each():
    first, last = FIRST_DAY * DAY, (LAST_DAY + 1) * DAY - 1
    drawn = np.random.default_rng(1).integers(first, last, 3000)
    instants = np.concatenate([[first, -1_000_001, -1, 0, 1, 999_999, last], drawn])
    for some in (instants[:0], instants[:7], instants, instants[::3]):
        assert moments(some) == list(map(moment, some.tolist()))
    assert moments(instants)[0].tzinfo is UTC
