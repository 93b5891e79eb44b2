"""Checking and storing a file's friend lists."""

import numpy as np

from laurels.api import limits
from laurels.engine.draft import Draft
from laurels.engine.friends import add_friends, friend_lists
from laurels.engine.imports.jobs import ImportJob
from laurels.engine.imports.staging import erased_ids
from laurels.rules.records import NONE

Lists = dict[str, list[str]]
"""The friends to add, by player."""


def check_lists(draft: Draft, lists: Lists) -> None:
    """Raises `too_large` if a list would pass the limit. `draft` must not be committed."""
    players = draft.find_players(list(lists))
    known = np.flatnonzero(players != NONE).tolist()
    stored = dict(zip(known, map(len, friend_lists(draft.state, players[known].tolist())), strict=True))
    for row, (id, friends) in enumerate(lists.items()):
        if stored.get(row, 0) + len(friends) > limits.FRIENDS:
            add_friends(draft, {id: friends})


def store_lists(draft: Draft, job: ImportJob, lists: Lists) -> None:
    if erased := erased_ids(draft, job.number):
        lists = {id: [each for each in lists[id] if each not in erased] for id in lists if id not in erased}
    for id, player in zip(lists, draft.find_players(list(lists)).tolist(), strict=True):
        if removed := job.unfriended.get(player):
            numbers = draft.find_players(lists[id]).tolist()
            lists[id] = [
                each for each, number in zip(lists[id], numbers, strict=True) if number not in removed
            ]
    add_friends(draft, lists)
