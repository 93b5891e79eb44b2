"""The audit trail of admins' changes."""

from laurels.features.audit import trail
from laurels.store import Feature

FEATURE = Feature(reads=[trail.get_audit], erase=trail.forget_player)
