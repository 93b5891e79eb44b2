"""The public contract: every operation's request, reply, route and role, with the errors and limits."""

from laurels.api import (
    audit,
    awards,
    boards,
    digests,
    keys,
    leagues,
    members,
    players,
    reports,
    screens,
    standings,
    transfer,
    upkeep,
)

# Importing a module registers its operations in `OPERATIONS`.
__all__ = [
    "audit",
    "awards",
    "boards",
    "digests",
    "keys",
    "leagues",
    "members",
    "players",
    "reports",
    "screens",
    "standings",
    "transfer",
    "upkeep",
]
