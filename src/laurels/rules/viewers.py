"""For whose eyes a reply is made: one of these, or the number of the player whose token was used."""

TRUSTED = -2
STRANGER = -3
