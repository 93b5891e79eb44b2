"""The source of truth: an ordered log of every change, and beside it the items that can be deleted."""
