"""The files that make a folder a data folder."""

LEDGER_FILE = "ledger.db"
CACHE_FILE = "cache-only"
"""Marks the cache of a PostgreSQL ledger, so that omitting the address does not create an empty ledger."""
