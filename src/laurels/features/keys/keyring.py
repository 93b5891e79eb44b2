"""The keys that exist, and the events that add and revoke them."""

from laurels.api.keys import Key
from laurels.store import Projection, events


class KeyAdded(events.Event):
    key: Key
    digest: bytes  # a keyed hash of its secret
    request_id: str | None = None


class KeyRevoked(events.Event):
    id: str


class Keyring(Projection):
    EVENTS = (KeyAdded, KeyRevoked)

    keys: dict[str, Key] = {}  # by id
    key_ids: dict[bytes, str] = {}  # by the hash of the secret
    request_ids: dict[str, str] = {}  # by the key's id, for the keys that were made with one

    def apply(self, event: events.Event, position: int) -> None:
        match event:
            case KeyAdded(key, digest, request_id):
                self.keys[key.id], self.key_ids[digest] = key, key.id
                if request_id is not None:
                    self.request_ids[key.id] = request_id
            case KeyRevoked(id):
                del self.keys[id]
                self.request_ids.pop(id, None)
                self.key_ids = {digest: each for digest, each in self.key_ids.items() if each != id}
