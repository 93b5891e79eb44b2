"""What Laurels does, one folder each. A feature uses only the store's public names, `rules` and `api`."""

from laurels.features import (
    audit,
    awards,
    boards,
    clock,
    files,
    friends,
    imports,
    keys,
    leagues,
    members,
    moderation,
    players,
    screens,
    standings,
    upkeep,
)

FEATURES = [
    each.FEATURE
    for each in (
        audit,
        awards,
        boards,
        clock,
        files,
        friends,
        imports,
        keys,
        members,
        leagues,
        moderation,
        players,
        screens,
        standings,
        upkeep,
    )
]
"""`scores` and `digests` are not listed, since their handlers share a queue that `dispatch` sets up."""
