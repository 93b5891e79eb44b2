"""What settling means. The model settles each period the moment that it can, as if a job were never late."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from tests.model.answers import Ranking
from tests.model.naive import LONG_AGO, Player, Refused, has_rewards
from tests.model.periods import DAY, day_range, period_of_day, seasons, start_of

LIFE = timedelta(days=90)


@dataclass
class Book:
    """What one board has yet to settle, and what it has settled. A replacing import keeps it."""

    board: object
    news_read: int = 0
    pending: dict = field(default_factory=dict)  # by (window, period): a day near it
    groups_settled: dict = field(default_factory=dict)  # of those periods
    spans: list = field(default_factory=list)
    disqualified: set = field(default_factory=set)


@dataclass
class Award:
    book: Book
    player: Player
    key: tuple  # what its id is made of, apart from the player
    end: datetime
    due: datetime  # its 90 days begin no earlier
    shown: dict


class Awards:
    """Call `catch_up` before and after each change to the model."""

    def __init__(self, model):
        self._model, self._books, self.given = model, {}, []
        self.claims = {}  # by (id of the Player, key)

    def catch_up(self):
        model, now = self._model, self._model.now()
        self._books = {name: self._books.get(name) or Book(board) for name, board in model.boards.items()}
        for name, book in self._books.items():
            board = model.boards[name]
            if book.board is not board:
                book.board, book.news_read = board, 0
            board.announce(now)
            for window, period in board.news[book.news_read :]:
                if window == board.rules["windows"][0] and has_rewards(board.rules["tiers"]):
                    book.pending.setdefault((window, period), _day_in(window, period))
            book.news_read, book.disqualified = len(board.news), set(board.roster.disqualified)
            for key in list(book.pending):
                period = self._period(book, key)
                if period is None or (period.ended_by(board.announced) and _due(board, period) <= now):
                    self.settle(name, key)
            periods = filter(None, (self._period(book, key) for key in book.pending))
            board.first_day_needed = min((day_range(board.rules, it)[1] for it in periods), default=date.max)

    def is_pending(self, name, key):
        return key in self._books[name].pending

    def waiting(self, name):
        """The finished periods of the board's first window that have yet to settle, and had rewards."""
        book = self._books[name]
        board, found = book.board, {key: self._period(book, key) for key in book.pending}
        return [
            key
            for key, period in found.items()
            if period and key[0] == board.rules["windows"][0] and period.ended_by(board.announced)
            if has_rewards(board.tiers_in(period))
        ]

    def settle(self, name, key):
        """Returns how many awards it gave, or None if the whole period must wait."""
        book = self._books[name]
        board, period = book.board, self._period(book, key)
        start, end = _span(board.rules, period) if period else (LONG_AGO, LONG_AGO)
        done = book.groups_settled.setdefault(key, set())
        if period is None or (not done and any(first < end and start < last for first, last in book.spans)):
            del book.pending[key]
            return 0
        held = {each.player for each in board.reports if self._delays(board, period, each)}
        groups = {number: it for number, it in enumerate(self._groups(board, period)) if number not in done}
        ready = [number for number, (_, players) in groups.items() if not held & set(players)]
        if board.rules["freeze_at"] or (groups and not ready and not done):
            return None
        done.update(ready)
        book.spans.append((start, end))
        if len(ready) == len(groups):
            del book.pending[key], book.groups_settled[key]
        return sum(self._give(name, key, period, *groups[number]) for number in ready)

    def _groups(self, board, period):
        """The division and the players of each. Without a league, everyone is in one."""
        if not board.rules["league"]:
            return [(None, [*self._model.players, *self._model.erased])]
        names = board.ladder.rules_in(period)["divisions"]
        return [(names[group.division], group.players) for group in board.ladder.groups.get(period, [])]

    def _give(self, name, key, period, division, players):
        book = self._books[name]
        board, ranking = book.board, Ranking(self._model, name, key[0], period)
        ranking.division = division
        ranking.list_only([entry for entry in ranking.entries if entry["player"] in players])
        rewards = {tier["name"]: tier.get("reward") for tier in board.tiers_in(period)}
        winners = [entry for entry in ranking.entries if rewards.get(entry["tier"]) is not None]
        if division and board.rules["order"] == "desc":
            winners = [entry for entry in winners if entry["score"]]
        first_day = day_range(board.rules, period)[0] if key[0] == "season" else None
        for entry in winners:
            shown = {"board": name, "period": period.name, "rank": entry["rank"], "won": entry["tier"]}
            player, due = self._model.anyone(entry["player"]), min(_due(board, period), self._model.now())
            shown["reward"] = rewards[entry["tier"]]
            self.given.append(Award(book, player, (name, *key, first_day), period.end, due, shown))
        return len(winners)

    def won_by(self, name):
        """Oldest first, claimed and withdrawn ones too."""
        if name not in self._model.players:
            raise Refused("player_not_found")
        own, found = [each for each in self.given if each.player is self._model.players[name]], {}
        for award in sorted(own, key=lambda each: (each.end, each.key[0])):
            found.setdefault(award.key, award)
        return list(found.values())

    def unclaimed(self, name):
        won = self.won_by(name)
        return [each for each in won if not (self._claim_on(each) or _is_withdrawn(name, each))]

    def claim(self, name, award, claim):
        earlier = self._claim_on(award)
        if earlier not in (None, claim):
            raise Refused("conflict")
        if not earlier and _is_withdrawn(name, award):
            raise Refused("award_not_found")
        self.claims[id(award.player), award.key] = claim
        return "duplicate" if earlier else "claimed"

    def _claim_on(self, award):
        return self.claims.get((id(award.player), award.key))

    def _delays(self, board, period, report):
        is_open = report.status == "held" and not board.is_past_keeping(report, self._model.now())
        return is_open and period.holds(*board.time_of(report)) and not report.late_for(period)

    def _period(self, book, key):
        """Under the board's present rules."""
        (window, name), rules = key, book.board.rules
        if window not in rules["windows"]:
            return None
        if window == "season":
            return next((each for each in seasons(rules) if each.name == name), None)
        return period_of_day(rules, window, book.pending[key])


def _day_in(window, name):
    if window == "weekly":
        return date.fromisocalendar(int(name[:4]), int(name[6:]), 4)
    return None if window == "season" else date.fromisoformat(f"{name}-01-01"[:10])


def _due(board, period):
    return board.finish_time(period.end) + timedelta(seconds=board.rules["settle_after"])


def _span(rules, period):
    if period.first_day is None:
        return period.start, period.end
    days = period.first_day, period.last_day + DAY
    return tuple(start_of(day, rules["timezone"], rules["day_start"]) for day in days)


def _is_withdrawn(name, award):
    return award.player.banned or name in award.book.disqualified
