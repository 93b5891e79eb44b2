"""Choosing a ledger by its address."""

from pathlib import Path

from laurels.ledger.interface import Ledger
from laurels.ledger.sqlite import SqliteLedger


def open_ledger(address: str, *, follower: bool = False) -> Ledger:
    """`address` is the path of a SQLite file. A follower reads a log that another process writes."""
    return SqliteLedger(Path(address), shared=follower)
