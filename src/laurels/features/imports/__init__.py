"""Imports that are all or nothing, although they take many commits and other writers go on meanwhile.

1. Each row is checked, and staged beside the log. That changes no answer.
2. One commit accepts the import. Before it, an interrupted import is deleted without trace.
3. Each further commit stores one part and deletes it from the staging area. So any process can go on from
   where another stopped, and an accepted import is always finished.

A change that was acknowledged after the import began wins over the file.
"""

from laurels.features.imports import jobs, staging
from laurels.store import Feature

FEATURE = Feature(projections=[jobs.ImportJobs], erase=staging.note_erased)
