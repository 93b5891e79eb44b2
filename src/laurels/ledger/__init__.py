"""The truth: a log of everything that happened, in order, and the few items that must be deletable."""
