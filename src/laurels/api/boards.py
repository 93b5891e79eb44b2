"""A board's rules, and the operations on whole boards."""

import math
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.games import DEFAULT_GAME, GameName
from laurels.api.operations import InGame, MustExist, Request, changes_to, operation
from laurels.api.values import Limit, Moment, Reason, Score, matching

Direction = Literal["asc", "desc"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
Positive = Annotated[int, Meta(ge=1, le=2**31)]
TimeOfDay = Annotated[str, matching(r"^([01][0-9]|2[0-3]):[0-5][0-9]\Z", "a time such as 04:00")]

EDITION = 2


class Season(Struct, forbid_unknown_fields=True):
    """A named period. `end` is exclusive. Sending a name with both bounds null removes that season."""

    name: str
    start: Moment
    end: Moment


class Tier(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A label for players who reach a score, a rank or a top percentage. Give one of the three."""

    name: str
    score: Score | None = None
    top_rank: Positive | None = None
    top_percent: Score | None = None
    division: Annotated[str | None, Meta(description="In a league, the only division that has it.")] = None
    reward: Annotated[
        Any,
        Meta(
            description="Any JSON. Each player in the tier is awarded it when a period settles.",
            extra_json_schema={"contentMediaType": "application/json"},
        ),
    ] = None

    def __post_init__(self) -> None:
        """JSON would write NaN and infinity as null, so a client must refuse them before it sends them."""
        level = [self.reward]
        for _ in range(limits.META_DEPTH + 1 if self.reward is not None else 0):
            if any(isinstance(each, float) and not math.isfinite(each) for each in level):
                raise Error("invalid", f"The reward of the tier {self.name!r:.80} has NaN or infinity in it.")
            holders = {id(each): each for each in level if isinstance(each, dict | list | tuple)}.values()
            level = [item for each in holders for item in (each.values() if isinstance(each, dict) else each)]


class Schedule(Struct, forbid_unknown_fields=True):
    """Seasons that recur. Each starts when `cron` matches in the board's zone, and lasts `hours`."""

    cron: Annotated[str, Meta(description="When each starts, such as `0 18 * * fri`.")]
    hours: Annotated[Score, Meta(description="How long each lasts.")]


class League(Struct, forbid_unknown_fields=True):
    """Small groups in divisions. When a period ends, each group's best go up and its worst go down."""

    size: Annotated[int, Meta(ge=2, le=limits.GROUP_SIZE, description="Seats in a group.")]
    divisions: Annotated[
        list[str], Meta(min_length=1, max_length=limits.DIVISIONS, description="Their names, lowest first.")
    ]
    promote: Annotated[int, Meta(ge=0, le=2**31, description="How many of a full group go up.")] = 0
    demote: Annotated[int, Meta(ge=0, le=2**31, description="How many of a full group go down.")] = 0


class Rules(Struct, forbid_unknown_fields=True):
    """How a board turns reports into standings."""

    title: Annotated[str | None, Meta(description="Shown to people. Default: the name.")] = None
    keep: Annotated[
        Literal["best", "sum", "latest"], Meta(description="Which of a player's reports in a period count.")
    ] = "best"
    sum_over: Annotated[
        Literal["day", "part"] | None, Meta(description="Apply `keep` within each day or part, then sum.")
    ] = None
    order: Annotated[Direction, Meta(description="`asc` when a lower score is better.")] = "desc"
    decimals: Annotated[
        int, Meta(ge=0, le=limits.DECIMALS, description="Digits kept after the point. Can only be raised.")
    ] = 0
    format: Annotated[
        Literal["number", "duration", "percent"],
        Meta(description="How scores are written. A duration is stored as seconds."),
    ] = "number"
    unit: Annotated[str | None, Meta(description="Shown after the score, such as `steps`.")] = None
    tiebreak: Annotated[
        Direction | Annotated[list[Direction], Meta(min_length=1, max_length=limits.TIEBREAKS)] | None,
        Meta(description="The order of a second number that breaks ties, or a list of up to four."),
    ] = None
    ties: Annotated[
        Literal["first", "shared", "dense"],
        Meta(description="Equal scores: the earlier wins, or they share a rank, as 1, 1, 3 or as 1, 1, 2."),
    ] = "first"
    best_parts: Annotated[
        Positive | None, Meta(description="With `sum_over`, only this many of the best add up.")
    ] = None
    qualify: Annotated[
        Positive | None, Meta(description="The fewest scores (with `sum_over`, parts or days) for a rank.")
    ] = None
    windows: Annotated[
        list[str],
        Meta(
            min_length=1,
            max_length=limits.WINDOWS,
            description="all, daily, weekly, monthly, yearly, season, lastNd, streakNd. "
            "The first is the default for reads.",
        ),
    ] = msgspec.field(default_factory=lambda: ["all"])
    seasons: Annotated[list[Season], Meta(description="Named periods, merged by name.")] = []
    timezone: Annotated[str, Meta(description="The IANA zone in which periods begin.")] = "UTC"
    day_start: Annotated[TimeOfDay, Meta(description="When a day begins, as HH:MM.")] = "00:00"
    week_start: Annotated[Weekday, Meta(description="The first day of a week.")] = "monday"
    local_days: Annotated[bool, Meta(description="Each player's own time zone decides their day.")] = False
    grace: Annotated[
        Annotated[int, Meta(ge=0, le=2**31)] | None,
        Meta(
            description="Seconds after its end that a period still takes reports. "
            "Default: an hour, or three days with `sum_over: day` or `local_days`. With `league`, 0."
        ),
    ] = None
    segments: Annotated[
        list[str],
        Meta(
            max_length=limits.SEGMENTS,
            description="Player attributes to rank within. `gender+age` joins two.",
        ),
    ] = []
    show: Annotated[
        list[str],
        Meta(
            max_length=limits.SHOWN_ATTRIBUTES,
            description="Player attributes that entries carry in `attrs`, such as an avatar.",
        ),
    ] = []
    tiers: Annotated[list[Tier], Meta(max_length=100, description="Labels for standings, best first.")] = []
    settle_after: Annotated[
        int, Meta(ge=0, le=2**31, description="Seconds after a period finishes that its awards are given.")
    ] = 3600
    league: Annotated[
        League | None, Meta(description="Groups with promotion and demotion, in the first window.")
    ] = None
    weights: Annotated[
        dict[str, Score] | None, Meta(description="The score is the weighted sum of a report's metrics.")
    ] = None
    min_score: Annotated[Score | None, Meta(description="A report below this is refused.")] = None
    max_score: Annotated[Score | None, Meta(description="A report above this is refused.")] = None
    review_beyond: Annotated[
        Score | None, Meta(description="A report better than this is held until approved.")
    ] = None
    max_per_hour: Annotated[Positive | None, Meta(description="Reports a player may send in an hour.")] = None
    entry: Annotated[Literal["anyone", "members"], Meta(description="Whose reports the board takes.")] = (
        "anyone"
    )
    max_members: Annotated[Positive | None, Meta(description="How many players may join.")] = None
    max_attempts: Annotated[
        Positive | None, Meta(description="Reports a player may send in a period of the first window.")
    ] = None
    schedule: Annotated[Schedule | None, Meta(description="Seasons that recur, each named by its start.")] = (
        None
    )
    freeze_at: Annotated[
        Moment,
        Meta(description="Callers without a key, and digests, see only earlier reports. It may be `now`."),
    ] = None
    teams: Annotated[
        list[str],
        Meta(
            max_length=limits.SEGMENTS,
            description="Segments whose totals credit each report to the player's team at that time.",
        ),
    ] = []
    retain_days: Annotated[
        Annotated[int, Meta(ge=1, le=36_500)] | None,
        Meta(description="Days to keep reports. Older ones are compacted, or refused. Default: for ever."),
    ] = None
    history: Annotated[
        int, Meta(ge=1, le=2**31, description="How many top players a compacted period keeps.")
    ] = 1000
    public: Annotated[bool, Meta(description="Readable without a key.")] = False
    # The default is for stored rules that lack the field.
    edition: Annotated[
        Annotated[int, Meta(ge=1, le=EDITION)],
        Meta(description="Which built-in rules apply. A new board has the latest; `rewrite` upgrades one."),
    ] = 1
    game: Annotated[GameName, Meta(description="Whose players it ranks. Fixed when the board is made.")] = (
        DEFAULT_GAME
    )


class BoardRules(Rules, kw_only=True):
    """A board's name with the rules in force."""

    board: str


class Boards(Struct, omit_defaults=True):
    """`next` is given if `limit` left some out. Send it as `after` to get the next page."""

    boards: list[BoardRules]
    next: str | None = None


if TYPE_CHECKING:

    class RuleChanges(Struct): ...

else:
    RuleChanges = changes_to(Rules)


@operation("PUT", "/v1/boards/{board}", "admin")
class SetBoard(RuleChanges, Request[BoardRules], kw_only=True):
    """Make a board or change its rules. Rules that are not sent stay as they are."""

    board: str
    rewrite: Annotated[bool, Meta(description="Allow a change that could alter a past ranking.")] = False
    must_exist: MustExist | UnsetType = UNSET
    reason: Reason = None


@operation("GET", "/v1/boards/{board}", "read")
class GetBoard(Request[BoardRules]):
    """Read a board's rules."""

    board: str


@operation("DELETE", "/v1/boards/{board}", "admin")
class DeleteBoard(Request[None]):
    """Delete a board and its reports."""

    board: str
    reason: Reason = None


@operation("GET", "/v1/boards", "read")
class ListBoards(InGame[Boards]):
    """List the boards by name: those of every game, unless one is chosen. Without `limit`, all of them."""

    limit: Limit | None = None
    after: Annotated[str | None, Meta(description="Only the boards whose names sort after this.")] = None


class Rebuilt(Struct):
    boards: int
    reports: int


@operation("POST", "/v1/rebuild", "admin")
class Rebuild(Request[Rebuilt]):
    """Rebuild the index from the ledger. Requests are served meanwhile."""

    reason: Reason = None
