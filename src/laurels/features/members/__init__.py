"""A board's members, and disqualification from one board."""

from laurels.features.members import handlers
from laurels.store import Feature

FEATURE = Feature(reads=[handlers.list_members], commands=[handlers.set_member, handlers.remove_member])
