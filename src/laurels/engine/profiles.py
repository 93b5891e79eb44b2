"""Reading and changing a player."""

import msgspec
import numpy as np
from msgspec import UNSET, Struct

from laurels.api.errors import Error
from laurels.api.players import Device, GetPlayer, Player, SetPlayer, Visibility
from laurels.engine.core import Core
from laurels.engine.draft import Draft
from laurels.engine.state import State
from laurels.index.players import ANONYMOUS, BANNED, MUTED, PRIVATE
from laurels.ledger import events
from laurels.ledger.interface import Item
from laurels.rules.records import NONE
from laurels.rules.times import checked_zone

_FLAG_OF_VISIBILITY: dict[Visibility, int] = {"public": 0, "anonymous": ANONYMOUS, "private": PRIVATE}
_VISIBILITY_OF_FLAG = {flag: name for name, flag in _FLAG_OF_VISIBILITY.items()}


class Registration(Struct, array_like=True):
    """A provider may report a device dead as of some time; one registered again since then is alive."""

    device: Device
    since: int


def known_player(state: State, id: str) -> int:
    if (player := state.players.table.find(id)) == NONE:
        raise Error("player_not_found", f"There is no player {id!r:.300}. Check the id, or make them first.")
    return player


def registrations(state: State, players: list[int]) -> dict[int, list[Registration]]:
    """Of those who have any."""
    stored = state.ledger.items(Item.DEVICES, players)
    return {player: msgspec.msgpack.decode(body, type=list[Registration]) for player, body in stored.items()}


def set_registrations(draft: Draft, player: int, devices: list[Registration]) -> None:
    draft.changes.items[Item.DEVICES, player] = msgspec.msgpack.encode(devices) if devices else None


def get_player(core: Core, request: GetPlayer | SetPlayer, viewer: int) -> Player:
    state, id = core.state, str(request.player)
    with state.lock:
        players, player = state.players, known_player(state, id)
        alone, flags = np.array([player]), players.flags(player)
        attrs = {name: value for name in players.attributes if (value := players.values(name, alone)[0])}
        name, zone = players.names.texts(alone)[0] or None, players.zone(player)
    devices = [each.device for each in registrations(state, [player]).get(player, [])]
    visibility = _VISIBILITY_OF_FLAG[flags & (ANONYMOUS | PRIVATE)]
    return Player(id, name, attrs, zone, not flags & MUTED, devices, bool(flags & BANNED), visibility)


def set_player(core: Core, request: SetPlayer, viewer: int) -> Player:
    if isinstance(request.timezone, str):
        checked_zone(request.timezone)
    with core.write_lock:
        with core.writing() as draft:
            if not request.may_make:
                with draft.state.lock:
                    known_player(draft.state, str(request.player))
            alone = draft.make_players([str(request.player)])
            _set_flags_and_zone(draft, alone.item(), request)
            if request.name is not UNSET:
                draft.set_names(alone, [request.name or ""])
            if request.attrs is not UNSET:
                draft.check_attributes({name for name, value in request.attrs.items() if value})
                for name, value in request.attrs.items():
                    draft.set_values(name, alone, [value or ""])
            if request.devices is not UNSET:
                devices = {(each.channel, each.address): each for each in request.devices}.values()
                set_registrations(draft, alone.item(), [Registration(each, draft.now) for each in devices])
        return get_player(core, request, viewer)


def _set_flags_and_zone(draft: Draft, player: int, request: SetPlayer) -> None:
    players = draft.state.players
    before = players.flags(player) if player < players.table.count else 0, players.zone(player)
    flags = before[0]
    if request.banned is not UNSET:
        flags = flags & ~BANNED | (BANNED if request.banned else 0)
    if request.notify is not UNSET:
        flags = flags & ~MUTED | (0 if request.notify else MUTED)
    if request.visibility is not UNSET:
        flags = flags & ~(ANONYMOUS | PRIVATE) | _FLAG_OF_VISIBILITY[request.visibility]
    zone = before[1] if request.timezone is UNSET else request.timezone
    if (flags, zone) != before:
        draft.add(events.PlayerSet(player, flags, zone))
