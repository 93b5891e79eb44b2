"""Periods, scores and the fold: pure, with no I/O."""
