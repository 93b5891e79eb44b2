"""The write path, catching up, and the reads: everything between the ledger and the interfaces."""

from laurels.engine.batch import Batch
from laurels.engine.engine import Engine, Health
from laurels.engine.imports.importer import Importer
from laurels.engine.imports.scores import Loaded
from laurels.engine.submitting import Job
from laurels.engine.views import STRANGER, TRUSTED
from laurels.ledger.interface import WouldBlock

__all__ = ["STRANGER", "TRUSTED", "Batch", "Engine", "Health", "Importer", "Job", "Loaded", "WouldBlock"]
