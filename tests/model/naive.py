"""The model: what each write should do, worked out in plain lists. It shares no code with the engine."""

import pickle
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from functools import cache
from itertools import count, takewhile
from math import inf

import msgspec

from laurels.api.boards import EDITION, Rules
from tests.model.periods import (
    LAST_ZONE,
    day_of,
    day_range,
    periods_ending,
    periods_holding,
    placed,
    rolling_days,
    seasons,
)
from tests.model.roster import Roster

LONG_AGO = datetime.min.replace(tzinfo=UTC)
RANKING_RULES = ["keep", "sum_over", "order", "tiebreak", "ties", "weights", "best_parts", "qualify"]
CALENDAR_RULES = ["timezone", "day_start", "week_start", "local_days", "schedule"]
FOR_EVER = datetime.max.replace(tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)

next_sequence = count().__next__


def listed(value):
    return value if isinstance(value, list) else [] if value is None else [value]


def four_numbers(tiebreak):
    return _four_numbers(*listed(tiebreak))


@cache
def _four_numbers(*numbers):
    return tuple(map(Fraction, [*numbers, 0, 0, 0, 0][:4]))


def has_rewards(tiers):
    return any(tier.get("reward") is not None for tier in tiers)


def is_bare_date(at):
    return at is not None and len(at) == len("2026-03-04")


class Refused(Exception):
    """Its arguments are the codes that apply. The engine may give any one of them."""


@dataclass
class Player:
    name: str | None = None
    timezone: str | None = None
    banned: bool = False
    visibility: str = "public"
    friends: set = field(default_factory=set)
    attr_changes: list = field(default_factory=list)  # (when, name, value), in the order made
    privacy_changes: list = field(default_factory=list)  # (when, whether they were private before)
    is_erased: bool = False
    was_last_anonymous: bool = False  # when they were last ranked in open periods

    def was_absent_at(self, instant):
        """Whether they were private or erased."""
        later = [was_private for when, was_private in self.privacy_changes if when >= instant]
        return later[0] if later else self.is_erased or self.visibility == "private"

    def attr(self, name, before=None):
        changes = sorted((c for c in self.attr_changes if c[1] == name), key=lambda change: change[0])
        earlier = [value for when, _, value in changes if before is None or when < before]
        return earlier[-1] if earlier else None


@dataclass(eq=False)
class Report:
    sent: dict
    score: Fraction
    received: datetime
    cutoff: datetime
    zone: str | None
    status: str
    untimed: bool
    was_held: bool = False
    status_before_void: str | None = None
    is_gone: bool = False  # compacted
    gone_in: str | None = None  # the first window when it was compacted
    left_at: datetime | None = None  # when its player next left the board
    merged_at: dict = field(default_factory=dict)  # by period: the time of the carried row that holds it
    sequence: int = field(default_factory=next_sequence)  # the order of storing, which breaks ties of `at`

    def __post_init__(self):
        for name in (
            "player",
            "id",
            "at",
            "tiebreak",
            "outcome",
            "part",
            "metrics",
            "meta",
            "name",
            "attrs",
            "backfill",
        ):
            setattr(self, name, self.sent.get(name))

    def has_left(self, period):
        return self.left_at is not None and not period.ended_by(self.left_at)

    def late_for(self, period):
        return period.ended_by(self.cutoff)


@dataclass
class Board:
    rules: dict = field(default_factory=lambda: msgspec.structs.asdict(Rules(edition=EDITION)))
    reports: list = field(default_factory=list)
    ever_stored: list = field(default_factory=list)
    last_cutoff: datetime = LONG_AGO
    announced: datetime = LONG_AGO
    inherited_news: list = field(default_factory=list)  # of the boards that it replaced
    news: list = field(
        default_factory=list
    )  # (window, period) of each finished period that is owed a webhook
    revised: set = field(default_factory=set)  # (window, period) of each one changed after its announcement
    # Compaction freezes the periods that end before `horizon`, and deletes the reports before `cut`.
    horizon: date = date.min
    cut: date = date.min
    begun: date | None = None  # the horizon of a compaction that has begun but not finished
    first_day_needed: date = date.max  # by the periods that have yet to settle; see settling.py
    carried: dict = field(default_factory=dict)  # by (window, period): the old reports that it still counts
    dropped: dict = field(default_factory=dict)  # by (window, period): how many ranked players it dropped
    erased: list = field(default_factory=list)  # the reports of erased players, for finished periods
    grace_since: datetime = LONG_AGO
    past_terms: list = field(default_factory=list)  # [last end, grace since, grace, tiers], oldest first
    ever_segments: set = field(default_factory=set)
    tie_places: dict = field(default_factory=dict)  # by (window, period, erased player)
    roster: Roster = field(default_factory=Roster)
    last_gone: datetime = LONG_AGO  # when the last compacted report was received

    def _terms(self, end):
        past = (terms[1:] for terms in self.past_terms if end and end <= terms[0])
        return next(past, [self.grace_since, self.grace(), self.rules["tiers"]])

    def finish_time(self, end):
        since, grace, _ = self._terms(end)
        return max(end + timedelta(seconds=grace), since) if end else FOR_EVER

    def freeze_time(self):
        return datetime.fromisoformat(self.rules["freeze_at"]) if self.rules["freeze_at"] else FOR_EVER

    def absent_members(self, period):
        """Those who count as zero in a team's mean if they have no score."""
        is_closed = self.roster.entry_before(period.end, self.rules["entry"]) == "members"
        return self.roster.members_before(period.end) if is_closed else set()

    def attempts_used(self, player, period, before=FOR_EVER):
        window = self.rules["windows"][0]
        own = (each for each in self.ever_stored if each.player == player and each.received < before)
        if self.is_frozen(period):
            return sum(each in self.carried.get((window, period.name), []) for each in own)
        return sum(
            each.status != "void"
            and period.holds(*self.time_of(each))
            and (
                not each.is_gone
                or each in self.carried.get((window, period.name), [])
                or window == each.gone_in
            )
            for each in own
        )

    def has_attempt_for(self, report):
        periods = periods_holding(self.rules, self.rules["windows"][0], *self.time_of(report))
        most = self.rules["max_attempts"]
        return not most or all(self.attempts_used(report.player, period) < most for period in periods)

    def note_departure(self, player, when):
        self.roster.departures.append((player, when))
        for report in self.ever_stored:
            if report.player == player:
                report.left_at = min(report.left_at or when, when)

    def tiers_in(self, period):
        return self._terms(period.end)[2]

    def finished_periods_of(self, player, now):
        """Each (window, period) that is over, and in which the player has a report that counts."""
        times = [self.time_of(report) for report in self.ever_stored if report.player == player]
        periods = {
            (window, period): None
            for window in self.rules["windows"]
            for each in times
            for period in periods_holding(self.rules, window, *each)
            if period.ended_by(self.cutoff(now))
        }
        found = [each for each in periods if any(r.player == player for r in self.counted_in(*each))]
        if self.ever_segments and (player in self.roster.members or self.roster.former):
            times = {self.time_of(report) for report in self.ever_stored}
            for window in self.rules["windows"]:
                for period in {each for time in times for each in periods_holding(self.rules, window, *time)}:
                    if period.ended_by(self.cutoff(now)) and player in self.absent_members(period):
                        is_kept = not self.is_frozen(period) or (window, period.name) in self.carried
                        found += [(window, period)] * is_kept
        return found

    def grace(self):
        default = 3 * 86400 if self.rules["sum_over"] == "day" or self.rules["local_days"] else 3600
        default = 0 if self.rules["league"] else default
        return default if self.rules["grace"] is None else self.rules["grace"]

    def cutoff(self, now):
        """Periods that have ended by this instant are finished."""
        return max(self.last_cutoff, now - timedelta(seconds=self.grace()))

    def announce(self, now, through=FOR_EVER):
        """A period that has been announced stays finished, even if the clock steps back."""
        after, cutoff = self.announced, min(self.cutoff(now), through)
        for window in self.rules["windows"]:
            for period in periods_ending(self.rules, window, after, cutoff):
                self.news.append((window, period.name))
                self.announced = max(self.announced, period.end)
                self.last_cutoff = max(self.last_cutoff, period.end)

    def note_revised(self, report, now):
        """Call when a report starts or stops counting."""
        for window in self.rules["windows"]:
            for period in periods_holding(self.rules, window, *self.time_of(report)):
                if period.ended_by(self.cutoff(now)) and not report.late_for(period):
                    self.revise(window, period, now)

    def revise(self, window, period, now):
        if not period.ended_by(self.announced):
            self.announce(now)
        self.revised.add((window, period.name))

    def take_rules(self, rules, now, since, rewrites_tiers=False):
        """Periods that ended before a board or a window was added are never announced."""
        if self.announced != LONG_AGO:
            self.announce(now)
            self.last_cutoff = self.cutoff(now)
        terms = [self.last_cutoff, self.grace_since, self.grace(), self.rules["tiers"]]
        if self.announced != LONG_AGO and rules["entry"] != self.rules["entry"]:
            self.roster.entries.append((max(since, self.last_cutoff), self.rules["entry"]))
        self.rules, self.begun = rules, None
        if self.announced == LONG_AGO or self.grace() != terms[2]:
            self.grace_since = since
        if self.announced != LONG_AGO:
            self.past_terms.append(terms)
        for each in self.past_terms if rewrites_tiers else ():
            each[3] = rules["tiers"]
        self.ever_segments |= {name for segment in rules["segments"] for name in segment.split("+")}
        for kept in (self.carried, self.dropped):
            for key in [key for key in kept if key[0] not in rules["windows"]]:
                del kept[key]
        if self.announced == LONG_AGO:
            self.last_cutoff = self.cutoff(now)
        self.announced = max(self.announced, self.last_cutoff)

    def last_day_begun(self, instant):
        return self.day(instant, LAST_ZONE)

    def first_day_kept(self, now):
        days = self.rules["retain_days"]
        by_rule = self.last_day_begun(now - timedelta(days=days)) if days else date.min
        return max(self.horizon, self.begun or date.min, by_rule)

    def is_past_keeping(self, report, now):
        return not report.untimed and self.time_of(report)[1] < self.first_day_kept(now)

    def is_frozen(self, period):
        return day_range(self.rules, period)[1] < self.horizon

    def carried_periods(self, window):
        """The periods that have rows carried by a compaction."""
        times = (self.time_of(report) for report in self.ever_stored)
        periods = (period for each in times for period in periods_holding(self.rules, window, *each))
        return list(dict.fromkeys(period for period in periods if (window, period.name) in self.carried))

    def counted_in(self, window, period):
        carried = [each for each in self.carried.get((window, period.name), []) if not each.has_left(period)]
        if self.is_frozen(period):
            return carried
        stored = self.reports + [each for each in self.erased if not each.is_gone]
        counted = (each for each in stored if each.status == "counted" and not each.late_for(period))
        return carried + [
            report
            for report in counted
            if period.holds(*self.time_of(report)) and not report.has_left(period)
        ]

    def needs_compacted_reports(self, rules):
        """Whether a change to `rules` would need reports that compaction has deleted."""
        if self.horizon == date.min:
            return False
        if any(rules[rule] != self.rules[rule] for rule in {*RANKING_RULES, *CALENDAR_RULES} - {"ties"}):
            return True
        freeze_time = replace(self, rules=rules).freeze_time()
        if set(rules["teams"]) - set(self.rules["teams"]) or freeze_time <= self.last_gone:
            return True
        old = {season.name: season for season in seasons(self.rules)}
        for season in set(seasons(rules)) - set(old.values()):
            was = old.get(season.name)
            firsts, lasts = zip(*(day_range(rules, each) for each in (season, was or season)), strict=True)
            only_its_end_moves = was and season.start == was.start and min(lasts) >= self.horizon
            if min(firsts) < self.horizon and not only_its_end_moves:
                return True
        return False

    def zone(self, players_zone):
        return (self.rules["local_days"] and players_zone) or self.rules["timezone"]

    def day(self, instant, players_zone=None):
        return day_of(instant, self.zone(players_zone), self.rules["day_start"])

    def time_of(self, report):
        """Its instant and its day."""
        if report.at is not None:
            return placed(report.at, self.zone(report.zone), self.rules["day_start"])
        return report.received, None if report.untimed else self.day(report.received, report.zone)

    def weighed(self, metrics):
        weights = self.rules["weights"]
        return sum(Fraction(weights.get(name, 0)) * Fraction(value) for name, value in metrics.items())

    def score_of(self, report):
        if report.outcome:
            return None
        return self.weighed(report.metrics) if report.metrics and self.rules["weights"] else report.score

    def signed(self, score):
        """Smaller is better."""
        return score if self.rules["order"] == "asc" else -score

    def signed_tiebreaks(self, numbers):
        pairs = zip(listed(self.rules["tiebreak"]), numbers, strict=False)
        return [number if direction == "asc" else -number for direction, number in pairs]

    def reports_ever(self, player, before=FOR_EVER):
        return sum(report.player == player and report.received < before for report in self.ever_stored)

    def find(self, player, report_id):
        return next((r for r in self.reports if r.player == player and r.id == report_id), None)


class Model:
    def __init__(self, clock):
        self.clock = clock
        self.boards = {}
        self.players = {}
        self.last_stamp = self.last_commit = self.last_attr_change = LONG_AGO
        self.zones = set()  # every time zone that any player has had
        self.erased_ids = set()  # of reports
        self.erased = {}  # the players, under names that no request can give
        self.last_privacy_change = self._last_finish = LONG_AGO
        self.staged = None  # the board that an import is filling
        self.acts = 0  # of moderators
        self.readings = {}  # of finished periods; see finality.py

    def copy(self):
        """One that shares only the clock. Pickling is several times as quick as `deepcopy`."""
        twin = copy(self)
        vars(twin).update(pickle.loads(pickle.dumps(vars(self) | {"clock": None})), clock=self.clock)
        return twin

    def anyone(self, name):
        return self.players.get(name) or self.erased[name]

    def note_finishes(self, *boards):
        """No later change to a player is dated before a finished period, even if the clock steps back."""
        for board in (*self.boards.values(), *boards):
            self._last_finish = max(self._last_finish, board.finish_time(board.announced), board.grace_since)
            self.last_attr_change = max(self.last_attr_change, board.announced)

    def privacy_time(self):
        self.note_finishes()
        return max(self.now(), self._last_finish, self.last_privacy_change)

    def give_rules(self, board, rules, rewrites_tiers=False):
        since = max(self.privacy_time(), self.last_privacy_change + timedelta(microseconds=1))
        board.take_rules(rules, self.now(), since, rewrites_tiers)
        self.note_finishes(board)
        self.acts += 1

    def now(self):
        return max(self.clock(), self.last_stamp)

    def player(self, name):
        return self.players.setdefault(name, Player())

    def set_board(self, name, rewrite=False, **changes):
        board = self.boards.get(name, Board())
        by_name = {each["name"]: each for each in board.rules["seasons"] + changes.get("seasons", [])}
        rules = board.rules | changes | {"seasons": [each for each in by_name.values() if each["start"]]}
        rules["segments"] = list(dict.fromkeys(rules["segments"] + changes.get("teams", [])))
        alters_the_past = any(
            rules[rule] != board.rules[rule] for rule in [*RANKING_RULES, *CALENDAR_RULES, "teams"]
        )
        adds_up = rules["keep"] == "sum" or rules["sum_over"]
        if rules["teams"] and not (adds_up and set(rules["teams"]) <= set(rules["segments"])):
            raise Refused("invalid")
        if rules["schedule"] and (rules["seasons"] or "season" not in rules["windows"]):
            raise Refused("invalid")
        if rules["best_parts"] and not rules["sum_over"]:
            raise Refused("invalid")
        first = rules["windows"][0]
        is_moved = has_rewards(board.rules["tiers"]) and first != board.rules["windows"][0]
        if has_rewards(rules["tiers"]) and (is_moved or first == "all" or rolling_days(first) > 1):
            raise Refused("invalid")
        if board.needs_compacted_reports(rules):
            raise Refused("compacted")
        alters_the_past |= board.horizon != date.min and set(rules["windows"]) != set(board.rules["windows"])
        if alters_the_past and board.ever_stored and not rewrite:
            raise Refused("rewrite_required")
        days = {board.time_of(r)[1] for r in board.ever_stored if not r.is_gone and not r.untimed}
        kept_from = [each.first_day_kept(self.now()) for each in (board, replace(board, rules=rules))]
        if not rewrite and any(kept_from[0] <= day < kept_from[1] for day in days):
            raise Refused("rewrite_required")
        tiers = [board.rules["tiers"], *(terms[3] for terms in board.past_terms)]
        rewrites_tiers = rewrite and "tiers" in changes and any(each != rules["tiers"] for each in tiers)
        if name not in self.boards or rules != board.rules or rewrites_tiers:
            self.give_rules(board, rules, rewrites_tiers)
        self.boards[name] = board

    def delete_board(self, name):
        self.note_finishes()
        if self.boards.pop(name, None) is None:
            raise Refused("board_not_found")
        self.acts += 1
        self.readings = {key: each for key, each in self.readings.items() if key[0] != name or each.standings}

    def announce(self):
        for board in self.boards.values():
            board.announce(self.now())

    def begin_commit(self):
        """The `now` of its reports."""
        self.last_commit = self.last_stamp
        return self.now()

    def submit(self, name, sent, imported=False, now=None, board=None, checked_by=None):
        """The status, and the stored report. Reports of one commit share a `now`, but not a stamp.

        `checked_by` is a board with the rules that an import was accepted under. Its limits on scores apply.
        """
        board, now = board or self.boards[name], now or self.begin_commit()
        limits = checked_by or board
        if original := board.find(sent["player"], sent["id"]):
            compared = ("score", "metrics", "at", "outcome", "part")
            if any(original.sent.get(each) != sent.get(each) for each in compared):
                raise Refused("conflict")
            if four_numbers(original.tiebreak) != four_numbers(sent.get("tiebreak")):
                raise Refused("conflict")
            return "duplicate", original

        rules = board.rules
        exact = 0
        if "outcome" not in sent:
            exact = board.weighed(sent["metrics"]) if rules["weights"] else Fraction(sent["score"])
        stamp = max(self.clock(), self.last_stamp + timedelta(microseconds=1))
        report = Report(
            sent=sent | ({"backfill": True} if imported else {}),
            score=round(exact, rules["decimals"]),
            received=stamp,
            cutoff=LONG_AGO if imported or sent.get("backfill") else board.cutoff(now),
            zone=self.players.get(sent["player"], Player()).timezone,
            status="counted",
            untimed=imported and "at" not in sent,
        )
        if rules["keep"] == "latest" and is_bare_date(report.at):
            same_date = [
                each for each in board.reports if (each.player, each.at) == (report.player, report.at)
            ]
            report.zone = max([report, *same_date], key=lambda each: board.time_of(each)[0]).zone
        codes = list(self._faults(board, limits.rules, report, exact, now))
        if not imported and rules["entry"] == "members" and report.player not in board.roster.members:
            codes.append("not_member")
        if not imported and not board.has_attempt_for(report):
            codes.append("no_attempts_left")
        if codes:
            raise Refused(*codes)

        beyond = limits.rules["review_beyond"]
        if beyond is not None and not report.outcome and limits.signed(report.score) < limits.signed(beyond):
            report.status, report.was_held = "held", True
        for attr in () if imported else (report.attrs or {}).keys() & board.rules["teams"]:
            self._credit_team(report.player, attr, report.attrs[attr], board.time_of(report)[0], now)
        board.reports.append(report)
        board.ever_stored.append(report)
        self.erased_ids -= {report.id, report.id.partition("~")[0]}  # A correction has its original's `meta`.
        self.last_stamp = stamp
        self.acts += bool(report.backfill)
        if report.backfill and report.status == "counted" and board is self.boards.get(name):
            board.note_revised(report, now)
        if not report.backfill:
            board.last_cutoff = report.cutoff
        player = self.player(report.player)
        player.name = report.name or player.name
        self._set_attrs(
            player, report.attrs, min(board.time_of(report)[0], stamp) if imported else now, imported
        )
        return report.status, report

    def _credit_team(self, name, attr, team, at, now):
        """The player is in the team that a report names for the instant of that report."""
        player, after = self.player(name), at + MICROSECOND
        if after >= now or team == player.attr(attr, after):
            return
        for board in self.boards.values():
            # A report of this same commit has not yet put the player in a finished period.
            earlier = {
                field: [each for each in getattr(board, field) if each.received <= self.last_commit]
                for field in ("reports", "ever_stored")
            }
            for _, period in replace(board, **earlier).finished_periods_of(name, now):
                if period.end > at if attr in board.rules["teams"] else period.end == after:
                    return
        player.attr_changes += [(at, attr, team), (after, attr, player.attr(attr, after + MICROSECOND))]
        self.last_attr_change = max(self.last_attr_change, after)

    def _set_attrs(self, player, attrs, when, imported=False):
        """An imported value dates from its row's time. Any other is the newest, whatever the clock says."""
        self.note_finishes()
        when = when if imported else max(when, self.last_attr_change)
        for name, value in (attrs or {}).items():
            if imported or value != player.attr(name):
                player.attr_changes.append((when, name, value))
                self.last_attr_change = max(self.last_attr_change, when)

    def _faults(self, board, limits, report, exact, now):
        rules = board.rules
        if rules["decimals"] == 0 and exact != report.score:
            yield "invalid_score"
        if limits["min_score"] is not None and not report.outcome and report.score < limits["min_score"]:
            yield "score_out_of_range"
        if limits["max_score"] is not None and not report.outcome and report.score > limits["max_score"]:
            yield "score_out_of_range"
        if board.time_of(report)[0] > max(report.received, now) + timedelta(minutes=5):
            yield "invalid_time"
        if board.is_past_keeping(report, now):
            yield "invalid_time"
        if rules["max_per_hour"] and not report.backfill:
            live = [r for r in board.reports if r.player == report.player and not r.backfill]
            recent = [r for r in live if r.received > now - timedelta(hours=1)]
            if len(recent) >= rules["max_per_hour"]:
                yield "rate_limited"

    def review(self, name, player, report_id, status):
        """Void a report, or approve it."""
        report = self.boards[name].find(player, report_id)
        if report is None:
            raise Refused("report_not_found", "player_not_found")
        changes_nothing = report.status == status and (status == "void" or report.was_held)
        if self.boards[name].is_past_keeping(report, self.now()) and not changes_nothing:
            raise Refused("compacted")
        # Approving twice is a retry.
        if status == "counted" and (report.status == "void" or not report.was_held):
            raise Refused("not_held")
        if (report.status == "counted") != (status == "counted"):
            self.boards[name].note_revised(report, self.now())
        self.acts += 1
        if report.status != "void":
            report.status_before_void = report.status
        report.status = status
        return report

    def correct(self, name, player, report_id, **right):
        board, now = self.boards[name], self.now()
        if (old := board.find(player, report_id)) is None:
            raise Refused("report_not_found")
        if board.is_past_keeping(old, now):
            raise Refused("compacted")
        ids = (f"{report_id}~fix{number if number > 1 else ''}" for number in count(1))
        earlier = list(takewhile(bool, (board.find(player, id) for id in ids)))
        if old.status == "void" and earlier and right.items() <= earlier[-1].sent.items():
            return earlier[-1]
        new_id = f"{report_id}~fix{len(earlier) + 1 if earlier else ''}"
        sent = {field: value for field, value in old.sent.items() if field not in ("name", "attrs")} | right
        sent |= {"id": new_id, "backfill": True}
        if not old.untimed:
            sent.setdefault("at", old.received.isoformat())
        exact = board.weighed(sent["metrics"]) if "metrics" in sent else Fraction(sent["score"])
        new = Report(sent, exact, old.received, old.cutoff, old.zone, "counted", old.untimed)
        codes = list(self._faults(board, board.rules, new, exact, now))
        if codes := codes + ["conflict"] * (old.status == "void" or old.left_at is not None):
            raise Refused(*codes)
        self.review(name, player, report_id, "void")
        board.reports.append(new)
        board.ever_stored.append(new)
        board.note_revised(new, now)
        return new

    def restore(self, name, player, report_id):
        report = self.boards[name].find(player, report_id)
        if report.status == "void":
            if self.boards[name].is_past_keeping(report, self.now()):
                raise Refused("compacted")
            live = (r.id for r in self.boards[name].reports if r.player == player and r.status != "void")
            if report_id.partition("~")[0] in (id.partition("~")[0] for id in live):  # Another version of it.
                raise Refused("conflict")
            if not self.boards[name].has_attempt_for(report):
                raise Refused("no_attempts_left")
            report.status, report.was_held = report.status_before_void, True  # Approving it is now a retry.
            if report.status == "counted":
                self.boards[name].note_revised(report, self.now())
            self.acts += 1
        return report

    def set_player(self, name, /, attrs=None, since=None, **fields):
        if name not in self.players and attrs is None and fields.keys() == {"banned"}:
            raise Refused("player_not_found")
        player = self.player(name)
        if (fields.get("visibility", player.visibility) == "private") != (player.visibility == "private"):
            self._note_privacy_change(player)
        if fields.get("banned", player.banned) != player.banned:
            self.acts += 1
            for board in self.boards.values():
                for window, period in board.finished_periods_of(name, self.now()):
                    board.revise(window, period, self.now())
        vars(player).update(fields)
        if player.visibility != "private":
            player.was_last_anonymous = player.visibility == "anonymous"
        self.zones |= {player.timezone} - {None}
        self.acts += bool(since)
        self._set_attrs(player, attrs, since or self.now(), imported=bool(since))

    def join(self, name, player):
        board = self.boards[name]
        if player not in board.roster.members:
            if len(board.roster.members) >= (board.rules["max_members"] or inf):
                raise Refused("board_full")
            board.roster.members[player] = max(self.now(), board.cutoff(self.now()))
            self.player(player)
        return self.member(name, player)

    def member(self, name, player):
        roster = self.boards[name].roster
        return {
            "player": player,
            "joined": roster.members.get(player),
            "disqualified": player in roster.disqualified,
        }

    def leave(self, name, player):
        board = self.boards[name]
        if player in board.roster.members or board.reports_ever(player):
            board.roster.end_membership(player, when := max(self.now(), board.cutoff(self.now())))
            board.note_departure(player, when)

    def disqualify(self, name, player, disqualified):
        if player not in self.players:
            raise Refused("player_not_found")
        board, listed = self.boards[name], self.boards[name].roster.disqualified
        if disqualified != (player in listed):
            self.acts += 1
            (listed.append if disqualified else listed.remove)(player)
            for window, period in board.finished_periods_of(player, self.now()):
                board.revise(window, period, self.now())
        return self.member(name, player)

    def _note_privacy_change(self, player):
        self.last_privacy_change = self.privacy_time()
        player.privacy_changes.append((self.last_privacy_change, player.visibility == "private"))

    def set_friends(self, name, friends):
        self.player(name).friends = set(friends)
        for friend in friends:
            self.player(friend)

    def change_friends(self, name, add, remove):
        self.set_friends(name, self.player(name).friends | set(add))
        self.player(name).friends -= set(remove)

    def erase(self, name, place_in_tie):
        """Finished periods keep the entries, under another name. `place_in_tie` is that of answers.py."""
        if name not in self.players:
            raise Refused("player_not_found")
        player, alias, attrs = self.players[name], f"<erased {len(self.erased)}>", set()
        self._note_privacy_change(player)
        boards = [*self.boards.values(), *filter(None, [self.staged])]
        for board in boards:
            periods = [
                (window, period)
                for window, period in board.finished_periods_of(name, self.last_privacy_change)
                if not player.banned and not player.was_absent_at(board.finish_time(period.end))
            ]
            attrs |= {(each.end, attr) for _, each in periods for attr in board.ever_segments}
            for report in board.ever_stored if periods else ():
                if report.player == name and report.status == "counted":
                    times = [*report.merged_at.values(), board.time_of(report)[0]]
                    times = [each for each in times if each < max(period.end for _, period in periods)]
                    attrs |= {(each + MICROSECOND, attr) for each in times for attr in board.rules["teams"]}
            places = {(w, each.name, alias): place_in_tie(self, board, w, each, name) for w, each in periods}
            board.tie_places |= places
            board.roster.erase(name, alias, self.last_privacy_change)
            board.erased += [report for report in board.reports if report.player == name]
            board.reports = [report for report in board.reports if report.player != name]
            for report in board.ever_stored:
                if report.player == name:
                    self.erased_ids.add(report.id)
                    report.player, report.meta = alias, None
                    report.metrics = report.metrics if periods and board.rules["weights"] else None
        self.erased[alias] = self.players.pop(name)
        player.is_erased, player.name = True, None
        player.attr_changes = [(end - MICROSECOND, attr, player.attr(attr, end)) for end, attr in attrs]
        for other in self.players.values():
            other.friends.discard(name)
