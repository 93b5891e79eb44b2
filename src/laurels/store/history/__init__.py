"""Reading a board's stored reports back from the ledger."""
