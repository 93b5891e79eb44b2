"""The simulation, on boards with members, attempts, teams, a schedule or a freeze."""

from datetime import timedelta
from functools import partial

from laurels.api.members import RemoveMember, SetMember
from tests.model import changes, choices
from tests.model.periods import SCHEDULED_AROUND
from tests.model.simulation import STEPS, Simulation

SCHEDULES = [{"cron": "30 2 * * 0,3,5", "hours": 40}, {"cron": "0 6,18 * * 0,1,6", "hours": 12}]


class EventSimulation(Simulation):
    steps = STEPS | {
        "correct": 8,
        "join": 8,
        "leave": 6,
        "disqualify": 4,
        "freeze": 4,
        "change_terms": 3,
        "change_team": 12,
    }
    lengths, share_delivering = (30, 40, 80), 0.3
    starts = (SCHEDULED_AROUND,)
    changes_amid_work = ("correct", "join", "leave", "leave", "disqualify", "disqualify", "change_team")

    def make_board(self, name, **given):
        random = self.random
        rules = (
            choices.rules(random, self.retaining) | {"order": random.choice(["desc", "desc", "asc"])} | given
        )
        rules = rules | self._terms() | given
        if (rules["keep"] == "sum" or rules["sum_over"]) and random.random() < 0.8:
            rules = {"teams": choices.some(random, list(choices.ATTRS), 1)} | rules
        if "windows" not in given and random.random() < 0.3:
            rules["schedule"] = random.choice(SCHEDULES)
            rules["windows"] = list(dict.fromkeys(["season", *rules["windows"]]))
        else:
            rules["seasons"] = choices.seasons(random, self.clock())
        self.set_board(name, **rules)
        for player in self.players[:8] if rules["entry"] == "members" else ():
            self.join(name, player)
            self.change_team(name, player)

    def _terms(self):
        return {
            "entry": self.random.choice(["anyone", "members"]),
            "max_members": self.random.choice([None, None, 3, 9]),
            "max_attempts": self.random.choice([None, None, 2, 5]),
        }

    def change_terms(self, name):
        rules = self._terms() | {"teams": choices.some(self.random, list(choices.ATTRS))}
        rules["schedule"] = self.model.boards[name].rules["schedule"] and self.random.choice(SCHEDULES)
        changed = dict(choices.some(self.random, list(rules.items()), 1, 2))
        self.set_board(name, rewrite=self.random.random() < 0.8, **changed)

    def freeze(self, name):
        hours = self.random.choice([None, None, -30, -1, 0, 0, 2])
        when = None if hours is None else (self.model.now() + timedelta(hours=hours)).isoformat()
        self.set_board(name, freeze_at=when)

    def change_team(self, name, player=None):
        self.set_player(player or self.anyone(), attrs=choices.attrs(self.random))

    def join(self, name, player=None):
        player = player or self.anyone()
        self.request(SetMember, partial(self.model.join, name, player), board=name, player=player)

    def leave(self, name, player=None):
        player = player or self.random.choice(changes.ranked_players(self, name))
        # The stored reports would not show whether a player who is no member had left.
        self.change(
            RemoveMember, partial(self.model.leave, name, player), persists=True, board=name, player=player
        )

    def disqualify(self, name, player=None):
        already = [each for each in self.model.boards[name].roster.disqualified if each in self.players]
        player = player or self.random.choice([*already, self.anyone()])
        fields = {"player": player, "disqualified": player not in already}
        self.request(SetMember, partial(self.model.disqualify, name, **fields), board=name, **fields)
