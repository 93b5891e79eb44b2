"""The bits of a player's flags. They are stored in the log."""

ERASED = 1
BANNED = 2
PRIVATE = 4
ANONYMOUS = 8
MUTED = 16
UNRANKED = ERASED | BANNED | PRIVATE
HIDDEN = ANONYMOUS | PRIVATE | ERASED
"""An entry with one of these is shown as anonymous. The last two occur only in finished periods."""
