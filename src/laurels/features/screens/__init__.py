"""What a search box or a profile screen needs, each in one call."""

from laurels.features.screens import history, search, standings
from laurels.store import Feature

# These two read many rankings. They take the store, so that waiting for one does not repeat the others.
FEATURE = Feature(reads=[search.search], commands=[history.history, standings.list_standings])
