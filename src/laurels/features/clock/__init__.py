"""An admin's commands on the time."""

from laurels.features.clock import handlers
from laurels.store import Feature

FEATURE = Feature(commands=[handlers.get_clock, handlers.accept_clock, handlers.reset_clock])
