"""The model of a league, and the simulation on boards that have one.

The engine works moves out late, when something needs them. The model does it at once, whenever the clock
passes a period's end.
"""

from dataclasses import dataclass, field
from datetime import timedelta
from fractions import Fraction
from functools import partial
from math import ceil, floor

from laurels.api.leagues import GetLeague
from laurels.api.members import SetMember
from laurels.rules.viewers import TRUSTED
from tests.clock import Clock
from tests.model import changes, choices, imports
from tests.model.answers import Ranking, named_period
from tests.model.compare import agree
from tests.model.events import EventSimulation
from tests.model.naive import LONG_AGO, Model, Refused
from tests.model.periods import periods_holding
from tests.model.simulation import STEPS

STEP_OF = {"promote": 1, "stay": 0, "demote": -1}
# The league's days stay as they are, and the model's tiers are not those of a group.
FIXED = {"windows": ["daily", "all"], "grace": None, "local_days": False, "tiers": []}
NOT_CHANGED = {*FIXED, "timezone", "day_start", "week_start"}


@dataclass
class Group:
    division: int
    players: list = field(default_factory=list)
    zones: list | None = None  # by seat, once the period has ended


@dataclass
class Ladder:
    terms: list = field(default_factory=list)  # (since, league)
    groups: dict = field(default_factory=dict)  # by period
    waiting: dict = field(default_factory=dict)  # by period
    divisions: dict = field(default_factory=dict)  # by player: (name, place)
    assigned: set = field(default_factory=set)  # those whose present seat will not move them

    def rules_in(self, period):
        return [league for since, league in self.terms if since == LONG_AGO or since < period.start][-1]

    def division_under(self, league, player):
        name, place = self.divisions.get(player, (None, 0))
        names = league["divisions"]
        return names.index(name) if name in names else min(place, len(names) - 1)

    def group_of(self, period, player):
        return next((group for group in self.groups.get(period, []) if player in group.players), None)

    def seat(self, period, player):
        if self.group_of(period, player):
            return
        league, groups = self.rules_in(period), self.groups.setdefault(period, [])
        division = self.division_under(league, player)
        if not (
            has_room := [g for g in groups if g.division == division and len(g.players) < league["size"]]
        ):
            groups += (has_room := [Group(division)])
        has_room[0].players.append(player)
        self.divisions[player] = league["divisions"][division], division
        self.assigned.discard(player)

    def rename(self, player, alias):
        seats = [group.players for groups in self.groups.values() for group in groups]
        for players in (*seats, *self.waiting.values()):
            players[:] = [alias if each == player else each for each in players]
        if player in self.divisions:
            self.divisions[alias] = self.divisions.pop(player)
        self.assigned = {alias if each == player else each for each in self.assigned}


class LeagueModel(Model):
    def set_board(self, name, rewrite=False, **changes):
        super().set_board(name, rewrite, **changes)
        board = self.boards[name]
        ladder = vars(board).setdefault("ladder", Ladder())
        if not board.ever_stored:
            ladder.terms = [(LONG_AGO, board.rules["league"])]
        elif board.rules["league"] != ladder.terms[-1][1]:
            ladder.terms.append((max(self.privacy_time(), self.last_privacy_change), board.rules["league"]))

    def submit(self, name, sent, imported=False, now=None, board=None, checked_by=None):
        now = now or self.now()
        status, report = super().submit(name, sent, imported, now, board, checked_by)
        board = board or self.boards[name]
        for period in periods_holding(board.rules, "daily", *board.time_of(report)):
            if status != "duplicate" and not period.ended_by(board.cutoff(now)):
                if period.start <= max(now, board.cutoff(now)):
                    board.ladder.seat(period, report.player)
                else:
                    board.ladder.waiting.setdefault(period, []).append(report.player)
        return status, report

    def erase(self, name, place_in_tie):
        super().erase(name, place_in_tie)
        for board in self.boards.values():
            board.ladder.rename(name, list(self.erased)[-1])

    def member(self, name, player):
        ladder, league = self.boards[name].ladder, self.boards[name].rules["league"]
        return super().member(name, player) | {
            "division": league["divisions"][ladder.division_under(league, player)]
        }

    def assign(self, name, player, division):
        board = self.boards[name]
        if division not in (names := board.rules["league"]["divisions"]):
            raise Refused("invalid", "board_full")
        self.join(name, player)
        board.ladder.divisions[player] = division, names.index(division)
        board.ladder.assigned.add(player)
        return self.member(name, player)

    def follow_clock(self):
        for name, board in self.boards.items():
            ladder, cutoff = board.ladder, board.cutoff(self.now())
            for period in sorted({*ladder.groups, *ladder.waiting}, key=lambda each: each.start):
                for player in ladder.waiting.pop(period, []) if period.start <= cutoff else ():
                    ladder.seat(period, player)
                for group in ladder.groups.get(period, []) if period.ended_by(cutoff) else ():
                    if group.zones is None:
                        self._move(name, period, group)

    def _move(self, name, period, group):
        ladder = self.boards[name].ladder
        group.zones, names = self._zones(name, period, group), ladder.rules_in(period)["divisions"]
        for player, zone in zip(group.players, group.zones, strict=True):
            if player not in ladder.assigned:
                ladder.divisions[player] = (
                    names[group.division + STEP_OF[zone]],
                    group.division + STEP_OF[zone],
                )

    def _standings(self, name, period, group):
        ranking = Ranking(self, name, "daily", period)
        return list(ranking._ranked([each for each in ranking.entries if each["player"] in group.players]))

    def _zones(self, name, period, group):
        board, seated = self.boards[name], len(group.players)
        league, entries = board.ladder.rules_in(period), self._standings(name, period, group)
        share = Fraction(seated, league["size"])

        def zone(player):
            entry = next((each for each in entries if each["player"] == player), None)
            has_earned = entry and (entry["score"] or board.rules["order"] == "asc")
            is_top = group.division == len(league["divisions"]) - 1
            if has_earned and entry["place"] <= ceil(league["promote"] * share) and not is_top:
                return "promote"
            is_low = (entry["place"] if entry else seated) > seated - floor(league["demote"] * share)
            return "demote" if is_low and group.division else "stay"

        return list(map(zone, group.players))

    def league_page(self, name, player, which):
        board, period = self.boards[name], named_period(self, name, "daily", which)
        if period.ended_by(board.cutoff(self.now())) and not period.ended_by(board.announced):
            board.announce(self.now())
        league, group = board.ladder.rules_in(period), board.ladder.group_of(period, player)
        if group is None:
            return {
                "division": league["divisions"][board.ladder.division_under(league, player)],
                "entries": [],
            }
        zones = dict(zip(group.players, group.zones or self._zones(name, period, group), strict=True))
        return {
            "division": league["divisions"][group.division],
            "group": 1 + board.ladder.groups[period].index(group),
            "seated": len(group.players),
            "zone": zones[player],
            "entries": [
                (
                    each["rank"],
                    None if each["player"] in self.erased else each["player"],
                    zones[each["player"]],
                )
                for each in self._standings(name, period, group)
            ],
        }


class WatchedClock(Clock):
    """Tells a model whenever it is moved."""

    def __setattr__(self, name, value):
        super().__setattr__(name, value)
        if name == "now":
            self.model.follow_clock()


class LeagueSimulation(EventSimulation):
    steps = STEPS | {
        "correct": 4,
        "play": 15,
        "next_day": 12,
        "report_early": 3,
        "assign": 4,
        "change_league": 3,
        "ask_league": 12,
        "leave": 2,
        "disqualify": 3,
    }
    starts, lengths, player_counts = choices.STARTS, (40, 40, 80), (12,)
    share_delivering = share_followed = 0
    changes_amid_work = ("play", "ask_league", "assign", "leave", "disqualify")

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.model = self.clock.model = LeagueModel(self.clock)
        self.clock.__class__ = WatchedClock

    def make_board(self, name, **given):
        rules = choices.rules(self.random, self.retaining) | given | FIXED
        seasons = choices.seasons(self.random, self.clock())
        self.set_board(name, **rules, seasons=seasons, league=self._some_league())

    def set_board(self, name, **rules):
        if name in self.model.boards:
            rules = {rule: value for rule, value in rules.items() if rule not in NOT_CHANGED}
        super().set_board(name, **rules)

    def some_rules(self, name):
        return {rule: value for rule, value in super().some_rules(name).items() if rule not in NOT_CHANGED}

    def _some_league(self):
        size = self.random.choice([2, 3, 4, 4, 7])
        promote = self.random.randint(1, size // 2)
        divisions = self.random.choice([["tin", "iron", "gold"], ["tin", "iron", "gold"], ["clay", "tin"]])
        demote = self.random.randint(0, size - promote)
        return {"size": size, "divisions": divisions, "promote": promote, "demote": demote}

    def change_league(self, name):
        self.set_board(name, league=self._some_league())

    def step_back(self, name):
        self.keep_house()  # The model has seated and moved players by this time, so the engine must see it.
        super().step_back(name)

    def recount(self, name):
        super().recount(name, without=["deletion"])  # The change would then make a board with no league.

    def replace(self, name):
        self.load(name)

    def load_amid_changes(self, name):
        script = changes.random_script(self, name, without=changes.OF_ANY_RULES)
        imports.of_scores(self, name, script, replace=False)

    def play(self, name, at=None):
        at = (at or self.model.now()).isoformat()
        self.batch(name, [self.new_report(name) | {"at": at} for _ in range(8)])

    def _today(self, name):
        return named_period(self.model, name, "daily", "current")

    def next_day(self, name):
        self.clock.now = self._today(name).end + timedelta(seconds=self.random.choice([0, 0, 60]))

    def report_early(self, name):
        """From a clock that is a minute fast."""
        end = self._today(name).end
        self.clock.now = max(self.clock.now, end - timedelta(seconds=30))
        self.play(name, end + timedelta(seconds=30))

    def assign(self, name):
        fields = {"player": self.anyone(), "division": self.random.choice(["tin", "iron", "gold"])}
        ask_model = partial(self.model.assign, name, **fields)
        self.request(SetMember, ask_model, persists=True, board=name, **fields)

    def ask_league(self, name, players=None):
        if not (self.deployment.replica.writable or self.actor.is_acting):
            self.keep_house()  # After a failed commit, a read seats no early reporters.
        old = [str(period.first_day) for period in self.model.boards[name].ladder.groups]
        for player in players or choices.some(self.random, self.players, 2, 4):
            for period in ("current", self.random.choice(["previous", *old])):
                agree(
                    f"The league of {player} on {name} in {period}",
                    partial(self._league_page, name, player, period),
                    partial(self.model.league_page, name, player, period),
                )

    def _league_page(self, name, player, period):
        page = self.deployment.call(GetLeague, TRUSTED, board=name, player=player, period=period)
        fields = {each: getattr(page, each) for each in ("division", "group", "seated", "zone")}
        return fields | {
            "entries": [(each.rank, each.player, each.zone) for each in page.entries if each.rank]
        }

    def end(self):
        self.machine.storage.plan([])
        for name in self.model.boards:
            self.ask_league(name, self.players)
        super().end()
