"""What is erased leaves the files of a server that goes on running."""

import threading
import time
from contextlib import closing

import pytest

from laurels.api.boards import DeleteBoard
from laurels.api.players import ErasePlayer
from tests.store.test_erasure import ID, PERSONAL, found_in_files, live_a_full_life

pytestmark = [pytest.mark.usefixtures("tiny"), pytest.mark.parametrize("back_end", ["sqlite"])]


def left_after_a_minute(deployment, texts):
    """A round of housekeeping is a second."""
    housekeeper = deployment.housekeeper
    for _ in range(60):
        housekeeper.run_round()
        while any(thread.name == "laurels-snapshot" for thread in threading.enumerate()):
            time.sleep(0.01)
    return found_in_files(deployment.folder, texts)


def test_an_erased_player_is_in_no_file_within_a_minute(deployment, clock):
    live_a_full_life(deployment, clock)
    deployment.restart()
    assert len({file for _, file in found_in_files(deployment.folder, PERSONAL)}) > 1
    deployment.call(ErasePlayer, player=ID)
    assert left_after_a_minute(deployment, PERSONAL) == set()


def test_a_deleted_boards_reports_leave_once_a_backup_that_holds_them_has_ended(deployment):
    texts, arena = ["id-xyzzy", "meta-xyzzy"], deployment.board()
    arena.submit("ada", 1, id=texts[0], meta=texts[1])
    with closing(deployment.replica.ledger.tables()) as backup:
        next(backup)
        arena.call(DeleteBoard)
        assert {text for text, _ in left_after_a_minute(deployment, texts)} == set(texts)
        assert deployment.board("other").submit("bo", 1).status == "counted"
    assert left_after_a_minute(deployment, texts) == set()
