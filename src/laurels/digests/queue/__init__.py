"""The durable queue, in the ledger's tables. A function that takes `execute` joins its caller's transaction."""
