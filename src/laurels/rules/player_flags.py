"""The bits of a player's flags. They are stored in the log."""

ERASED = 1
BANNED = 2
PRIVATE = 4
ANONYMOUS = 8
MUTED = 16
WAS_ANONYMOUS = 32
"""The player was anonymous until they turned private or were erased. It is derived, and never logged."""
KEPT_ANONYMOUS = ANONYMOUS | WAS_ANONYMOUS
"""A small segment leaves these out. Turning private, or an erasure, does not change who they are."""
UNRANKED = ERASED | BANNED | PRIVATE
HIDDEN = ANONYMOUS | PRIVATE | ERASED
"""An entry with one of these is shown as anonymous. The last two occur only in finished periods."""
