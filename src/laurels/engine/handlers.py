"""Which function answers which request. Each takes the engine, the request and the viewer."""

from collections.abc import Callable
from typing import Any

from laurels.api.boards import DeleteBoard, GetBoard, ListBoards, SetBoard
from laurels.api.keys import CreateKey, ListKeys, RevokeKey
from laurels.api.players import ChangeFriends, ErasePlayer, GetFriends, GetPlayer, SetFriends, SetPlayer
from laurels.api.reports import Approve, ListHeld, ListReports, Void
from laurels.api.standings import (
    Around,
    Friends,
    GetHistogram,
    ListPeriods,
    Rank,
    RankOfScore,
    Ranks,
    Segments,
    Top,
)
from laurels.api.upkeep import AcceptClock, GetClock, ResetClock
from laurels.engine import (
    boards,
    clock_commands,
    erasing,
    friends,
    keys,
    moderation,
    profiles,
    queries,
    segments,
)

Handler = Callable[[Any, Any, int], Any]

# These take microseconds, and wait for no writer.
QUICK: dict[type, Handler] = {
    Top: queries.top,
    Rank: queries.rank,
    Around: queries.around,
    Ranks: queries.ranks,
    RankOfScore: queries.rank_of_score,
    GetHistogram: queries.histogram,
    Friends: friends.friend_board,
}
OTHERS: dict[type, Handler] = {
    Segments: segments.segments,
    ListPeriods: queries.periods,
    SetBoard: boards.set_board,
    GetBoard: boards.get_board,
    DeleteBoard: boards.delete_board,
    ListBoards: boards.list_boards,
    ListReports: moderation.list_reports,
    ListHeld: moderation.list_held,
    Void: moderation.review,
    Approve: moderation.review,
    SetPlayer: profiles.set_player,
    GetPlayer: profiles.get_player,
    ErasePlayer: erasing.erase_player,
    SetFriends: friends.set_friends,
    ChangeFriends: friends.change_friends,
    GetFriends: friends.get_friends,
    CreateKey: keys.create_key,
    ListKeys: keys.list_keys,
    RevokeKey: keys.revoke_key,
    GetClock: clock_commands.get_clock,
    AcceptClock: clock_commands.accept_clock,
    ResetClock: clock_commands.reset_clock,
}
