"""Laurels: leaderboards with durable scores and exact ranks."""

from laurels.api.errors import Error
from laurels.api.standings import Entry, Page, Standing
from laurels.client import Board, Database, connect, open
from laurels.client.backups import restore

__all__ = ["Board", "Database", "Entry", "Error", "Page", "Standing", "connect", "open", "restore"]
