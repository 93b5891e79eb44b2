"""Finding damage in the write-ahead log that a crash has left, before SQLite recovers from it.

SQLite takes the first frame that fails its checksum for a write that was cut off, and silently drops it and
all that follow. But if a valid frame follows a later commit, the bad frame had been synced, so it is damage.
The layout is at https://sqlite.org/fileformat.html#the_write_ahead_log.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from laurels.ledger import rows

Words = NDArray[np.uint32]

_HEADER_WORDS, _FRAME_HEADER_WORDS, _PAGE_WORDS = 8, 6, 1024
_FRAME_WORDS = _FRAME_HEADER_WORDS + _PAGE_WORDS
_COMMIT, _SALTS, _CHECKSUM = 1, slice(2, 4), slice(4, 6)


def check(ledger: Path) -> None:
    """Raises if damage to the write-ahead log would lose a commit.

    Damage to the very last commit looks just like a write that was cut off, and so passes.
    """
    log = Path(f"{ledger}-wal")
    # A log that another process is writing can seem to have a gap, but not the same gap twice.
    if (frame := _first_lost_frame(log)) is not None and frame == _first_lost_frame(log):
        raise rows.corrupt(
            f"its write-ahead log fails its checksum at frame {frame + 1}, before later commits"
        )


def _first_lost_frame(log: Path) -> int | None:
    try:
        words = np.fromfile(log, np.uint32)
    except FileNotFoundError:
        return None
    if (count := (len(words) - _HEADER_WORDS) // _FRAME_WORDS) < 2:
        return None
    header, frames = (
        words[None, :_HEADER_WORDS],
        words[_HEADER_WORDS:][: count * _FRAME_WORDS].reshape(count, -1),
    )
    # Each checksum continues from the one stored before it, so every frame can be checked at once.
    before = np.concatenate([header[:, 6:], frames[:-1, _CHECKSUM]])
    found = _checksums(_checksums(_numbers(before), frames[:, :2]), frames[:, _FRAME_HEADER_WORDS:])
    sound = (found == _numbers(frames[:, _CHECKSUM])).all(axis=1)
    header_is_sound = (
        _checksums(np.zeros((1, 2), np.uint32), header[:, :6]) == _numbers(header[:, 6:])
    ).all()
    # Frames with other salts are left from before the log last started over.
    sound &= (frames[:, _SALTS] == (header[:, 4:6] if header_is_sound else frames[0, _SALTS])).all(axis=1)
    first = int(np.append(sound & header_is_sound, False).argmin())
    return first if ((frames[first:-1, _COMMIT] != 0) & sound[first + 1 :]).any() else None


def _numbers(stored: Words) -> Words:
    """Checksums are stored big-endian, though they add up words in the machine's own order."""
    return stored.view(">u4").astype(np.uint32)


def _checksums(before: Words, words: Words) -> Words:
    first, second = before.T.copy()
    for place in range(0, words.shape[1], 2):
        first += words[:, place] + second
        second += words[:, place + 1] + first
    return np.stack([first, second], axis=1)
