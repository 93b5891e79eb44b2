"""Asking the engine and the model the same question, and failing where they differ."""

from collections import Counter
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import islice, pairwise

import msgspec

from laurels.api.errors import Error
from laurels.api.reports import ListHeld, ListReports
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
from laurels.rules.viewers import STRANGER, TRUSTED
from tests.deployment import Board
from tests.model.answers import KEY, NO_KEY, Ranking, named_period, period_info, stored
from tests.model.naive import Player, Refused
from tests.model.periods import periods_holding, seasons_within_a_day

ANSWERS = {
    Top: Ranking.top,
    Rank: Ranking.rank,
    Around: Ranking.around,
    Ranks: Ranking.ranks,
    RankOfScore: Ranking.rank_of_score,
    Friends: Ranking.friends,
    Segments: Ranking.segments,
}
UNCOMPARED = ("revision",)
_PLAIN = {str, int, bool, Fraction, datetime}


class Disagreement(AssertionError):
    """The engine answered, but not as the model does."""


def plain(value):
    """A reply as dicts and lists, without its nulls. finality.py checks its revision."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    if isinstance(value, dict):
        left_out = UNCOMPARED if value.get("frozen") else (*UNCOMPARED, "frozen")
        return {
            name: item if type(item) in _PLAIN else plain(item)
            for name, item in value.items()
            if item is not None and name not in left_out
        }
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return round(value, 9)
    return Fraction(value) if isinstance(value, Decimal) else value


def differences(got, expected, path=""):
    if isinstance(got, dict) and isinstance(expected, dict):
        for name in got | expected:
            yield from differences(got.get(name), expected.get(name), f"{path}.{name}")
    elif isinstance(got, list) and isinstance(expected, list) and len(got) == len(expected):
        for index, pair in enumerate(zip(got, expected, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif got != expected:
        yield f"  {path}: the engine has {got}, the model {expected}"


def same(question, got, expected):
    got, expected = plain(got), plain(expected)
    if got != expected:
        raise Disagreement("\n".join([question, *islice(differences(got, expected), 8)]))


def replied(reply):
    if isinstance(reply, Error):
        raise reply
    return reply


def agree(question, ask_engine, ask_model):
    """Both give the same reply, or refuse for the same reason. Returns whether they replied."""
    try:
        expected = ask_model()
    except Refused as refusal:
        expected = refusal
    try:
        got = ask_engine()
    except Error as error:
        if isinstance(expected, Refused) and error.code in expected.args:
            return False
        raise Disagreement(f"{question}\n  refused as {error.code}; the model has {expected!r}") from error
    same(question, got, expected)
    return True


def same_counts(what, got, refusals, outcomes):
    """Of a batch or an import. Each of the model's outcomes is a refusal, or a status with its report."""
    codes = {index: each.args for index, each in enumerate(outcomes) if isinstance(each, Refused)}
    expected = {index: each[0] for index, each in codes.items()}
    expected |= {r.index: r.code for r in refusals if r.code in codes.get(r.index, ())}
    same(f"{what}: refusals", {refusal.index: refusal.code for refusal in refusals}, expected)
    counts = Counter(each[0] for each in outcomes if not isinstance(each, Refused))
    statuses = ["counted", "duplicate", "held"]
    same(what, {each: getattr(got, each) for each in statuses}, {each: counts[each] for each in statuses})


class Comparison:
    def __init__(self, deployment, model):
        self.deployment, self.model = deployment, model
        self.rankings = {}

    def ranking(self, board, window, period, segment, details, player=None, viewer=KEY):
        period = self._read(board, named_period(self.model, board, window, period, player))
        if segment:
            own = self.model.players.get(player, Player())
            texts = [segment] if isinstance(segment, str) else segment
            segment = tuple(each if ":" in each else f"{each}:{own.attr(each, period.end)}" for each in texts)
        chosen = (board, window, period, segment, details, viewer != KEY)
        if chosen not in self.rankings:
            self.rankings[chosen] = Ranking(self.model, *chosen)
        return self.rankings[chosen]

    def _read(self, name, period):
        """Reading a period whose grace has passed records its finish, if the engine can write."""
        board, now = self.model.boards[name], self.model.now()
        is_due = period.ended_by(board.cutoff(now)) and not period.ended_by(board.announced)
        if is_due and self.deployment.replica.writable:
            board.announce(now)
        return period

    def read(self, kind, viewer, where, **fields):
        caller = {KEY: TRUSTED, NO_KEY: STRANGER}
        token = caller[viewer] if viewer in caller else self.deployment.token_of(viewer)
        return agree(
            f"{kind.__name__} {where | fields} as {viewer}",
            lambda: self.deployment.call(kind, token, **where, **fields),
            lambda: ANSWERS[kind](
                self.ranking(**where, player=fields.get("player"), viewer=viewer), viewer, **fields
            ),
        )

    def export(self, where):
        fields = {name: value for name, value in where.items() if name != "board"}
        agree(
            f"export {where}",
            lambda: Board(self.deployment, where["board"]).export(**fields),
            lambda: (self.ranking(**where).top(KEY, 0, 10**9), self.ranking(**where).exported()),
        )

    def histogram(self, where, buckets):
        """The contract leaves the width to the engine, so check what must hold of any."""
        ask = partial(self.deployment.call, GetHistogram, buckets=buckets, **where)
        if (whole := self.ranking(**where | {"segment": None})).dropped:
            agree(f"histogram {where}", ask, whole.check_whole)
            return
        ranking, got = self.ranking(**where), ask()
        scores = [entry["score"] for entry in ranking.entries]
        counted = [
            {"low": b.low, "high": b.high, "players": sum(b.low <= score <= b.high for score in scores)}
            for b in got.buckets
        ]
        same(f"histogram {where}", got, ranking.heading() | {"buckets": counted})
        unit = Fraction(1, 10 ** ranking.rules["decimals"])
        assert len(got.buckets) <= buckets, got
        assert sum(bucket.players for bucket in got.buckets) == ranking.total, got
        assert all(Fraction(b.low - a.high) == unit for a, b in pairwise(got.buckets)), got
        assert len({bucket.high - bucket.low for bucket in got.buckets[:-1]}) <= 1, got

    def periods(self, name, window):
        """Every period with a standing must be listed. One whose reports no longer count may be."""
        model, board = self.model, self.model.boards[name]
        got = self.deployment.call(ListPeriods, board=name, window=window, limit=1000)

        def holding(report):
            return periods_holding(board.rules, window, *board.time_of(report))

        possible = {period for report in board.ever_stored for period in holding(report)}
        timed = [board.time_of(report) for report in board.ever_stored if not report.untimed]
        possible.update(seasons_within_a_day(board.rules, window, timed))
        needed = {period for period in possible if board.counted_in(window, period)}
        if window.startswith(("last", "streak")):
            needed = {period for period in needed if period.last_day <= board.day(model.now())}
        listed = {info.period for info in got.periods}
        expected = needed | {period for period in possible if period.name in listed}
        newest_first = sorted(expected, key=lambda period: period.start, reverse=True)
        question = f"periods of {name}, {window}"
        same(question, got.periods, [period_info(board, self._read(name, each)) for each in newest_first])
        same(question, got.total, len(expected))
        try:
            current = period_info(board, self._read(name, named_period(model, name, window, "current")))
        except Refused:
            current = None
        same(question, got.current, current)
        return newest_first

    def _listed(self, kind, name, reports, limit, offset, **fields):
        page = [stored(self.model.boards[name], report) for report in reports[offset : offset + limit]]
        got = self.deployment.call(kind, board=name, limit=limit, offset=offset, **fields)
        for each in got.scores:  # These are what the reply to the report said, which is checked there.
            each.late, each.uncounted = None, False
        same(f"{kind.__name__} {name} {fields}", got, {"board": name, "total": len(reports), "scores": page})

    def reports_of(self, name, player, limit, offset):
        board = self.model.boards[name]
        own = [report for report in board.reports if report.player == player]
        own.sort(key=lambda report: (board.time_of(report)[0], report.sequence), reverse=True)
        self._listed(ListReports, name, own, limit, offset, player=player)

    def held(self, name, limit, offset):
        held = [report for report in self.model.boards[name].reports if report.status == "held"]
        self._listed(ListHeld, name, held, limit, offset)
