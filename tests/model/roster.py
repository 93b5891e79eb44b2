"""The model of a board's members, in plain lists. Players go by name."""

from dataclasses import dataclass, field


@dataclass
class Roster:
    members: dict = field(default_factory=dict)  # when each joined
    former: list = field(default_factory=list)  # (player, joined, left)
    departures: list = field(default_factory=list)  # (player, when)
    disqualified: list = field(default_factory=list)
    entries: list = field(default_factory=list)  # (until when, the rule `entry`)

    def end_membership(self, player, when):
        if player in self.members:
            self.former.append((player, self.members.pop(player), when))

    def members_before(self, end):
        """`end` is None for a period that never ends."""
        present = {player for player, joined in self.members.items() if end is None or joined < end}
        return present | {player for player, joined, left in self.former if end and joined < end <= left}

    def entry_before(self, end, present):
        return next((entry for until, entry in self.entries if end and end <= until), present)

    def erase(self, player, alias, when):
        def renamed(name):
            return alias if name == player else name

        self.end_membership(player, when)
        self.former = [(renamed(name), *span) for name, *span in self.former]
        self.departures = [(renamed(name), when) for name, when in self.departures]
        self.disqualified = list(map(renamed, self.disqualified))
