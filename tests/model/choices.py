"""Random rules and reports, drawn from few values so that ties, repeats and boundaries are common."""

from datetime import UTC, timedelta, timezone
from decimal import Decimal

from tests.model.periods import WEEKDAYS

# Ids whose order by bytes differs from their order by length, case, number and UTF-16.
PLAYERS = ["a", "ab", "B", "b", "10", "9", "é", "a/b", "\uff5e", "😀", "x" * 40 + "1", "x" * 40 + "0"]
PLAYERS += [f"p{number}" for number in range(28)]
ATTRS = {"country": ["FR", "DE", "JP"], "guild": ["owls", "Owls", "elk", "ox", "yak"]}
# They include both ends of the map, a half-hour clock change, and clock changes at midnight.
ZONES = ["UTC", "America/New_York", "Europe/Paris", "Asia/Kathmandu", "Australia/Lord_Howe"]
ZONES += ["Pacific/Kiritimati", "Pacific/Pago_Pago", "America/Havana"]
# Each is a few days before a clock change, a leap day, a 53rd week's end, or 1970.
STARTS = ["2026-03-06", "2026-03-27", "2026-10-30", "2026-04-02", "2028-02-26", "2026-12-29", "1969-12-29"]
WINDOWS = ["all", "daily", "weekly", "monthly", "yearly", "season", "last1d", "last3d", "last7d", "streak2d"]
TIERS = [
    {"name": "podium", "top_rank": 2},
    {"name": "gold", "top_percent": 30},
    {"name": "silver", "score": 3},
    {"name": "bronze", "top_percent": Decimal("62.5")},
]


def some(random, items, least=0, most=None):
    return random.sample(items, random.randint(least, min(most or len(items), len(items))))


def rules(random, retaining=False):
    retention = {
        "retain_days": random.choice([1, 1, 1, 2, 5, None]),
        "history": random.choice([1, 2, 3, 1000]),
    }
    sum_over = random.choice([None, None, "day", "part"])
    return (retention if retaining else {}) | {
        "keep": random.choice(["best", "sum", "latest"]),
        "sum_over": sum_over,
        "best_parts": sum_over and random.choice([None, None, None, 1, 2]),
        "qualify": random.choice([None] * 6 + [2, 3]),
        "format": random.choice(["number"] * 4 + ["duration", "percent"]),
        "unit": random.choice([None] * 5 + ["km"]),
        "order": random.choice(["asc", "desc"]),
        "decimals": random.choice([0, 0, 1, 2]),
        "tiebreak": random.choice(
            [None] * 4 + ["asc", "desc", ["desc", "asc"], ["asc", "desc", "desc", "asc"]]
        ),
        "ties": random.choice(["first", "first", "shared", "shared", "dense"]),
        "windows": some(random, WINDOWS, 1, 4),
        "timezone": random.choice(ZONES),
        "day_start": random.choice(["00:00", "00:00", "01:30", "02:30", "04:00", "23:00"]),
        "week_start": random.choice(WEEKDAYS),
        "local_days": random.random() < 0.25,
        "grace": random.choice([None, None, 0, 600, 86400]),
        "segments": some(random, [*ATTRS, "guild+country"], 0, 2),
        "tiers": some(random, TIERS),
        "weights": random.choice([None] * 6 + [{"likes": 1, "replies": 3}, {"likes": -2, "replies": 1}]),
        "min_score": random.choice([None, None, None, -1]),
        "max_score": random.choice([None, None, None, 4]),
        "review_beyond": random.choice([None, None, None, 0, 3]),
        "max_per_hour": random.choice([None, None, None, 2]),
    }


def seasons(random, now):
    """Three in a row around `now`, with or without gaps."""
    day = now.date() - timedelta(days=random.randint(-1, 6))
    found = []
    for name in ("spring", "summer", "autumn"):
        end = day + timedelta(days=random.randint(1, 5))
        found.append({"name": name, "start": f"{day}T06:00:00Z", "end": f"{end}T06:00:00Z"})
        day = end + timedelta(days=random.choice([0, 0, 1]))
    return found


def moment(random, now):
    """Mostly of the last few days, on the hour or the half hour, in each way that a time can be sent."""
    back = random.choice([0, 0, 1, 2, 5, 12, 24, 24, 48, 72, 24 * 8, 24 * 35, -1]) + random.randint(0, 2)
    at = now.replace(minute=random.choice([0, 30]), second=0, microsecond=0) - timedelta(hours=back)
    spellings = [at.astimezone(UTC), at.astimezone(timezone(timedelta(hours=9))), at.replace(tzinfo=None)]
    return random.choice([*spellings, at.date()]).isoformat()


def attrs(random, removals=True):
    return {name: random.choice(ATTRS[name] + [None] * removals) for name in some(random, list(ATTRS), 1)}


def tiebreak(random, rules):
    numbers = [random.choice([-1, 0, 0, 0, 0, 1, Decimal("0.75"), Decimal("-0.5")]) for _ in range(4)]
    return numbers[: len(rules["tiebreak"])] if isinstance(rules["tiebreak"], list) else numbers[0]


def report(random, rules, now, player, report_id, imported=False):
    sent = {"player": player, "id": report_id}
    if random.random() < 0.06:
        sent["outcome"] = random.choice(["DNF", "DNF", "DNS", "DQ", "CUT"])
    elif rules["weights"]:
        sent["metrics"] = {name: random.randint(0, 2) for name in some(random, list(rules["weights"]), 1)}
    else:
        sent["score"] = random.choice([-2, -1, 0, 0, 1, 2, 2, 3, 3, 4, 5])
        if not imported and random.random() < (0.3 if rules["decimals"] else 0.02):
            sent["score"] += Decimal(random.choice(["0.5", "0.25", "0.35", "0.125"]))
    if rules["tiebreak"] and "outcome" not in sent:
        sent["tiebreak"] = tiebreak(random, rules)
    if rules["sum_over"] == "part":
        sent["part"] = random.choice("ABC")
    if random.random() < (0.85 if imported else 0.5):
        sent["at"] = moment(random, now)
    if random.random() < 0.5:
        sent["meta"] = {"of": report_id}
    if random.random() < 0.1:
        sent["name"] = f"Name {report_id}"
    if random.random() < 0.25:
        sent["attrs"] = attrs(random, removals=not imported)
    if not imported and random.random() < 0.1:
        sent["backfill"] = True
    return sent


def player_change(random):
    return random.choice(
        [
            {"attrs": attrs(random)},
            {"attrs": attrs(random), "name": random.choice([None, "Ada", "Bo"])},
            {"timezone": random.choice([None, *ZONES])},
            {"banned": random.random() < 0.4},
            {"visibility": random.choice(["public", "anonymous", "anonymous", "private"])},
        ]
    )
