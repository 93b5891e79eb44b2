"""The queue's tables in the ledger. A function that takes `execute` joins its caller's transaction."""
