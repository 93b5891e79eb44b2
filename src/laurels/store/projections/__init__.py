"""How each of the store's own events changes the state. These are the events that rankings depend on."""

from collections.abc import Callable
from typing import Any

from laurels.ledger import events
from laurels.store.projections import boards, clock, leagues, members, players, reports, retention

APPLIERS: dict[type[events.Event], Callable[[Any, Any, int], None]] = {
    events.Joined: players.join,
    events.Named: players.set_names,
    events.Attributed: players.set_attribute,
    events.PlayerSet: players.set_flags_and_zone,
    events.Erased: players.erase,
    events.Reviewed: reports.review,
    events.MemberJoined: members.join,
    events.MemberLeft: members.leave,
    events.Disqualified: members.disqualify,
    events.RulesSet: boards.set_rules,
    events.Recounting: boards.propose_rules,
    events.Published: boards.publish,
    events.Dropped: boards.drop,
    events.Purged: boards.forget,
    events.Finished: boards.finish_periods,
    events.Revised: boards.revise,
    events.Kept: players.add_profile_receipts,
    events.Compacting: retention.begin_compaction,
    events.Compacted: retention.end_compaction,
    events.Swept: retention.end_collection,
    events.RoundOpened: leagues.apply,
    events.Seated: leagues.apply,
    events.Waitlisted: leagues.apply,
    events.Moved: leagues.apply,
    events.DivisionSet: leagues.apply,
    events.ClockAccepted: clock.accept,
    events.ClockReset: clock.rewind,
}
"""Each function takes the state, the event and its log position. It locks the index while it changes it."""
