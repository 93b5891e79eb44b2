"""A score and its time in the 53 bits of a sorted set's score, so that the first to a score ranks higher."""

SECONDS = 2**32


def pack(score, epoch_seconds):
    """Takes integers, or columns of them."""
    return score * SECONDS + (SECONDS - 1 - epoch_seconds)
