"""What the reads of the contract answer, by folding and sorting the model's lists each time."""

from copy import copy
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from fractions import Fraction
from math import inf

from tests.model.naive import FOR_EVER, MICROSECOND, Refused, four_numbers, listed
from tests.model.periods import DAY, day_range, period_of_day, periods_holding, rolling_days, seasons

# A viewer is one of these, or a player's id.
KEY, NO_KEY = "<key>", "<no key>"
SMALL_SEGMENT = 10
UNRANKING = ["DQ", "WD", "CUT"]


@dataclass(frozen=True)
class Kept:
    """A report, or several reduced to one."""

    score: Fraction | None
    tiebreak: tuple
    at: object
    sequence: int
    meta: object
    outcome: str | None


def merit(board, score, tiebreak):
    return inf if score is None else board.signed(score), board.signed_tiebreaks(tiebreak)


def latest(items):
    return max(items, key=lambda item: (item.at, item.sequence))


def best_first(board, items):
    return sorted(items, key=lambda item: (merit(board, item.score, item.tiebreak), item.at, item.sequence))


def keep(board, rule, items):
    scored = [item for item in items if not item.outcome]
    if rule == "latest" or not scored:
        return latest(items)
    if rule == "best":
        return best_first(board, scored)[0]
    first_time = min(item.at for item in scored)
    timed_by = latest([item for item in scored if item.score] or [i for i in scored if i.at == first_time])
    tiebreak = tuple(map(sum, zip(*(item.tiebreak for item in scored), strict=True)))
    return replace(timed_by, score=sum(item.score for item in scored), tiebreak=tiebreak)


def shown_tiebreak(rules, numbers):
    count = len(listed(rules["tiebreak"])) or max((n for n in range(1, 5) if numbers[n - 1]), default=0)
    if isinstance(rules["tiebreak"], list) or count > 1:
        return list(numbers[:count])
    return numbers[0] if count else None


def display(rules, score, more_decimals=0):
    """The model's scores are small, so none has an hour or a thousands separator."""
    if rules["format"] == "number" and not rules["unit"]:
        return None
    decimals, size = rules["decimals"] + more_decimals, abs(Fraction(score))

    def digits(number, width=1):
        width += decimals + bool(decimals)
        return f"{Decimal(number.numerator) / number.denominator:0{width}.{decimals}f}"

    text = {
        "number": digits(size),
        "percent": f"{digits(size)}%",
        "duration": f"{size // 60}:{digits(size % 60, 2)}",
    }
    return "-" * (score < 0) + " ".join(filter(None, (text[rules["format"]], rules["unit"])))


def as_kept(board, report):
    at, tiebreak = board.time_of(report)[0], four_numbers(report.tiebreak)
    return Kept(board.score_of(report), tiebreak, at, report.sequence, report.meta, report.outcome)


def cell_of(board, report):
    return {"day": board.time_of(report)[1], "part": report.part, None: None}[board.rules["sum_over"]]


def team_of(model, board, period, report, attr):
    at = report.merged_at.get(period, board.time_of(report)[0])
    return model.anyone(report.player).attr(attr, before=at + MICROSECOND)


def addends(board, reports):
    """Those of one player's reports whose scores are in their total."""
    rules, groups = board.rules, {}
    for report in reports:
        groups.setdefault(cell_of(board, report), []).append(report)
    parts = [(keep(board, rules["keep"], [as_kept(board, it) for it in its]), its) for its in groups.values()]
    counted = best_first(board, [part for part, _ in parts if not part.outcome])[: rules["best_parts"]]
    return [
        report
        for part, group in parts
        for report in (group if part in counted else ())
        if not report.outcome and (rules["keep"] == "sum" or report.sequence == part.sequence)
    ]


def fold(board, period, reports):
    """One player's reports in a period as an entry, with its details apart.

    The entry has two fields of the model's own: `counted` parts, and whether it is `rankable`.
    """
    rules = board.rules
    groups, metrics = {}, {}
    for report in reports:
        groups.setdefault(cell_of(board, report), []).append(as_kept(board, report))
        for name, value in (report.metrics or {}).items():
            metrics[name] = metrics.get(name, 0) + value
    items = [item for group in groups.values() for item in group]
    scored = [item for item in items if not item.outcome]
    parts = {name: keep(board, rules["keep"], group) for name, group in groups.items()}
    kept, count, counted = keep(board, rules["keep"], items), len(scored), []
    outcome = kept.outcome
    if rules["sum_over"]:
        whole = best_first(board, [part for part in parts.values() if not part.outcome])
        counted, count = whole[: rules["best_parts"]], len(whole)
        if rules["keep"] == "sum" and counted:  # A part whose scores cancel out still gives the time.
            names = [name for name, part in parts.items() if part in counted]
            kept = keep(board, "sum", [item for name in names for item in groups[name]])
        else:
            kept = keep(board, "sum", counted or list(parts.values()))
        outcome = next((each for each in UNRANKING if any(i.outcome == each for i in items)), kept.outcome)
    entry = {"score": kept.score, "at": kept.at, "meta": kept.meta, "outcome": outcome}
    entry["counted"] = len(counted) if rules["order"] == "asc" else 0
    entry["rankable"] = not outcome and count >= (rules["qualify"] or 0)
    entry["display"] = display(rules, 0) and (outcome if kept.outcome else display(rules, kept.score))
    details = {"count": len(items), "metrics": metrics or None}
    if scored:
        details |= {"last_score": latest(scored).score, "last_at": latest(scored).at}
    if rules["tiebreak"] and not kept.outcome:
        entry["tiebreak"] = shown_tiebreak(rules, kept.tiebreak)
    first_day, last_day = day_range(rules, period)
    for name, part in parts.items():
        if rules["sum_over"] and not part.outcome:
            is_old = isinstance(name, date) and (name < board.cut or board.is_frozen(period))
            is_merged = is_old and first_day < last_day and not rules["best_parts"]
            shown = "compacted" if is_merged else str(name or "")
            details.setdefault("parts", {}).setdefault(shown, 0)
            details["parts"][shown] += part.score
    return entry, details


def streak(model, board, player, before):
    days = {}
    for report in board.ever_stored:
        if (
            report.player == player
            and report.status == "counted"
            and report.received < before
            and not report.left_at
        ):
            at, day = board.time_of(report)
            days.setdefault(day, []).append((at, report.sequence, bool(board.score_of(report))))
    replaces = board.rules["keep"] == "latest" and board.rules["sum_over"] != "part"
    scoring = {
        day for day, its in days.items() if (max(its)[2] if replaces else any(each[2] for each in its))
    }
    day, length = board.day(model.now(), model.anyone(player).timezone), 0
    day = day if day in scoring else day - DAY
    while day in scoring:
        day, length = day - DAY, length + 1
    return length


def public(entry):
    """Without the fields of the model's own."""
    return entry and {
        name: each for name, each in entry.items() if name not in ("counted", "rankable", "place")
    }


def percentile(rank, total):
    return 100 * (total - rank + 1) / total


def as_seen(read):
    """Answers a read from what its viewer is shown of a segment."""

    def answer(ranking, viewer, *arguments, **fields):
        if ranking.segment:
            shown, ranking = ranking.shown(ranking.entries, viewer), copy(ranking)
            ranking.without_rank = [
                each
                for each in ranking.shown(ranking.entries + ranking.without_rank, viewer)
                if not each["rankable"]
            ]
            ranking.list_only(shown)
        return read(ranking, viewer, *arguments, **fields)

    return answer


class Ranking:
    """One period of one window, whole or for one segment. Its methods are the reads."""

    division = None  # of the group that `list_only` is given

    def __init__(self, model, board, window, period, segment=None, details=False, public=False):
        self.model, self.name, self.window, self.period = model, board, window, period
        self.board = model.boards[board] if isinstance(board, str) else board
        self.rules, self.segment = self.board.rules, segment

        self.dropped = self.board.dropped.get((window, period.name), 0)
        if segment:
            self.check_whole()

        self.before = before = self.board.freeze_time() if public else FOR_EVER
        self.reports = [each for each in self.board.counted_in(window, period) if each.received < before]
        self.frozen, reports = {"frozen": before <= model.now()}, {}
        for report in self.reports:
            reports.setdefault(report.player, []).append(report)

        wanted = [each.split(":") for each in segment or ()]
        self.everyone = {}  # banned and private players too
        for name, own in reports.items():
            days = {self.board.time_of(report)[1] for report in own}
            if window.startswith("streak") and len(days) < rolling_days(window):
                continue
            if segment is None or all(self._attr(name, attr) == value for attr, value in wanted):
                entry, more = fold(self.board, period, own)
                who = {"player": name, "name": model.anyone(name).name}
                self.everyone[name] = who | entry
                if details:
                    self.everyone[name] |= more | {"streak": streak(model, self.board, name, before)}
                    self.everyone[name]["reports"] = self.board.reports_ever(name, before)
        finished = self.board.finish_time(period.end)
        allowed = {name: e for name, e in self.everyone.items() if not self._is_banned(name)}
        shown = [e for name, e in allowed.items() if not model.anyone(name).was_absent_at(finished)]
        self.playing = {name: entry for name, entry in allowed.items() if name in model.players}
        self.unranked = {  # Those who are told their own standing.
            name: entry
            for name, entry in self.playing.items()
            if entry in shown or not entry["rankable"] or model.players[name].visibility == "private"
        }

        self.sort_ids = {}
        if any(entry["player"] in model.erased for entry in shown):
            self.sort_ids = (
                Ranking(model, board, window, period, public=public).sort_ids
                if segment
                else self._sort_ids(shown)
            )
        self.without_rank = self._in_order(entry for entry in shown if not entry["rankable"])
        self.list_only([entry for entry in shown if entry["rankable"]])

    def _is_banned(self, player):
        return self.model.anyone(player).banned or player in self.board.roster.disqualified

    def _sort_ids(self, entries):
        """For each erased player, an id that sorts them into their place in an exact tie."""
        ties, found = {}, {}
        for entry in self._in_order(entries):
            ties.setdefault((entry["rankable"], self._merit(entry), entry["at"]), []).append(entry["player"])
        for tied in ties.values():
            ids, place = [each.encode() for each in tied if each not in self.model.erased], -1
            keys = [(self.window, self.period.name, each) for each in tied if each in self.model.erased]
            for wanted, name in sorted((self.board.tie_places.get(key, 0), key[2]) for key in keys):
                place = min(max(place + 1, wanted), len(ids))
                found[name] = (ids[place - 1] if place else b"") + b"\0"
                ids.insert(place, found[name])
        return found

    def shown(self, segment, viewer):
        """Those of a segment's entries that the viewer is shown."""
        if len(segment) >= SMALL_SEGMENT or viewer == KEY:
            return list(segment)
        anyone = self.model.anyone
        return [e for e in segment if e["player"] == viewer or not anyone(e["player"]).was_last_anonymous]

    def list_only(self, listed):
        self.total = len(listed) + self.dropped
        self.entries = [entry | {"tier": self._tier(entry)} for entry in self._ranked(listed)]
        self.by_player = {entry["player"]: entry for entry in self.entries}

    def check_whole(self):
        if self.dropped:
            raise Refused("compacted")

    def best(self, most):
        """Who is kept when the period is compacted, and how many ranked players are not."""
        if len(self.entries) <= most:
            return set(self.everyone), 0
        in_order = [entry["player"] for entry in self._in_order(self.everyone.values()) if entry["rankable"]]
        return set(in_order[: in_order.index(self.entries[most - 1]["player"]) + 1]), len(self.entries) - most

    def _attr(self, player, name):
        values = [self.model.anyone(player).attr(each, before=self.period.end) for each in name.split("+")]
        return "+".join(values) if all(values) else None

    def _merit(self, entry):
        score, tiebreaks = merit(self.board, entry["score"], four_numbers(entry.get("tiebreak")))
        return -entry["counted"], score, *tiebreaks

    def _in_order(self, entries):
        return sorted(
            entries,
            key=lambda e: (self._merit(e), e["at"], self.sort_ids.get(e["player"], e["player"].encode())),
        )

    def _ranked(self, entries):
        first_place = {}
        for place, entry in enumerate(self._in_order(entries), 1):
            shared = first_place.setdefault(self._merit(entry), place)
            rank = {"first": place, "shared": shared, "dense": len(first_place)}[self.rules["ties"]]
            yield entry | {"rank": rank, "place": place if self.rules["ties"] == "first" else shared}

    def _tier(self, entry):
        rank = entry.get("rank")
        for tier in self.board.tiers_in(self.period) if entry["rankable"] else ():
            if "score" in tier:
                reached = self.board.signed(entry["score"]) <= self.board.signed(tier["score"])
            elif "top_rank" in tier:
                reached = rank and rank <= tier["top_rank"]
            else:
                reached = rank and (rank == 1 or 100 * entry["place"] <= tier["top_percent"] * self.total)
            if reached and tier.get("division") in (None, self.division):
                return tier["name"]
        return None

    def _hidden(self, player, viewer):
        """The erased are hidden from a key too, though they count in its small segments."""
        anyone = self.model.anyone(player)
        return viewer not in (KEY, player) and (anyone.is_erased or anyone.visibility != "public")

    def heading(self):
        return {
            "board": self.name,
            "window": self.window,
            "period": self.period.name,
            "state": period_info(self.board, self.period)["state"],
            "total": self.total,
        } | self.frozen

    def _page(self, entries, viewer):
        mask = {"player": None, "name": None, "meta": None, "parts": None, "metrics": None, "streak": None}
        shown = [
            entry | mask
            if self._hidden(entry["player"], viewer) or entry["player"] in self.model.erased
            else entry
            for entry in entries
        ]
        return self.heading() | {"entries": list(map(public, shown))}

    def exported(self):
        return self._page(self.entries + self.without_rank, KEY)["entries"]

    @as_seen
    def top(self, viewer, limit, offset):
        page = self._page((self.entries + self.without_rank)[offset : offset + limit], viewer)
        return page | {"unranked": len(self.without_rank) if offset + limit >= len(self.entries) else 0}

    @as_seen
    def rank(self, viewer, player):
        if player not in self.unranked or self._hidden(player, viewer):
            raise Refused("not_ranked")
        where = {"period": self.period.name, "total": self.total} | self.frozen
        if (most := self.rules["max_attempts"]) and self.window == self.rules["windows"][0]:
            where["attempts_left"] = max(0, most - self.board.attempts_used(player, self.period, self.before))
        if entry := self.by_player.get(player):
            return public(entry) | where | {"percentile": percentile(entry["place"], self.total)}
        return public(self.unranked[player]) | where | {"tier": self._tier(self.unranked[player])}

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
        counted = self.entries[0]["counted"] if self.entries else 0
        new = self._merit({"counted": counted, "score": Fraction(score), "tiebreak": tiebreak})
        ahead = [old for old in merits if old < new or (old == new and self.rules["ties"] == "first")]
        if len(ahead) == len(self.entries):
            self.check_whole()
        rank = 1 + len(set(ahead) if self.rules["ties"] == "dense" else ahead)
        return {
            "rank": rank,
            "total": self.total + 1,
            "percentile": percentile(1 + len(ahead), self.total + 1),
        } | self.frozen

    @as_seen
    def friends(self, viewer, player, limit, offset):
        players = self.model.players
        listed = players[player].friends if player in players else set()
        circle = {name for name in listed if players[name].visibility == "public"} | {player}
        found = [self.by_player[name] for name in circle if name in self.by_player]
        entries = list(self._ranked(entry | {"global_rank": entry["rank"]} for entry in found))
        me = next((entry for entry in entries if entry["player"] == player), None)
        page = self._page(entries[offset : offset + limit], viewer)
        return page | {"total": len(entries), "me": public(me), "partial": False}

    def _shares(self, entry, attr):
        """What a player scored for each team, and in how many of the parts that outrank a score."""
        if attr not in self.rules["teams"]:
            return {self._attr(entry["player"], attr): (entry["score"], entry["counted"])}
        scores, cells = {}, {}
        for report in addends(self.board, [each for each in self.reports if each.player == entry["player"]]):
            team = team_of(self.model, self.board, self.period, report, attr)
            scores[team] = scores.get(team, 0) + self.board.score_of(report)
            cells.setdefault(team, set()).add(cell_of(self.board, report))
        return {team: (scores[team], len(cells[team]) if entry["counted"] else 0) for team in scores}

    def segments(self, viewer, attr, combine, best, limit, offset):
        combine = combine or ("mean" if self.rules["order"] == "asc" else "sum")
        self.check_whole()
        members = {}
        for entry in self.entries:
            for value, (score, parts) in self._shares(entry, attr).items():
                members.setdefault(value, []).append(
                    {"player": entry["player"], "score": score, "parts": parts}
                )
        counts_absent = combine == "mean" and self.rules["order"] == "desc" and self.entries
        for name in self.board.absent_members(self.period) if counts_absent else ():
            is_left_out = self.model.anyone(name).was_absent_at(self.board.finish_time(self.period.end))
            own = members.setdefault(self._attr(name, attr), [])
            if not (is_left_out or self._is_banned(name) or any(each["player"] == name for each in own)):
                own.append({"player": name, "score": Fraction(0), "parts": 0})
        members.pop(None, None)
        if attr in self.rules["teams"] or counts_absent:
            for own in members.values():
                own.sort(key=lambda each: (-each["parts"], self.board.signed(each["score"])))
        shown = {value: self.shown(own, viewer) for value, own in members.items()}
        scores = {value: [entry["score"] for entry in own[:best]] for value, own in shown.items() if own}
        totals = {
            value: sum(own) if combine == "sum" else round(sum(own) / len(own), self.rules["decimals"] + 2)
            for value, own in scores.items()
        }
        order = {
            value: (-len(own) if best else 0, self.board.signed(totals[value]))
            for value, own in scores.items()
        }
        extra = 2 * (combine == "mean" and self.rules["format"] != "duration")
        displayed = {
            value: round(sum(own) / (len(own) if combine == "mean" else 1), self.rules["decimals"] + extra)
            for value, own in scores.items()
        }
        entries = [
            {
                "rank": 1 + sum(other < order[value] for other in order.values()),
                "segment": value,
                "score": totals[value],
                "players": len(shown[value]),
                "display": display(self.rules, displayed[value], extra),
            }
            for value in sorted(totals, key=lambda value: (order[value], value))
        ]
        return self.heading() | {
            "total": len(entries),
            "entries": entries[offset : offset + limit],
            "combine": combine,
        }


def place_in_tie(model, board, window, period, player):
    ranking = Ranking(model, board, window, period)
    if (own := ranking.by_player.get(player)) is None:
        return 0
    ahead = ranking.entries[: ranking.entries.index(own)]
    return sum((ranking._merit(each), each["at"]) == (ranking._merit(own), own["at"]) for each in ahead)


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


def is_uncounted(model, name, report):
    return all(report.late_for(period) for _, period in _own_periods(model.boards[name], report))


def effects(model, name, report):
    """What the board's newest report did, by window: its standing's new fields, and whom it passed."""
    board, player, found = model.boards[name], report.player, {}
    for window, period in _own_periods(board, report):
        after = Ranking(model, name, window, period)
        board.reports.remove(report)
        before = Ranking(model, name, window, period)
        board.reports.append(report)
        old, new = before.everyone.get(player), after.everyone.get(player)
        improved = bool(new) and not new.get("outcome")
        if improved and old and old["score"] is not None:
            improved = after._merit(new) < before._merit(old)
        was, now = before.by_player.get(player), after.by_player.get(player)
        passed = [
            entry["player"]
            for entry in (after.entries if now else ())
            if entry["player"] in model.players[player].friends
            and model.players[entry["player"]].visibility == "public"
            and entry["rank"] > now["rank"]
            and not (was and before.by_player[entry["player"]]["rank"] > was["rank"])
        ]
        previous = was and {"rank": was["rank"], "score": was["score"]}
        found[window] = {"improved": improved, "previous": previous}, passed
    return found


def submitted(model, name, status, report, changes, wants_passed):
    """`changes` are the report's `effects`, if it has just been counted."""
    reply = {"status": status, "id": report.id, "standings": {}, "late": []}
    wants_passed = wants_passed and status != "duplicate"
    reply["passed"] = [] if wants_passed else None
    if status == "held":
        return reply
    if status == "counted" and is_uncounted(model, name, report):
        reply["status"] = "uncounted"
    for window, period in _own_periods(model.boards[name], report):
        added, passed = changes.get(window, ({"improved": False}, []))
        if report.late_for(period):
            reply["late"].append(window)
            continue
        if report.player in (ranking := Ranking(model, name, window, period)).unranked:
            reply["standings"][window] = ranking.rank(KEY, report.player) | added
        if wants_passed and window == model.boards[name].rules["windows"][0]:
            reply["passed"] = passed
    return reply


def stored(board, report):
    return {
        "player": report.player,
        "id": report.id,
        "score": board.score_of(report),
        "at": None if report.untimed else board.time_of(report)[0],
        "received": report.received,
        "status": report.status,
        "outcome": report.outcome,
        "tiebreak": None if report.outcome else shown_tiebreak(board.rules, four_numbers(report.tiebreak)),
        "part": report.part,
        "metrics": report.metrics,
        "meta": report.meta,
        "backfill": bool(report.backfill),
        "uncounted": False,
    }
