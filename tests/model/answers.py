"""What the reads of the contract answer, by folding and sorting the model's lists each time."""

from copy import copy
from dataclasses import dataclass, replace
from datetime import date
from fractions import Fraction

from tests.model.naive import Refused
from tests.model.periods import DAY, day_range, period_of_day, periods_holding, rolling_days, seasons

# A viewer is one of these, or a player's id.
KEY, NO_KEY = "<key>", "<no key>"
SMALL_SEGMENT = 10


@dataclass(frozen=True)
class Kept:
    """A report, or several reduced to one."""

    score: Fraction
    tiebreak: int
    at: object
    sequence: int
    meta: object


def merit(board, score, tiebreak):
    return board.signed(score), board.signed(tiebreak, "tiebreak")


def latest(items):
    return max(items, key=lambda item: (item.at, item.sequence))


def keep(board, rule, items):
    if rule == "best":
        return min(items, key=lambda item: (merit(board, item.score, item.tiebreak), item.at, item.sequence))
    if rule == "latest":
        return latest(items)
    first_time = min(item.at for item in items)
    timed_by = latest([item for item in items if item.score] or [i for i in items if i.at == first_time])
    return replace(timed_by, score=sum(i.score for i in items), tiebreak=sum(i.tiebreak for i in items))


def fold(board, period, reports):
    """One player's reports in a period as an entry, with its details apart."""
    rules = board.rules
    groups = {}
    for report in reports:
        at, day = board.time_of(report)
        item = Kept(board.score_of(report), report.tiebreak or 0, at, report.sequence, report.meta)
        groups.setdefault({"day": day, "part": report.part, None: None}[rules["sum_over"]], []).append(item)
    items = [item for group in groups.values() for item in group]
    parts = {name: keep(board, rules["keep"], group) for name, group in groups.items()}
    adds_groups = rules["sum_over"] and rules["keep"] != "sum"
    kept = keep(board, "sum", list(parts.values())) if adds_groups else keep(board, rules["keep"], items)
    entry = {"score": kept.score, "at": kept.at, "meta": kept.meta}
    details = {"last_score": latest(items).score, "last_at": latest(items).at, "count": len(items)}
    if rules["tiebreak"]:
        entry["tiebreak"] = kept.tiebreak
    if rules["sum_over"]:
        details["parts"] = {}
        first_day, last_day = day_range(rules, period)
        for name, part in parts.items():
            is_old = isinstance(name, date) and (name < board.cut or board.is_frozen(period))
            shown = "compacted" if is_old and first_day < last_day else str(name or "")
            details["parts"][shown] = details["parts"].get(shown, 0) + part.score
    return entry, details


def percentile(rank, total):
    return 100 * (total - rank + 1) / total


def as_seen(read):
    """Answers a read from what its viewer is shown of a segment."""

    def answer(ranking, viewer, *arguments, **fields):
        if ranking.segment:
            shown, ranking = ranking.shown(ranking.entries, viewer), copy(ranking)
            ranking.list_only(shown)
        return read(ranking, viewer, *arguments, **fields)

    return answer


class Ranking:
    """One period of one window, whole or for one segment. Its methods are the reads."""

    def __init__(self, model, board, window, period, segment=None, details=False):
        self.model, self.name, self.window, self.period = model, board, window, period
        self.board = model.boards[board]
        self.rules, self.segment = self.board.rules, segment

        self.dropped = self.board.dropped.get((window, period.name), 0)
        if segment:
            self.check_whole()

        self.reports, reports = self.board.counted_in(window, period), {}
        for report in self.reports:
            reports.setdefault(report.player, []).append(report)

        self.everyone = {}  # banned and private players too
        for name, own in reports.items():
            days = {self.board.time_of(report)[1] for report in own}
            if window.startswith("streak") and len(days) < rolling_days(window):
                continue
            if segment is None or self._attr(name, segment.split(":")[0]) == segment.split(":")[1]:
                entry, more = fold(self.board, period, own)
                who = {"player": name, "name": model.players[name].name}
                self.everyone[name] = who | entry | (more if details else {})
        self.unranked = {name: e for name, e in self.everyone.items() if not model.players[name].banned}

        self.list_only(
            [e for name, e in self.unranked.items() if model.players[name].visibility != "private"]
        )

    def shown(self, segment, viewer):
        """Those of a segment's entries that the viewer is shown."""
        return [e for e in segment if len(segment) >= SMALL_SEGMENT or not self._hidden(e["player"], viewer)]

    def list_only(self, listed):
        self.total = len(listed) + self.dropped
        self.entries = [entry | {"tier": self._tier(entry)} for entry in self._ranked(listed)]
        self.by_player = {entry["player"]: entry for entry in self.entries}

    def check_whole(self):
        if self.dropped:
            raise Refused("compacted")

    def best(self, most):
        """Who is kept when the period is compacted, and how many ranked players are not."""
        in_order = [entry["player"] for entry in self._ranked(self.everyone.values())]
        if len(self.entries) <= most:
            return set(in_order), 0
        return set(in_order[: in_order.index(self.entries[most - 1]["player"]) + 1]), len(self.entries) - most

    def _attr(self, player, name):
        return self.model.players[player].attr(name, before=self.period.end)

    def _merit(self, entry):
        return merit(self.board, entry["score"], entry.get("tiebreak", 0))

    def _ranked(self, entries):
        entries = sorted(entries, key=lambda e: (self._merit(e), e["at"], e["player"].encode()))
        first_place = {}
        for place, entry in enumerate(entries, 1):
            shared = first_place.setdefault(self._merit(entry), place)
            yield entry | {"rank": shared if self.rules["ties"] == "shared" else place}

    def _tier(self, entry):
        rank = entry.get("rank")
        for tier in self.rules["tiers"]:
            if "score" in tier:
                reached = self.board.signed(entry["score"]) <= self.board.signed(tier["score"])
            elif "top_rank" in tier:
                reached = rank and rank <= tier["top_rank"]
            else:
                reached = rank and (rank == 1 or 100 * rank <= tier["top_percent"] * self.total)
            if reached:
                return tier["name"]
        return None

    def _hidden(self, player, viewer):
        return viewer not in (KEY, player) and self.model.players[player].visibility != "public"

    def heading(self):
        return {
            "board": self.name,
            "window": self.window,
            "period": self.period.name,
            "state": period_info(self.board, self.period)["state"],
            "total": self.total,
        }

    def _page(self, entries, viewer):
        mask = {"player": None, "name": None, "meta": None, "parts": None}
        shown = [entry | mask if self._hidden(entry["player"], viewer) else entry for entry in entries]
        return self.heading() | {"entries": shown}

    @as_seen
    def top(self, viewer, limit, offset):
        return self._page(self.entries[offset : offset + limit], viewer)

    @as_seen
    def rank(self, viewer, player):
        if player not in self.unranked or self._hidden(player, viewer):
            raise Refused("not_ranked")
        where = {"period": self.period.name, "total": self.total}
        if entry := self.by_player.get(player):
            return entry | where | {"percentile": percentile(entry["rank"], self.total)}
        return self.unranked[player] | where | {"tier": self._tier(self.unranked[player])}

    @as_seen
    def around(self, viewer, player, span):
        if player not in self.by_player or self._hidden(player, viewer):
            raise Refused("not_ranked")
        position = self.entries.index(self.by_player[player])
        return self._page(self.entries[max(0, position - span) : position + span + 1], viewer)

    @as_seen
    def ranks(self, viewer, players):
        return self._page([self.by_player[name] for name in players if name in self.by_player], viewer)

    @as_seen
    def rank_of_score(self, viewer, score, tiebreak=0):
        merits = [self._merit(entry) for entry in self.entries]
        new = merit(self.board, Fraction(score), tiebreak)
        rank = 1 + sum(old < new or (old == new and self.rules["ties"] == "first") for old in merits)
        if rank > len(self.entries):
            self.check_whole()
        return {"rank": rank, "total": self.total + 1, "percentile": percentile(rank, self.total + 1)}

    @as_seen
    def friends(self, viewer, player, limit, offset):
        players = self.model.players
        listed = players[player].friends if player in players else set()
        circle = {name for name in listed if players[name].visibility == "public"} | {player}
        found = [self.by_player[name] for name in circle if name in self.by_player]
        entries = list(self._ranked(entry | {"global_rank": entry["rank"]} for entry in found))
        me = next((entry for entry in entries if entry["player"] == player), None)
        page = self._page(entries[offset : offset + limit], viewer)
        return page | {"total": len(entries), "me": me, "partial": False}

    def segments(self, viewer, attr, combine, limit, offset):
        self.check_whole()
        members = {}
        for entry in self.entries:
            if value := self._attr(entry["player"], attr):
                members.setdefault(value, []).append(entry)
        shown = {value: self.shown(own, viewer) for value, own in members.items()}
        scores = {value: [entry["score"] for entry in own] for value, own in shown.items() if own}
        totals = {
            value: sum(own) if combine == "sum" else round(sum(own) / len(own), self.rules["decimals"] + 2)
            for value, own in scores.items()
        }
        signed = self.board.signed
        entries = [
            {
                "rank": 1 + sum(signed(other) < signed(totals[value]) for other in totals.values()),
                "segment": value,
                "score": totals[value],
                "players": len(scores[value]),
            }
            for value in sorted(totals, key=lambda value: (signed(totals[value]), value))
        ]
        return self.heading() | {"total": len(entries), "entries": entries[offset : offset + limit]}


def named_period(model, board, window, which, player=None):
    """The period that `current`, `previous`, a date or a season's name asks for."""
    board = model.boards[board]
    if window == "season":
        begun = [season for season in seasons(board.rules) if season.start <= model.now()]
        named = [season for season in seasons(board.rules) if season.name == which]
        found = {"current": begun[-1:], "previous": begun[-2:-1]}.get(which, named)
        if not found:
            raise Refused("period_not_found")
        return found[0]
    if which not in ("current", "previous"):
        return period_of_day(board.rules, window, date.fromisoformat(which))
    today = board.day(model.now(), model.players[player].timezone if player in model.players else None)
    current = period_of_day(board.rules, window, today)
    if which == "current":
        return current
    return period_of_day(board.rules, window, (today if rolling_days(window) else current.first_day) - DAY)


def period_info(board, period):
    state = "finished" if period.ended_by(board.announced) else "open"
    return {"period": period.name, "state": state, "start": period.start, "end": period.end}


def _own_periods(board, report):
    """For each window, the period that a reply tells of."""
    today = board.day(report.received, report.zone)
    for window in board.rules["windows"]:
        if holding := periods_holding(board.rules, window, *board.time_of(report)):
            so_far = [holding[0], *(period for period in holding[1:] if period.last_day <= today)]
            yield window, so_far[-1] if report.late_for(holding[0]) else holding[0]


def late_windows(model, name, report):
    return [window for window, period in _own_periods(model.boards[name], report) if report.late_for(period)]


def submitted(model, name, status, report):
    reply = {"status": status, "id": report.id, "standings": {}, "late": []}
    if status == "held":
        return reply
    for window, period in _own_periods(model.boards[name], report):
        if report.late_for(period):
            reply["late"].append(window)
        elif report.player in (ranking := Ranking(model, name, window, period)).unranked:
            reply["standings"][window] = ranking.rank(KEY, report.player)
    return reply


def stored(board, report):
    return {
        "player": report.player,
        "id": report.id,
        "score": board.score_of(report),
        "at": None if report.untimed else board.time_of(report)[0],
        "received": report.received,
        "status": report.status,
        "tiebreak": (report.tiebreak or 0) if board.rules["tiebreak"] else report.tiebreak or None,
        "part": report.part,
        "metrics": report.metrics,
        "meta": report.meta,
        "backfill": bool(report.backfill),
    }
