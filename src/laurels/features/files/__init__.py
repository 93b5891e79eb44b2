"""Import and export. Polars is slow to load, so a module that needs it is imported when it is first used."""

from laurels.api.transfer import Import, ImportFriends
from laurels.features.files.exports import export
from laurels.store import Feature

FEATURE = Feature(reads=[export])
READERS: dict[type, str] = {
    Import: f"{__name__}.importing:import_scores",
    ImportFriends: f"{__name__}.friends:import_friends",
}
"""The function that reads each kind of upload."""
