"""Players' names, attributes, privacy and devices."""

from laurels.features.players import listing, profiles
from laurels.store import Feature

FEATURE = Feature(
    reads=[profiles.get_player, listing.list_players],
    commands=[profiles.set_player, profiles.erase_player],
    erase=profiles.erase_devices,
)
