"""Programs that fork with a database open. Run as: python -m tests.faults.forks PROGRAM FOLDER ARGUMENTS"""

import asyncio
import faulthandler
import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import laurels
import laurels.aio
from laurels.index import arrays

CHECKPOINT = """
import sqlite3, sys
print(sqlite3.connect(sys.argv[1] + "/ledger.db", 0).execute("PRAGMA wal_checkpoint(RESTART)").fetchone()[0])
"""


def fork(child):
    """The child ends as a program does, with garbage collection and `atexit`."""
    if process := os.fork():
        return process
    signal.alarm(60)
    child()
    sys.exit()


def wait(process):
    assert os.waitpid(process, 0)[1] == 0


def assert_refused(call):
    try:
        call()
    except laurels.Error as error:
        assert error.code == "invalid" and "laurels.connect" in error.detail
    else:
        raise AssertionError("An inherited database answered.")


@contextmanager
def repeating(*calls):
    """Threads that hold locks and connections at the moment of a fork. Yields their results."""
    stopping, results, parent = threading.Event(), [], os.getpid()

    def repeat(call):
        while not stopping.is_set():
            try:
                results.append(call())
            except Exception as error:
                results.append(error)

    threads = [threading.Thread(target=repeat, args=[call], daemon=True) for call in calls]
    for thread in threads:
        thread.start()
    try:
        yield results
    finally:
        if os.getpid() == parent:
            stopping.set()
            for thread in threads:
                thread.join()
            assert not [each for each in results if isinstance(each, Exception)], results


def busy_parent(folder, ledger=None, index=None):
    """Prints how many reports were counted, and is killed."""
    db = laurels.open(folder, ledger=ledger, index=index)
    board = db.set_board("arena", keep="sum")

    def submit():
        return board.submit("ada", 1, attrs={"team": "red"}).status

    def child():
        for call in (submit, board.top, db.verify):
            assert_refused(call)
        db.close()
        gc.collect()
        with laurels.open(f"{folder}-{os.getpid()}", ledger=ledger, index=index) as own:
            assert own.set_board("own").submit("bo", 1).status == "counted"

    submit()
    with repeating(submit, lambda: db.friends("ada"), db.verify) as results:
        wait(fork(child))
        (process := multiprocessing.get_context("fork").Process(target=child)).start()
        process.join()
        assert process.exitcode == 0
    print(results.count("counted") + 1, flush=True)
    os.kill(os.getpid(), signal.SIGKILL)


def parent_at_long_work(folder):
    """A child comes and goes while the parent is half way through a backup, and then through an import."""
    db, halfway, forked = laurels.open(folder), threading.Semaphore(0), threading.Semaphore(0)
    board, lines = db.set_board("arena"), [b"", b"player,score\nada,1\n"]

    def pause():
        halfway.release()
        forked.acquire()

    class Slow:
        def writelines(self, chunks):
            first = [next(chunks), next(chunks)]
            pause()
            Path(f"{folder}.backup").write_bytes(b"".join([*first, *chunks]))

        def read(self, size):
            if len(lines) == 1:
                pause()
            return lines.pop()

    for work in (db.backup, board.import_file):
        (thread := threading.Thread(target=work, args=[Slow()], daemon=True)).start()
        halfway.acquire()
        wait(fork(gc.collect))
        if work == db.backup:  # Its read lock must still keep a checkpoint from overwriting its snapshot.
            board.submit("bo", 2)
            assert subprocess.check_output([sys.executable, "-c", CHECKPOINT, folder]) == b"1\n"
        forked.release()
        thread.join()
    assert board.top().total == 2
    db.close()


def parent_ends(folder, how):
    """One child lingers, and the other takes over the folder and is killed. Each says when it is done."""
    db, parent = laurels.open(folder), os.getpid()
    db.set_board("arena", keep="sum").submit("ada", 1)

    def take_over():
        while os.getppid() == parent:
            time.sleep(0.01)
        assert_refused(db.boards)
        board = laurels.open(folder).board("arena")
        assert {board.submit("ada", 1).status for _ in range(99)} == {"counted"}
        os.kill(os.getpid(), signal.SIGKILL)

    reading, writing = os.pipe()
    fork(take_over)
    os.close(writing)
    fork(lambda: os.read(reading, 1))
    db.close() if how == "close" else os.kill(parent, signal.SIGKILL)


def parent_dies_in_a_commit(folder, address):
    """The child can append only if the parent's lock on the head died with the parent."""
    from laurels.ledger.opening import open_ledger

    def append():
        with (own := open_ledger(address)).appending(own.head()):
            print("appended")

    with (ledger := open_ledger(address)).appending(ledger.head()):
        if os.fork():
            os.kill(os.getpid(), signal.SIGKILL)
        try:
            append()
        finally:
            sys.stdout.flush()
            os._exit(0)


def clients(url, key):
    db = laurels.connect(url, key)
    board = db.set_board("arena", keep="sum")

    async def opened():
        return await laurels.aio.connect(url, key)

    async def submit_awaited(player):
        return await awaited.board("arena").submit(player, 1)

    def child():
        player = f"child-{os.getpid()}"
        for total in range(1, 20, 2):
            assert board.submit(player, 1).standings["all"].score == total
            assert asyncio.run(submit_awaited(player)).standings["all"].score == total + 1
        db.close()

    awaited = asyncio.run(opened())
    asyncio.run(submit_awaited("ada"))
    with repeating(lambda: board.submit("ada", 1), lambda: board.rank("ada")):
        for process in [fork(child) for _ in range(4)]:
            wait(process)
    wait(fork(child))
    assert board.top().total == 6


def more_reserved_than_memory():
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    kept = [arrays.roomy((1 << 20,), "int64")]
    if kept[0].nbytes >= 1 << 30:  # A small machine reserves nothing.
        # Several times as much, to outdo any swap and fill the gaps between other mappings.
        kept += [arrays.roomy((1 << 20,), "int64") for _ in range(8 * memory // kept[0].nbytes)]
    wait(fork(lambda: None))


if __name__ == "__main__":
    faulthandler.register(signal.SIGALRM, chain=True)
    globals()[sys.argv[1]](*sys.argv[2:])
