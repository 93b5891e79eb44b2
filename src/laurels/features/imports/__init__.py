"""All-or-nothing imports, which take many commits while other writes continue.

Each row is first validated and staged outside the log, where no read sees it. One commit then accepts the
import. An import that is interrupted before that commit is deleted.

Each later commit stores one part, and deletes it from the staging area. So any process can resume an accepted
import, and it always finishes.

A change that was acknowledged after the import began takes precedence over the file.
"""

from laurels.features.imports import jobs, staging
from laurels.store import Feature

FEATURE = Feature(projections=[jobs.ImportJobs], erase=staging.note_erased)
