"""Random reads, put to the engine and to the model."""

from datetime import timedelta
from functools import partial

from laurels.api.standings import Around, Friends, Rank, RankOfScore, Ranks, Segments, Top
from tests.model import choices
from tests.model.answers import KEY, NO_KEY, named_period
from tests.model.choices import some
from tests.model.compare import Comparison
from tests.model.finality import check_final
from tests.model.screens import check_screens


class Questions:
    """It caches the model's rankings, so make a new one after a write or a move of the clock."""

    def __init__(self, deployment, model, random, players):
        self._model, self._random, self._players = model, random, players
        self._deployment = deployment
        self._comparison = Comparison(deployment, model)

    def ask_some(self, name):
        random, comparison = self._random, self._comparison
        window = random.choice(self._model.boards[name].rules["windows"])
        self._about_period(name, window, random.choice(self._periods(name, window)), reads=3)
        if (player := random.choice(self._players)) in self._model.players:
            comparison.reports_of(name, player, **self._paging())
        comparison.held(name, **self._paging())
        self._read_finished_again(most=2)

    def _read_finished_again(self, most):
        boards, readings = self._model.boards, list(self._model.readings.values())
        for where in (each.where for each in self._random.sample(readings, min(most, len(readings)))):
            if where["board"] in boards and where["window"] in boards[where["board"]].rules["windows"]:
                self._about_period(where["board"], where["window"], where["period"], reads=0)

    def ask_about_every_window(self):
        self._read_finished_again(most=8)
        for name, board in self._model.boards.items():
            for window in board.rules["windows"]:
                periods = self._comparison.periods(name, window)
                player = self._players[len(board.ever_stored) % len(self._players)]
                check_screens(self._comparison, name, window, periods, player)
                for period in dict.fromkeys(
                    ["current", *self._random.choices(self._periods(name, window), k=2)]
                ):
                    self._about_period(name, window, period, reads=1)

    def _periods(self, name, window):
        if window == "all":
            return ["current"]
        if window == "season":
            return ["current", "previous", "spring", "summer", "autumn"]
        days = [self._model.now().date() - timedelta(days=back) for back in (-1, 1, 2, 3)]
        board = self._model.boards[name]
        days += filter(
            None, (board.time_of(report)[1] for report in some(self._random, board.ever_stored, 0, 8))
        )
        return ["current", "current", "previous", "previous", *map(str, days)]

    def _paging(self):
        return {"limit": self._random.choice([1, 3, 100]), "offset": self._random.choice([0, 0, 1, 2, 7])}

    def _about_period(self, name, window, period, reads):
        """The whole ranking, and then some of the other ways to read it."""
        random, comparison, rules = self._random, self._comparison, self._model.boards[name].rules
        whole = {"board": name, "window": window, "period": period, "segment": None, "details": False}
        if not comparison.read(Top, random.choice([KEY, KEY, NO_KEY]), whole, limit=100, offset=0):
            return
        found = named_period(self._model, name, window, period)
        if found.ended_by(self._model.boards[name].announced):
            fixed = found.name if window == "season" else str(found.last_day)
            check_final(self._deployment, self._model, {"board": name, "window": window, "period": fixed})
        names = [segment.split("+") for segment in rules["segments"]]
        segments = [[f"{attr}:{random.choice(choices.ATTRS[attr])}" for attr in each] for each in names]
        where = whole | {"segment": random.choice([None, *segments]), "details": random.random() < 0.4}
        player = random.choice(self._players)
        own = [KEY, player] if player in self._model.players else [KEY]
        viewer = random.choice([*own, NO_KEY, *some(random, sorted(self._model.players), most=1)])
        tiebreak = {"tiebreak": choices.tiebreak(random, rules)} if rules["tiebreak"] else {}
        read = comparison.read
        team = {"combine": random.choice(["sum", "mean", None]), "best": random.choice([None, None, 1, 2, 3])}
        others = [
            partial(read, Top, viewer, where, **self._paging()),
            partial(read, Rank, viewer, where, player=player),
            partial(read, Around, viewer, where, player=player, span=random.randint(0, 4)),
            partial(read, Friends, random.choice(own), where, player=player, **self._paging()),
            partial(read, Ranks, KEY, where, players=some(random, [*self._players, "nobody"], most=8)),
            partial(read, RankOfScore, NO_KEY, where, score=random.randint(-3, 6), **tiebreak),
            partial(comparison.histogram, where, random.choice([1, 3, 20])),
            partial(comparison.export, where),
        ]
        for attr in rules["segments"]:
            their_own = where | {"segment": attr.split("+")}
            others += [
                partial(
                    read, Segments, random.choice([KEY, NO_KEY]), whole, attr=attr, **team, **self._paging()
                ),
                partial(read, Around, viewer, their_own, player=player, span=2),
            ]
        for ask in random.sample(others, reads):
            ask()
