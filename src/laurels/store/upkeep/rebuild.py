"""Rebuilding the state from the ledger alone, while the old state serves reads."""

import shutil
from contextlib import suppress

from laurels.store.history.carried_rows import Outdated
from laurels.store.rankings.build import Build
from laurels.store.replica import Replica
from laurels.store.state.state import State


def swap_in_new_state(replica: Replica) -> State:
    """The caller holds `long_work`, and nothing else is writing to the index folder."""
    replica.catch_up()
    old = replica.state
    old.receipts.stop_saving()
    shutil.rmtree(old.folder, ignore_errors=True)
    state = old.blank(old.folder, old.folder)
    state.replay_through(old.mark.position)
    for board in state.named.values():
        for period in replica.rankings.periods_to_prebuild(board, replica.now()) if board.is_busy else ():
            with suppress(Outdated):  # The board was deleted meanwhile.
                build = Build(state, board, period)
                build.advance(state.mark.position)
                board.rankings[period] = build.ranking
    with replica.caught_up(state.replay_through):
        replica.use(state)
    return state
