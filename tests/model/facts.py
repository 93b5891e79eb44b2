"""Everything stored, by the engine and by the model. Comparing them shows whether a write happened."""

from laurels.api.boards import ListBoards
from laurels.api.errors import Error
from laurels.api.members import ListMembers
from laurels.api.players import GetFriends, GetPlayer
from tests.model.answers import stored
from tests.model.compare import plain
from tests.model.naive import LONG_AGO


def engine_facts(deployment, players):
    boards = deployment.call(ListBoards).boards
    return plain(
        {
            "last_stamp": _last_stamp(deployment),
            "rules": {each.board: plain(each) | {"board": None, "title": None} for each in boards},
            "reports": {
                each.board: [report for chunk in deployment.reports(each.board) for report in chunk]
                for each in boards
            },
            "members": {each.board: _engine_members(deployment, each.board) for each in boards},
            "players": {name: _engine_player(deployment, name) for name in players},
        }
    )


def model_facts(model):
    boards = model.boards.items()
    return plain(
        {
            "last_stamp": max(model.last_stamp, _BEFORE_ANY),
            "rules": {name: board.rules | {"grace": board.grace()} for name, board in boards},
            "reports": {name: [stored(board, report) for report in board.reports] for name, board in boards},
            "members": {name: _model_members(model, name) for name in model.boards},
            "players": {name: _model_player(name, player) for name, player in model.players.items()},
        }
    )


_BEFORE_ANY = LONG_AGO.replace(year=1900)


def _last_stamp(deployment):
    """The engine's time is never before its last report's, so a clock set far back reveals that stamp."""
    clock = deployment.clock
    now, clock.now = clock.now, _BEFORE_ANY
    stamp, clock.now = deployment.service.now(), now
    return stamp


def _engine_members(deployment, board):
    return [deployment.call(ListMembers, board=board, disqualified=each).members for each in (False, True)]


def _model_members(model, name):
    roster = model.boards[name].roster
    return [
        [model.member(name, player) for player in listed if player in model.players]
        for listed in (roster.members, roster.disqualified)
    ]


def _engine_player(deployment, name):
    try:
        player = deployment.call(GetPlayer, player=name)
    except Error as error:
        if error.code != "player_not_found":
            raise
        return None
    return plain(player) | {"friends": sorted(set(deployment.call(GetFriends, player=name).friends) - {name})}


def _model_player(name, player):
    fields = {field: getattr(player, field) for field in ("name", "timezone", "banned", "visibility")}
    attrs = {attr: player.attr(attr) for _, attr, _ in player.attr_changes}
    friends = sorted(player.friends - {name})
    fields["partial"] = False
    return fields | {"player": name, "attrs": attrs, "notify": True, "devices": [], "friends": friends}
