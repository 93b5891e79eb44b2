"""The keys that exist, and the events that add and revoke them."""

from laurels.api.keys import Key
from laurels.store import Projection, events


class KeyAdded(events.Event):
    key: Key
    digest: bytes  # a keyed hash of its secret


class KeyRevoked(events.Event):
    id: str


class Keyring(Projection):
    EVENTS = (KeyAdded, KeyRevoked)

    keys: dict[str, Key] = {}  # by id
    key_ids: dict[bytes, str] = {}  # by the hash of the secret

    def apply(self, event: events.Event, position: int) -> None:
        match event:
            case KeyAdded(key, digest):
                self.keys[key.id], self.key_ids[digest] = key, key.id
            case KeyRevoked(id):
                del self.keys[id]
                self.key_ids = {digest: each for digest, each in self.key_ids.items() if each != id}
