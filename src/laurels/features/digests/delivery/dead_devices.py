"""Removes the push addresses that a provider reports as dead.

A worker cannot write to the log, so it records them in a table, and a server removes them from their players.
"""

from xxhash import xxh3_128_hexdigest

from laurels.api.players import Device
from laurels.features.digests.channels.outcomes import DeadDevice
from laurels.features.players.profiles import registrations, set_registrations
from laurels.rules.records import Numbers
from laurels.rules.times import SECOND
from laurels.store import Store

_AT_ONCE = 1000


def _hashed(device: Device) -> str:
    return xxh3_128_hexdigest(f"{device.channel} {device.address}".encode())


def note_dead(store: Store, players: Numbers, dead: list[DeadDevice]) -> None:
    with store.sql_transaction() as execute:
        for each in dead:
            row = players.item(each.message), _hashed(each.device), int(each.since * SECOND)
            execute("INSERT INTO dead_devices VALUES (?, ?, ?) ON CONFLICT DO NOTHING", row)
    drop_noted(store)


def drop_noted(store: Store) -> None:
    """An address that was registered again after it died is kept."""
    if not store.writable:
        return
    with store.sql_transaction() as execute:
        noted = execute("SELECT player, address_hash, dead_since FROM dead_devices LIMIT ?", (_AT_ONCE,))
    if not noted:
        return
    died = {(player, address): since for player, address, since in sorted(noted)}
    with store.transaction() as transaction:
        for player, owned in registrations(transaction, list({player for player, _ in died})).items():
            alive = [each for each in owned if each.since > died.get((player, _hashed(each.device)), -1)]
            set_registrations(transaction, player, alive)
    with store.sql_transaction() as execute:
        for row in noted:
            execute("DELETE FROM dead_devices WHERE player = ? AND address_hash = ? AND dead_since = ?", row)
