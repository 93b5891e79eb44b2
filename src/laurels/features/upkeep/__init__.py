"""Admin commands for the stored data: backup, compaction, rebuild and verification."""

from laurels.features.upkeep import handlers
from laurels.store import Feature

FEATURE = Feature(commands=[handlers.backup, handlers.compact, handlers.rebuild, handlers.verify])
