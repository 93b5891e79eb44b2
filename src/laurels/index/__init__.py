"""Data derived from the ledger to answer reads quickly. All of it can be deleted and rebuilt."""
