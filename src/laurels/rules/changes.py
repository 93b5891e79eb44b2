"""Changing a board's rules: what is allowed, and what it means for the reports already stored."""

from datetime import date
from itertools import pairwise
from typing import Any

import msgspec

from laurels.api.boards import EDITION, Rules, Season
from laurels.api.errors import Error
from laurels.api.values import check_attribute_name, checked_text
from laurels.rules.fold import ranks_by_parts
from laurels.rules.leagues import check_league
from laurels.rules.periods import Calendar, calendar_for, check_window
from laurels.rules.records import LATEST
from laurels.rules.rewards import check_divisions, check_rewards, with_plain_rewards
from laurels.rules.schedules import check_schedule
from laurels.rules.scores import exact
from laurels.rules.times import checked_zone, date_of, parse_time

CALENDAR_RULES = frozenset({"timezone", "day_start", "week_start", "local_days", "schedule"})
_SCORING_RULES = frozenset(
    {"keep", "sum_over", "order", "tiebreak", "weights", "best_parts", "qualify", "edition"}
)
RECOUNTING_RULES = CALENDAR_RULES | _SCORING_RULES | {"decimals"}
"""Changing one of these means folding all of the board's reports again."""
_REWRITING_RULES = CALENDAR_RULES | _SCORING_RULES | {"ties", "teams"}


def grace_seconds(rules: Rules) -> int:
    if rules.grace is not None:
        return rules.grace
    if rules.league:
        return 0
    return 3 * 86400 if rules.sum_over == "day" or rules.local_days else 3600


def freeze_instant(rules: Rules) -> int:
    """LATEST if the board has no `freeze_at`."""
    if rules.freeze_at is None:
        return LATEST
    return calendar_for(rules).instant_of(*parse_time(rules.freeze_at, "freeze_at"))


def adds_up(rules: Rules) -> bool:
    return rules.keep == "sum" or rules.sum_over is not None


def changed_rules(old: Rules, new: Rules) -> set[str]:
    changed = {name for name in Rules.__struct_fields__ if getattr(old, name) != getattr(new, name)}
    return changed if ranks_by_parts(old) != ranks_by_parts(new) else changed - {"edition"}


def upgraded(rules: Rules, *, compacted: bool) -> Rules:
    """The rules in the latest edition, unless that would need reports that were compacted."""
    latest = msgspec.structs.replace(rules, edition=EDITION)
    return rules if compacted and changed_rules(rules, latest) else latest


def merged(old: Rules, changes: dict[str, Any]) -> Rules:
    """The rules with `changes` applied. Raises `Error` if the result is not valid."""
    if "seasons" in changes:
        by_name = {season.name: season for season in old.seasons}
        by_name |= {season.name: _with_text_bounds(season) for season in changes["seasons"]}
        changes = changes | {"seasons": [each for each in by_name.values() if each.start or each.end]}
    if isinstance(changes.get("freeze_at"), date):
        changes = changes | {"freeze_at": changes["freeze_at"].isoformat()}
    if changes.get("teams"):
        segments = changes.get("segments", old.segments)
        changes = changes | {
            "segments": segments + [each for each in changes["teams"] if each not in segments]
        }
    if changes.get("schedule") and "windows" not in changes and old == Rules():
        changes = changes | {"windows": ["season"]}
    if "tiers" in changes:
        changes = changes | {"tiers": with_plain_rewards(changes["tiers"])}
    rules = msgspec.structs.replace(old, **changes)
    _check(rules)
    check_rewards(old, rules)
    check_divisions(old, rules)
    return rules


def check_same_game(board: str, old: Rules, game: str) -> None:
    """The message does not name the board's game, since the caller may be confined to another."""
    if game != old.game:
        raise Error(
            "conflict",
            f"The name {board!r:.80} belongs to a board of a game other than {game!r}, and a board never "
            "changes its game. Choose another name.",
        )


def rewritten(old: Rules, new: Rules, now: int) -> list[str]:
    """The changes that could alter a past ranking."""
    names = sorted(changed_rules(old, new) & _REWRITING_RULES)
    if not CALENDAR_RULES.intersection(names):
        before, after = set(Calendar(old).seasons), set(Calendar(new).seasons)
        known = {season.name for season in before}
        moved = {each.name for each in before ^ after if each.name in known and each.starts <= now}
        names += [f"the season {name!r}" for name in sorted(moved)]
    return names


def alters_results(old: Rules, new: Rules, *, reweighed: bool) -> bool:
    """Whether any period may rank differently. `reweighed` scores are rounded afresh on each read."""
    changed = changed_rules(old, new)
    return bool(changed & _REWRITING_RULES or (reweighed and new.weights and "decimals" in changed))


def check_after_compaction(old: Rules, new: Rules, horizon: int) -> None:
    """Refuse a change that needs the compacted reports, which are those of days before `horizon`."""
    names = sorted(changed_rules(old, new) & (CALENDAR_RULES | _SCORING_RULES))
    names += ["teams"] if set(new.teams) - set(old.teams) else []
    before = {season.name: season for season in Calendar(old).seasons}
    for season in [] if names else Calendar(new).seasons:
        was = before.get(season.name)
        if season != was and min(season.first_day, (was or season).first_day) < horizon:
            same_start = was and (was.first_day, was.first_at) == (season.first_day, season.first_at)
            if not (was and same_start and min(was.last_day, season.last_day) >= horizon):
                names.append(f"the season {season.name!r}")
    if names:
        raise Error(
            "compacted",
            f"Changing {', '.join(names)} needs the reports from before {date_of(horizon)}, "
            "which were compacted. Make a new board with these rules.",
        )


def compaction_warning(old: Rules, new: Rules, horizon: int) -> str:
    """What it costs a compacted board to add or remove a window, or remove an old season, if anything."""
    kept = {season.name for season in new.seasons}
    removed = [f"the window {window}" for window in old.windows if window not in new.windows]
    removed += [
        f"the season {season.name!r}"
        for season in Calendar(old).seasons
        if season.name not in kept and season.first_day < horizon
    ]
    if removed:
        effect = f"removing {', '.join(removed)} loses its standings for good"
    elif added := [window for window in new.windows if window not in old.windows]:
        effect = f"the new window {', '.join(added)} would lack them"
    else:
        return ""
    return f"The reports from before {date_of(horizon)} were compacted, so {effect}."


def _with_text_bounds(season: Season) -> Season:
    bounds = (each.isoformat() if isinstance(each, date) else each for each in (season.start, season.end))
    return Season(season.name, *bounds)


def _check(rules: Rules) -> None:
    for field in ("title", "unit"):
        if (text := getattr(rules, field)) is not None:
            checked_text(text, field)
    if rules.best_parts and not rules.sum_over:
        raise Error("invalid", "`best_parts` needs `sum_over`. Set that to `part` or `day`.")
    checked_zone(rules.timezone)
    for window in rules.windows:
        check_window(window)
    for attribute in (*rules.segments, *rules.show):
        check_attribute_name(attribute)
    for field in ("windows", "teams", "segments", "show"):
        if len(set(names := getattr(rules, field))) < len(names):
            raise Error("invalid", f"`{field}` has a duplicate: {', '.join(names)}. List each once.")
    _check_numbers(rules)
    check_league(rules)
    _check_tiers(rules)
    _check_event(rules)
    _check_teams(rules)
    _check_seasons(rules)


def _check_numbers(rules: Rules) -> None:
    for field in ("min_score", "max_score", "review_beyond"):
        if (bound := getattr(rules, field)) is not None:
            exact(bound, field)
    if rules.min_score is not None and rules.max_score is not None and rules.min_score > rules.max_score:
        raise Error("invalid", f"`min_score` {rules.min_score} is above `max_score` {rules.max_score}.")
    if rules.weights == {}:
        raise Error("invalid", "`weights` is empty. Name at least one metric, or send null for none.")
    for name, weight in (rules.weights or {}).items():
        exact(weight, f"weights.{checked_text(name, 'weights')}")


def _check_tiers(rules: Rules) -> None:
    for tier in rules.tiers:
        checked_text(tier.name, "a tier's name")
        marks = [mark for mark in (tier.score, tier.top_rank, tier.top_percent) if mark is not None]
        if len(marks) != 1:
            raise Error("invalid", f"The tier {tier.name!r} needs one of score, top_rank and top_percent.")
        mark = exact(marks[0], f"tiers.{tier.name}")
        if tier.top_percent is not None and not 0 < mark <= 100:
            raise Error("invalid", f"The tier {tier.name!r} needs a top_percent above 0 and up to 100.")


def _check_event(rules: Rules) -> None:
    if rules.freeze_at is not None:
        parse_time(rules.freeze_at, "freeze_at")
    if rules.schedule:
        check_schedule(rules.schedule)
        if "season" not in rules.windows:
            raise Error("invalid", "`schedule` makes seasons, so `windows` needs `season`. Add it.")
        if rules.seasons:
            raise Error("invalid", "A board has either `seasons` or a `schedule`. Remove one of them.")


def _check_teams(rules: Rules) -> None:
    if rules.teams and not adds_up(rules):
        raise Error("invalid", "`teams` needs a board that adds scores up. Set `keep: sum` or `sum_over`.")
    for attribute in rules.teams:
        if "+" in attribute:
            raise Error(
                "invalid", f"`teams` has {attribute!r:.60}. A team is one attribute, so drop the `+`."
            )
        if attribute not in rules.segments:
            raise Error("invalid", f"{attribute!r:.60} is in `teams`, so it must stay in `segments` too.")


def _check_seasons(rules: Rules) -> None:
    calendar = Calendar(msgspec.structs.replace(rules, local_days=False))
    for season in calendar.seasons:
        if checked_text(season.name, "a season's name") in ("current", "previous"):
            raise Error("invalid", f"The season name {season.name!r} is reserved. Choose another.")
        if season.ends <= season.starts:
            raise Error("invalid", f"The season {season.name!r} must end after it starts.")
    for earlier, later in pairwise(calendar.seasons):
        if later.starts < earlier.ends:
            raise Error("invalid", f"The seasons {earlier.name!r} and {later.name!r} overlap. Move one.")
