"""Reducing more rows than fit in memory, by way of a temporary file."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from laurels.index import tuning
from laurels.ledger.chunks import Chunk, pack_chunk, unpack_chunk
from laurels.rules.carried_rows import CARRIED
from laurels.rules.records import Records, joined
from laurels.rules.slices import in_steps

_KEPT_IN_MEMORY = 8 << 20


def regrouped(pieces: Iterable[Records], size: int) -> Iterator[Records]:
    """The same rows, `size` at a time."""
    waiting, count = [], 0
    for piece in pieces:
        waiting.append(piece)
        if (count := count + len(piece)) >= size:
            rows, whole = joined(waiting, CARRIED), count - count % size
            yield from in_steps(rows[:whole], size)
            waiting, count = [rows[whole:]], count - whole
    if count:
        yield joined(waiting, CARRIED)


def reduced(
    pieces: Iterable[Records], reduce: Callable[[Records], Records], folder: Path
) -> Iterator[Records]:
    """Applies `reduce`, which sorts by player, to all the rows. No player spans two pieces of the result."""
    size = tuning.REDUCED_ROWS
    folder.mkdir(mode=0o700, exist_ok=True)
    with tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY, dir=str(folder)) as file:
        places: dict[int, list[tuple[int, int]]] = defaultdict(list)  # by range of players
        for rows in map(reduce, regrouped(pieces, size)):
            for in_range in np.split(rows, np.flatnonzero(np.diff(rows["player"] // size)) + 1):
                for step in in_steps(in_range, tuning.STEP):
                    place = file.tell(), file.write(pack_chunk(Chunk(0, step, {})))
                    places[step["player"].item(0) // size].append(place)

        def read(offset: int, length: int) -> Records:
            file.seek(offset)
            return unpack_chunk(file.read(length)).rows

        for _, its_places in sorted(places.items()):
            rows = np.zeros(0, CARRIED)
            for more in regrouped((read(*place) for place in its_places), size):
                rows = reduce(joined([rows, more], CARRIED))
            yield rows
