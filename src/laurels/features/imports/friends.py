"""Checking and storing a file's friend lists."""

import numpy as np

from laurels.api import limits
from laurels.features.friends.lists import add_friends, friend_lists
from laurels.features.imports.jobs import ImportJob
from laurels.features.imports.staging import erased_ids
from laurels.rules.records import NONE
from laurels.store import Transaction

Lists = dict[str, list[str]]
"""The friends to add, by player."""


def check_lists(transaction: Transaction, game: str, lists: Lists) -> None:
    """Raises `too_large` if a list would pass the limit. `transaction` must not be committed."""
    players = transaction.find_players(game, list(lists))
    known = np.flatnonzero(players != NONE).tolist()
    stored = dict(zip(known, map(len, friend_lists(transaction, players[known].tolist())), strict=True))
    for row, (id, friends) in enumerate(lists.items()):
        if stored.get(row, 0) + len(friends) > limits.FRIENDS:
            add_friends(transaction, game, {id: friends})


def store_lists(transaction: Transaction, job: ImportJob, game: str, lists: Lists) -> None:
    if erased := erased_ids(transaction, job.number, game):
        lists = {id: [each for each in lists[id] if each not in erased] for id in lists if id not in erased}
    for id, player in zip(lists, transaction.find_players(game, list(lists)).tolist(), strict=True):
        if removed := job.unfriended.get(player):
            numbers = transaction.find_players(game, lists[id]).tolist()
            lists[id] = [
                each for each, number in zip(lists[id], numbers, strict=True) if number not in removed
            ]
    add_friends(transaction, game, lists)
