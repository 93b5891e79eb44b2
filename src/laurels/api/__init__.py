"""The public contract: every operation's request, reply, route and role, with the errors and limits."""

from laurels.api import boards, digests, keys, players, reports, standings, transfer, upkeep

# Importing a module is what adds its operations to the table.
__all__ = ["boards", "digests", "keys", "players", "reports", "standings", "transfer", "upkeep"]
