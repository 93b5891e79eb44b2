"""API keys."""

from laurels.features.keys import handlers, keyring
from laurels.store import Feature

FEATURE = Feature(
    reads=[handlers.list_keys, handlers.own_key],
    commands=[handlers.create_key, handlers.revoke_key],
    projections=[keyring.Keyring],
)
