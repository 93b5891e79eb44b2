"""Admin commands for the clock."""

from laurels.features.clock import handlers
from laurels.store import Feature

FEATURE = Feature(commands=[handlers.get_clock, handlers.accept_clock, handlers.reset_clock])
