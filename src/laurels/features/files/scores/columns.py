"""Choosing which of a score file's columns plays which role."""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from typing import TypeVar

import polars as pl

from laurels.api import limits
from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.questions import Column
from laurels.api.transfer import Import
from laurels.api.values import check_attribute_name
from laurels.features.files.cells import results
from laurels.features.files.cells.texts import cleaned, joined
from laurels.features.files.exports import REPORT_FIELDS, STANDING_FIELDS
from laurels.features.files.formats.tables import HEAD_ROWS, Layout, Table, plain, text_of
from laurels.features.files.questions import answer, asking, shown
from laurels.features.files.scores import advice
from laurels.features.files.scores.headers import Vocabulary
from laurels.rules.tiebreaks import directions

Value = TypeVar("Value")

_IDS = ["player playerid", "userid uid memberid athleteid accountid participantid"]
_BIBS = "bib bibno bibnumber racenumber startnumber"
_FIRST_NAMES = "firstname givenname forename"
_LAST_NAMES = "lastname familyname surname"
_TIMES = "time finishtime chiptime nettime guntime officialtime totaltime racetime finaltime duration"
_MAYBE_DATES = "time day when ts"
# For each role, groups of names. The first group with a match decides, and two matches in it are ambiguous.
USUAL_NAMES = {
    "player": [
        *_IDS,
        _BIBS,
        "user username playername member nickname nick gamertag handle athlete participant contestant scorer",
        _LAST_NAMES,
        "name fullname displayname id",
        "runner swimmer rider driver golfer competitor",
        "teamid",
        "team teamname",
    ],
    "score": [
        "score",
        "points pts highscore totalscore totalpoints",
        "total value result steps goals xp strokes",
        _TIMES,
    ],
    "at": ["at", "timestamp datetime date playedat createdat submittedat achievedat", _MAYBE_DATES],
    "id": ["id reportid"],
    "name": ["name", "displayname playername fullname username nickname"],
    "rank": [
        "rank place pos position rk overallrank overallplace overallposition",
        "platz rang plaats plats miejsce pořadí posición posicion puesto posição posicao posizione "
        "место 排名 名次 順位 순위",
    ],
    "outcome": ["outcome", "status"],
    "part": ["part"],
    "tiebreak": ["tiebreak tiebreak1 tb1"],
    **{f"tiebreak.{n}": [f"tiebreak{n + 1} tb{n + 1}"] for n in range(1, limits.TIEBREAKS)},
    "meta": ["meta"],
    "metrics": ["metrics"],
    "only_window": ["onlywindow"],
}
_LABELS = {"at": "time", "id": "report id"}
_OPTIONS = {"tiebreak": "tiebreak_col", "attrs": "attr"}
_NUMBERED = re.compile(r"#[1-9]\d{0,3}")
_SHOWN_ROWS, _SHOWN_CHARACTERS = 5, 80
_WHEN_MISSING = {
    "player": [
        answer("A column has the players", player=...),
        answer("All rows are one player's", as_player=...),
    ],
    "score": [
        answer("A column has the scores", score=...),
        answer("Each round has a column", parts=...),
        answer("Several columns add up to the score", weights=...),
        answer("Each row scores 1", count=True),
    ],
    "part": [answer("A column names the round", part=...), answer("Each round has a column", parts=...)],
    "tiebreak": [answer("A column has the tiebreaks", tiebreak_col=...)],
}
# Of each group, an import takes one option at most.
_EXCLUSIVE = [
    {
        "weights": "The board's weights make the scores",
        "score": "One column has the scores",
        "count": "Each row scores 1",
        "parts": "Each round has a column",
    },
    {"part": "A column names the round", "parts": "Each round has a column"},
    {"player": "A column has the players", "as_player": "All rows are one player's"},
    {
        "replace": "The file replaces the whole board",
        "replace_import": "The file corrects an earlier import",
        "add": "The file holds further results",
    },
]


@dataclass
class Columns:
    """`roles` maps a report's field to a column's index.

    The second column of a field is such as `name.1`. Other roles are `attrs.X`, `meta.X`, `metrics.X` and
    `parts.X`. It is filled in step by step, so that an import which stops can show how far it got.
    """

    roles: dict[str, int] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    export: str | None = None  # `standings` or `reports`, if Laurels wrote the file
    time_is_a_guess: bool = False
    _shown: list[Column] = field(default_factory=list)

    def start(self, table: Table) -> None:
        self.names, head = table.names, table.head().head(HEAD_ROWS)
        rows = zip(*(_cells_to_show(head[str(at)]) for at in range(len(self.names))), strict=True)
        filled = list(islice(filter(any, rows), _SHOWN_ROWS))
        self._shown = [
            Column(label, " ".join(name.split()), None, [row[at] for row in filled])
            for at, (label, name) in enumerate(zip(table.labels, self.names, strict=True))
        ]

    def listed(self) -> list[Column]:
        """Without the empty columns that spreadsheets pad a table with."""
        options = {at: _option(role) for role, at in reversed(self.roles.items())}
        return [
            Column(each.name, each.heading, options.get(at), each.cells)
            for at, each in enumerate(self._shown)
            if each.heading or any(each.cells) or at in options
        ]

    def under(self, prefix: str) -> list[str]:
        return [role for role in self.roles if role.startswith(f"{prefix}.")]

    def each(self, role: str) -> list[str]:
        return [role, *self.under(role)] if role in self.roles else []

    def headings(self, role: str) -> list[str]:
        return [self.names[self.roles[each]] for each in self.each(role)]

    def unused(self) -> list[int]:
        return [at for at, name in enumerate(self.names) if name.strip() and at not in self.roles.values()]

    @property
    def players_are_ids(self) -> bool:
        return any(plain(name) in " ".join(_IDS).split() for name in self.headings("player"))

    @property
    def scores_are_times(self) -> bool:
        return any(plain(name) in _TIMES.split() for name in self.headings("score"))


def _cells_to_show(cells: pl.Series) -> list[str]:
    try:
        texts = text_of(cells)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, TypeError, ValueError, OverflowError):
        return [""] * len(cells)  # A column that is not text, such as a photo, matters only if it is used.
    return texts.fill_null("").str.strip_chars().str.head(_SHOWN_CHARACTERS).to_list()


def _asked(request: Import, labels: Container[str] = ()) -> dict[str, str | None]:
    """The column that each flag names. An empty one means none."""
    asked = {role: getattr(request, role) for role in ("score", "at", "id", "part", "rank", "outcome")}
    several = {"player": request.player, "name": request.name, "tiebreak": request.tiebreak_col}
    for role, names in several.items():
        each: list[str | None] = [*names] if isinstance(names, list) else [names]
        asked |= _numbered(role, each)
    listed = request.parts if isinstance(request.parts, list) else [request.parts or ""]
    parts = (name.strip() for text in listed for name in ([text] if text in labels else text.split(",")))
    return asked | {f"parts.{name}": name for name in parts if name}


def _numbered(role: str, values: list[Value]) -> dict[str, Value]:
    return {f"{role}.{number}" if number else role: value for number, value in enumerate(values)}


def _option(role: str) -> str:
    return _OPTIONS.get(stem := role.partition(".")[0], stem)


def _vocabulary(request: Import, rules: Rules) -> Vocabulary:
    usual = {role: [set(group.split()) for group in groups] for role, groups in USUAL_NAMES.items()}
    flagged = [*_asked(request).values(), *request.attr, *request.meta, *(rules.weights or ())]
    given = {plain(name) for name in flagged if name and not _NUMBERED.fullmatch(name)}
    needed = [{name} for name in given]
    players = [] if request.player or request.as_player else usual["player"]
    if players:
        needed.append(set().union(*players))
    if not (request.score or request.count or request.parts or rules.weights):
        needed.append(set().union(*usual["score"]))
    return Vocabulary(given.union(*chain(*usual.values())), players, needed)


def score_layout(request: Import, rules: Rules) -> Layout:
    vocabulary = _vocabulary(request, rules)
    return Layout(vocabulary.is_name, vocabulary.find_header)


def check_options(request: Import, rules: Rules) -> None:
    for labels in _EXCLUSIVE:
        given = [name for name in labels if getattr(rules if name == "weights" else request, name)]
        if len(given) > 1:
            first, second = given[:2]
            answers = [answer(labels[first], **{second: None}), answer(labels[second], **{first: None})]
            is_fixed = first == "weights" and "weights" not in request.rules
            raise asking("invalid", "Two options cannot go together.", *answers[: 1 if is_fixed else 2])
    if request.only_window and request.only_window not in rules.windows:
        raise asking(
            "unknown_window",
            f"The board has no window {shown(request.only_window)}. Add it to the board's windows.",
            *(answer(f"The rows count only in {shown(each)}", only_window=each) for each in rules.windows),
        )


def choose_columns(
    columns: Columns,
    table: Table,
    request: Import,
    rules: Rules,
    on_board: Callable[[list[str]], bool] | None,
) -> None:
    """Fills in `columns`. `on_board` says whether the board has any of some players. A new board has None."""
    names, roles = table.names, columns.roles
    if not names:
        raise Error("invalid_file", "The file has no rows. Check that it was saved or sent in full.")
    columns.start(table)
    vocabulary = _vocabulary(request, rules)
    if table.header_line and vocabulary.has_values(names) and not any(map(vocabulary.is_name, names)):
        raise asking(
            "invalid_file",
            f"Line {table.header_line} looks like data: it has {_some(names)}. "
            "The file needs a header row with names for its columns, such as player and score.",
            *table.other_sheets,
        )
    for kind, fields in (("standings", STANDING_FIELDS[:4]), ("reports", REPORT_FIELDS[:6])):
        if tuple(names[: len(fields)]) == fields:
            columns.export = kind
    export, find = columns.export, partial(_find, table)
    # From here on an ignored column has no name, so only an option can give it a role.
    ignored = {find(name, "ignore") for name in request.ignore if name}
    names = ["" if at in ignored else name for at, name in enumerate(names)]
    unignored = replace(table, names=names)

    asked = _asked(request, table.labels)
    roles |= {role: find(name, role) for role, name in asked.items() if name}
    attrs = {name: name for name in request.attr}
    attrs |= {name.removeprefix("attrs."): name for name in names if name.startswith("attrs.")}
    for attr, name in attrs.items():
        check_attribute_name(attr)
        roles[f"attrs.{attr}"] = find(name, "attrs")
    if request.meta and request.meta != ["meta"]:
        roles |= {f"meta.{name}": find(name, "meta") for name in request.meta}
        asked["meta"] = ""
    if rules.weights and "metrics" not in map(plain, names):
        roles |= {f"metrics.{name}": find(name, "metrics") for name in rules.weights}
    if export == "reports":
        roles |= {role: names.index(role) for role in ("received", "status") if role in names}
    if not (request.player or request.as_player):
        named = roles.copy()
        players = _numbered("player", _players(unignored, set(named.values()), on_board))
        roles.clear()
        roles |= players | named

    wanted = {
        "player": False,
        "score": not (request.count or request.parts or rules.weights),
        "metrics": bool(rules.weights or export),
        "part": not request.parts and (rules.sum_over == "part" or bool(export)),
        "outcome": not (request.count or rules.weights) or bool(export),
        "only_window": export == "reports",
    }
    # Beside "player name", a column "name" is somebody else's.
    wanted["name"] = "player" not in roles or plain(table.names[roles["player"]]) != "playername"
    for role in USUAL_NAMES:
        if role.startswith("tiebreak"):
            checked_by_ranks = not on_board and "rank" in roles
            room = len(directions(rules)) or (limits.TIEBREAKS if export or checked_by_ranks else 0)
            wanted[role] = request.tiebreak_col is None and int(role.partition(".")[2] or 0) < room
        if asked.get(role) is None and wanted.get(role, True):
            # The ranks may also be named as the tiebreak.
            taken = {at for other, at in roles.items() if role != "rank" or not other.startswith("tiebreak")}
            position = _usual(unignored, role, taken)
            if position is not None and (role != "rank" or _holds_ranks(table, position)):
                roles[role] = position
    if "id" in roles and not request.id and not export and _numbers_players(table, roles):
        del roles["id"]
    if asked.get("name") is None and "player" in roles:
        roles |= _numbered("name", _names(names, roles))
    for attr in (attr for segment in rules.segments for attr in segment.split("+") if attr not in attrs):
        if matches := _matches(names, plain(attr), set()):
            roles[f"attrs.{attr}"] = find(attr, "attrs") if matches[1:] else matches[0]

    needed = {
        "player": not request.as_player,
        "score": wanted["score"],
        "part": rules.sum_over == "part" and not request.parts,
        "tiebreak": rules.tiebreak,
    }
    for role in (role for role, is_needed in needed.items() if is_needed and role not in roles):
        fitting = advice.columns_in_rank_order(table, roles.get("rank")) if role == "score" else []
        if_data = " If that is data, add a header row above it." * bool(
            table.header_line and "rank" not in roles
        )
        raise asking(
            "invalid_file",
            f"No column has a usual name for the {role}.",
            *fitting,
            *_WHEN_MISSING[role],
            *table.other_sheets,
            hint=_listing(table.names) + if_data,
        )
    if not request.at:
        columns.time_is_a_guess = any(plain(name) in _MAYBE_DATES.split() for name in columns.headings("at"))


def describe(columns: Columns) -> list[str]:
    sources: dict[str, list[str]] = {}
    for role, at in columns.roles.items():
        key = role if role.startswith(("attrs.", "meta.", "metrics.")) else role.partition(".")[0]
        sources.setdefault(_LABELS.get(key, key), []).append(shown(columns.names[at].strip()))
    used = ", ".join(f"{key} from {' + '.join(names)}" for key, names in sources.items())
    unused = [columns.names[at] for at in columns.unused()]
    return [f"Columns: {used}.", *([f"Columns not used: {_some(unused)}."] if unused else [])]


def _players(table: Table, taken: set[int], on_board: Callable[[list[str]], bool] | None) -> list[int]:
    """The likeliest columns of players. A board goes on with those that its earlier files used."""
    head, candidates = table.head(), list(_player_candidates(table, taken))
    if not candidates:
        return []
    group, best = candidates[0]
    for _, positions in candidates if on_board and candidates[1:] and group not in _IDS else ():
        ids = joined([cleaned(head[str(at)], table, False) for at in positions]).drop_nulls().head(1000)
        if on_board and on_board(ids.to_list()):
            return positions
    if best[1:] and group != _LAST_NAMES:
        raise _ambiguity(table, "player", best)
    return best


def _player_candidates(table: Table, taken: set[int]) -> Iterator[tuple[str, list[int]]]:
    for group in USUAL_NAMES["player"]:
        positions = _matches(table.names, group, taken)
        if group == _LAST_NAMES:
            positions = _split_name(table.names, taken)
        elif group in (_BIBS, "teamid"):  # Where some entrants have no number, their names serve better.
            head = table.head()
            scored = pl.sum_horizontal(pl.exclude("line", "fault").is_not_null()) > 1
            positions = [at for at in positions if not head.filter(scored)[str(at)].has_nulls()]
        if positions:
            yield group, positions


def _split_name(names: list[str], taken: set[int]) -> list[int]:
    first = _matches(names, _FIRST_NAMES, taken) or _matches(names, "name first", taken)
    last = _matches(names, f"{_LAST_NAMES} last", taken)
    return [first[0], last[0]] if first and last else []


def _names(names: list[str], roles: dict[str, int]) -> list[int]:
    """The columns of names, if they are other than the usual one."""
    taken = {at for role, at in roles.items() if role != "name"}
    if split := _split_name(names, taken):
        return split
    beside = {"teamid": "team teamname", **dict.fromkeys(_BIBS.split(), " ".join(USUAL_NAMES["player"][3:7]))}
    return (
        [] if "name" in roles else _matches(names, beside.get(plain(names[roles["player"]]), ""), taken)[:1]
    )


def _numbers_players(table: Table, roles: dict[str, int]) -> bool:
    """Whether the column `id` cannot hold report ids, because a player has the same one in several parts."""
    if "part" not in roles or "player" not in roles:
        return False
    cells = table.head().select(**{role: str(roles[role]) for role in ("player", "id", "part")}).drop_nulls()
    return bool(cells.unique().drop("part").is_duplicated().any())


def _holds_ranks(table: Table, position: int) -> bool:
    """`position` may also mean a place on the pitch, and `rank` a title."""
    cells = cleaned(table.head()[str(position)].head(1000), table, False).drop_nulls()
    return 2 * (results.ranks(cells).count() + results.outcomes(cells).count()) > len(cells)


def _find(table: Table, wanted: str, role: str) -> int:
    names, label = table.names, " ".join(wanted.split())
    if label in table.labels:
        return table.labels.index(label)
    if _NUMBERED.fullmatch(label):
        matches = [int(label[1:]) - 1] if int(label[1:]) <= len(names) else []
    else:
        matches = _matches(names, plain(wanted), set())
    if len(matches) == 1:
        return matches[0]
    if matches and role in ("metrics", "attrs", "ignore"):
        raise Error("invalid_file", f"{len(matches)} columns are called {shown(wanted)}. Rename all but one.")
    if matches:
        raise _ambiguity(table, role, matches)
    if role == "metrics":
        said = (
            f"The file has no column {shown(wanted)}, which the board's weights need, nor a `metrics` column."
        )
        raise asking("invalid_file", said, hint=_listing(names))
    other = answer("Another column is meant", **{_option(role): ...})
    raise asking("invalid_file", f"The file has no column {shown(wanted)}.", other, hint=_listing(names))


def _matches(names: list[str], group: str, taken: set[int]) -> list[int]:
    return [at for at, name in enumerate(names) if at not in taken and plain(name) in group.split()]


def _usual(table: Table, role: str, taken: set[int]) -> int | None:
    for group in USUAL_NAMES[role]:
        matches = _matches(table.names, group, taken)
        if len(matches) == 1 or (matches and role in ("rank", "outcome")):
            return matches[0]
        if matches and role != "name":
            raise _ambiguity(table, role, matches)
    return None


def _ambiguity(table: Table, role: str, matches: list[int]) -> Error:
    what, answers = _LABELS.get(role, role.partition(".")[0]), []
    if (option := _option(role)) in Import.__struct_fields__ and option != "only_window":
        for label in (table.labels[at] for at in matches):
            answers.append(answer(f"The {what} is in {shown(label)}", **{option: label}))
    names = [table.names[at] for at in matches]
    remedy = "" if answers else " Rename all but one."
    return asking("invalid_file", f"The {what} could be in any of {_some(names)}.{remedy}", *answers)


def _some(names: list[str]) -> str:
    return ", ".join(shown(name.strip()) for name in names[:40]) + (", …" if len(names) > 40 else "")


def _listing(names: list[str]) -> str:
    return f"The file's header has {_some(names)}."
