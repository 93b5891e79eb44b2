"""What must hold of the stored data once the faults have stopped and housekeeping has run."""

from laurels.api.errors import Error
from laurels.api.upkeep import Verify
from laurels.ledger.interface import Item
from tests.model import internals
from tests.model.compare import Disagreement, same

# A shorter id could turn up in a file by chance.
_DISTINCTIVE_LENGTH = 20


def check_index(deployment):
    """Compares the index with a second one, derived from the ledger alone."""
    deployment.check_trees()
    try:
        deployment.call(Verify)
    except Error as error:
        raise Disagreement(error.detail) from error


def check_nothing_is_abandoned(deployment):
    ledger = deployment.replica.ledger
    if not deployment.ledger:  # On a shared ledger, another server's work is given hours to finish.
        same("boards left by imports and deletions", internals.unfinished_boards(deployment), [])
        same("staged rows of imports", ledger.item_numbers(Item.STAGED, 0, 1_000_000), [])
        stored = ledger.item_numbers(Item.CHUNK, 0, 1_000_000)
        same("chunks of compacted reports", len(stored), internals.chunks_in_use(deployment))


def check_erased_are_gone(folder, model, players):
    """Searches every file of a closed folder for what was erased."""
    texts = [id for id in players if len(id) > _DISTINCTIVE_LENGTH and id not in model.players]
    texts += [f'{{"of":"{id}"}}' for id in sorted(model.erased_ids)]
    for path in folder.rglob("*") if texts else ():
        contents = path.read_bytes() if path.is_file() else b""
        same(
            f"erased ids and `meta` in {path.name}", [text for text in texts if text.encode() in contents], []
        )
