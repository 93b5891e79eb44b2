"""Reading a league's groups. The store seats and moves players, since that is part of a commit."""

from laurels.features.leagues import pages
from laurels.store import Feature

FEATURE = Feature(quick_reads=[pages.league_page], reads=[pages.list_groups])
