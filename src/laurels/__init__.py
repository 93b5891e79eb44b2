"""Laurels: leaderboards with durable scores and exact ranks."""

from laurels.api.errors import Error

__all__ = ["Error"]
