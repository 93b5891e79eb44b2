"""Reading and changing a player."""

import msgspec
import numpy as np
from msgspec import UNSET, Struct

from laurels.api.errors import Error
from laurels.api.players import Device, ErasePlayer, GetPlayer, Player, SetPlayer, Visibility
from laurels.rules.player_flags import ANONYMOUS, BANNED, MUTED, PRIVATE
from laurels.rules.records import NONE, Numbers
from laurels.rules.times import checked_zone, moment, parse_time
from laurels.store import Item, Reader, Store, Transaction, events

_SET_AS_SENT = ("timezone", "notify", "banned", "visibility")
_FLAG_OF_VISIBILITY: dict[Visibility, int] = {"public": 0, "anonymous": ANONYMOUS, "private": PRIVATE}
_VISIBILITY_OF_FLAG = {flag: name for name, flag in _FLAG_OF_VISIBILITY.items()}


class Registration(Struct, array_like=True):
    """A device and when it was registered. A provider's older report that it is dead is ignored."""

    device: Device
    since: int


def registrations(reader: Reader, players: list[int]) -> dict[int, list[Registration]]:
    """The players' registered devices. Players with none are left out."""
    stored = reader.items(Item.DEVICES, players)
    return {player: msgspec.msgpack.decode(body, type=list[Registration]) for player, body in stored.items()}


def set_registrations(transaction: Transaction, player: int, devices: list[Registration]) -> None:
    transaction.put_item(Item.DEVICES, player, msgspec.msgpack.encode(devices) if devices else None)


def get_player(reader: Reader, request: GetPlayer, viewer: int) -> Player:
    return _profile(reader, request.chosen_game, str(request.player))


def set_player(store: Store, request: SetPlayer, viewer: int) -> Player:
    if isinstance(request.timezone, str):
        checked_zone(request.timezone)
    game, id, sent = request.chosen_game, str(request.player), request.sent()
    with store.transaction() as transaction:
        is_new = request.may_make and transaction.players.find(game, id) == NONE
        before = (
            Player(id, None, {}, None, True, [], False, "public")
            if is_new
            else _profile(transaction, game, id)
        )
        alone = transaction.make_players(game, [id])
        after = msgspec.structs.replace(before, **{name: sent[name] for name in _SET_AS_SENT if name in sent})
        if (_flags(after), after.timezone) != (_flags(before), before.timezone):
            transaction.add(
                events.PlayerSet(alone.item(), _flags(after), after.timezone, game, transaction.privacy_time)
            )
        if after.banned != before.banned and not is_new:
            transaction.note_ban(alone.item())
        if request.name is not UNSET:
            after.name = request.name or None
            transaction.set_names(alone, [request.name or ""])
        if request.attrs is not UNSET:
            transaction.check_attributes(game, {name for name, value in request.attrs.items() if value})
            after.attrs = {name: value for name, value in (before.attrs | request.attrs).items() if value}
            since = _since(request, transaction.now)
            for name, value in request.attrs.items():
                transaction.set_values(game, name, alone, [value or ""], since)
        if request.devices is not UNSET:
            after.devices = list({(each.channel, each.address): each for each in request.devices}.values())
            set_registrations(
                transaction, alone.item(), [Registration(each, transaction.now) for each in after.devices]
            )
    if request.since is not UNSET:  # A later value may still hold.
        after.attrs = store.reader.players.attributes(alone.item())
    return after


def _since(request: SetPlayer, now: int) -> Numbers | None:
    """A date, or a time without an offset, is in UTC."""
    if request.since is UNSET:
        return None
    if (since := parse_time(request.since, "since")[1]) > now:
        raise Error(
            "invalid_time", f"`since` is {moment(since):%FT%TZ}, which is in the future. Send a past time."
        )
    return np.array([since])


def erase_player(store: Store, request: ErasePlayer, viewer: int) -> None:
    store.erase_player(request.chosen_game, str(request.player))


def erase_devices(transaction: Transaction, player: int, id: str) -> None:
    set_registrations(transaction, player, [])


def _profile(reader: Reader, game: str, id: str) -> Player:
    return profiles_of(reader, np.array([reader.players.known(game, id)]))[0]


def profiles_of(reader: Reader, numbers: Numbers) -> list[Player]:
    players, devices = reader.players, registrations(reader, numbers.tolist())
    columns = (
        numbers.tolist(),
        players.ids(numbers),
        players.names(numbers),
        players.all_flags[numbers].tolist(),
    )
    return [
        Player(
            player=id,
            name=name or None,
            attrs=players.attributes(player),
            timezone=players.zone(player),
            notify=not flags & MUTED,
            devices=[each.device for each in devices.get(player, [])],
            banned=bool(flags & BANNED),
            visibility=_VISIBILITY_OF_FLAG[flags & (ANONYMOUS | PRIVATE)],
        )
        for player, id, name, flags in zip(*columns, strict=True)
    ]


def _flags(player: Player) -> int:
    return _FLAG_OF_VISIBILITY[player.visibility] | BANNED * player.banned | MUTED * (not player.notify)
