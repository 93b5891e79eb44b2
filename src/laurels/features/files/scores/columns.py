"""Choosing which of a score file's columns plays which role."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.transfer import Import
from laurels.api.values import check_attribute_name
from laurels.features.files.bad_rows import shown
from laurels.features.files.exports import REPORT_FIELDS, STANDING_FIELDS
from laurels.features.files.formats.tables import Layout, Table, plain
from laurels.features.files.scores.headers import Vocabulary

# For each role, groups of names. The first group with a match decides, and two matches in it are ambiguous.
USUAL_NAMES = {
    "player": [
        "player playerid",
        "userid uid memberid athleteid accountid participantid",
        "user username playername member nickname nick gamertag handle athlete participant contestant scorer",
        "name fullname displayname team teamname id",
    ],
    "score": ["score", "points pts highscore totalscore totalpoints", "total value result steps goals xp"],
    "at": ["at", "timestamp datetime date playedat createdat submittedat achievedat", "time day when ts"],
    "id": ["id reportid"],
    "name": ["name", "displayname playername fullname username nickname"],
    "part": ["part"],
    "tiebreak": ["tiebreak"],
    "meta": ["meta"],
    "metrics": ["metrics"],
}
_FLAGS = {"tiebreak": "--tiebreak-col"}
_LABELS = {"at": "time", "id": "report id"}
_OTHER_WAYS_TO_SCORE = ", add up columns with --weights 'A=1,B=1', or pass --count to score each row 1"


@dataclass
class Columns:
    """`roles` maps a report's field, or `attrs.X`, `meta.X` or `metrics.X`, to a column's index."""

    roles: dict[str, int]
    export: str | None  # `standings` or `reports`, if Laurels wrote the file
    time_is_a_guess: bool

    def under(self, prefix: str) -> list[str]:
        return [role for role in self.roles if role.startswith(f"{prefix}.")]


def _asked(request: Import) -> dict[str, str | None]:
    fields = ("player", "score", "at", "id", "name", "part")
    return {**{role: getattr(request, role) for role in fields}, "tiebreak": request.tiebreak_col}


def _vocabulary(request: Import, rules: Rules) -> Vocabulary:
    usual = {role: [set(group.split()) for group in groups] for role, groups in USUAL_NAMES.items()}
    flagged = [*_asked(request).values(), *request.attr, *request.meta, *(rules.weights or ())]
    given = {plain(name) for name in flagged if name}
    needed = [{name} for name in given]
    if not request.player:
        needed.append(set().union(*usual["player"]))
    if not (request.score or request.count or rules.weights):
        needed.append(set().union(*usual["score"]))
    return Vocabulary(given.union(*chain(*usual.values())), [] if request.player else usual["player"], needed)


def score_layout(request: Import, rules: Rules) -> Layout:
    vocabulary = _vocabulary(request, rules)
    return Layout(vocabulary.is_name, vocabulary.find_header)


def choose_columns(table: Table, request: Import, rules: Rules) -> Columns:
    names = table.names
    if request.count and request.score:
        raise Error("invalid", "--count scores each row 1, so it cannot go with --score. Drop one.")
    if rules.weights and (request.count or request.score):
        raise Error("invalid", "A board with weights scores a row by its metrics. Drop --score and --count.")
    if not names:
        raise Error("invalid_file", "The file has no rows. Check that it was saved or sent in full.")
    vocabulary = _vocabulary(request, rules)
    if table.header_line and vocabulary.has_values(names) and not any(map(vocabulary.is_name, names)):
        raise Error(
            "invalid_file",
            f"Line {table.header_line} looks like data: it has {_some(names)}. "
            "The file needs a header row with names for its columns, such as player and score.",
        )
    export = None
    for kind, fields in (("standings", STANDING_FIELDS[:4]), ("reports", REPORT_FIELDS[:6])):
        if tuple(names[: len(fields)]) == fields:
            export = kind

    asked = _asked(request)
    roles = {role: _find(names, name, _FLAGS.get(role, f"--{role}")) for role, name in asked.items() if name}
    attrs = {name: name for name in request.attr}
    attrs |= {name.removeprefix("attrs."): name for name in names if name.startswith("attrs.")}
    for attr, name in attrs.items():
        check_attribute_name(attr)
        roles[f"attrs.{attr}"] = _find(names, name, "--attr")
    if request.meta and request.meta != ["meta"]:
        roles |= {f"meta.{name}": _find(names, name, "--meta") for name in request.meta}
        asked["meta"] = ""
    if rules.weights and "metrics" not in map(plain, names):
        roles |= {f"metrics.{name}": _find(names, name, None) for name in rules.weights}

    wanted = {
        "score": not request.count and not rules.weights,
        "metrics": bool(rules.weights or export),
        "part": rules.sum_over == "part" or bool(export),
        "tiebreak": bool(rules.tiebreak or export),
    }
    for role in USUAL_NAMES:
        if asked.get(role) is None and wanted.get(role, True):
            position = _usual(names, role, taken=set(roles.values()))
            if position is not None:
                roles[role] = position
    if export == "standings":
        roles["rank"] = 0
    if export == "reports":
        roles |= {role: names.index(role) for role in ("received", "status")}

    needed = {
        "player": True,
        "score": wanted["score"],
        "part": rules.sum_over == "part",
        "tiebreak": rules.tiebreak,
    }
    for role, is_needed in needed.items():
        if is_needed and role not in roles:
            other_ways = _OTHER_WAYS_TO_SCORE if role == "score" else ""
            if_data = " If that is data, add a header row above it instead." if table.header_line else ""
            raise Error(
                "invalid_file",
                f"No column has a usual name for the {role}. "
                f"Name it with {_FLAGS.get(role, f'--{role}')}{other_ways}. {_listing(names)}{if_data}",
            )
    guessed = "at" in roles and not request.at and plain(names[roles["at"]]) in USUAL_NAMES["at"][-1].split()
    return Columns({"player": roles["player"], **roles}, export, guessed)


def describe(columns: Columns, names: list[str]) -> list[str]:
    roles = (f"{_LABELS.get(role, role)} from {shown(names[at])}" for role, at in columns.roles.items())
    unused = [name for at, name in enumerate(names) if name.strip() and at not in columns.roles.values()]
    left_out = [f"Columns not used: {_some(unused)}."] if unused else []
    return [f"Columns: {', '.join(roles)}.", *left_out]


def _find(names: list[str], wanted: str, flag: str | None) -> int:
    matches = [at for at, name in enumerate(names) if name.strip() == wanted.strip()]
    matches = matches or [at for at, name in enumerate(names) if plain(name) == plain(wanted) != ""]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise _same_names(len(matches), wanted)
    why = f"which {flag} names" if flag else "which the board's weights need, nor a `metrics` column"
    raise Error("invalid_file", f"The file has no column {shown(wanted)}, {why}. {_listing(names)}")


def _same_names(count: int, name: str) -> Error:
    return Error("invalid_file", f"{count} columns are called {shown(name)}. Rename all but one.")


def _usual(names: list[str], role: str, taken: set[int]) -> int | None:
    for group in USUAL_NAMES[role]:
        matches = [at for at, name in enumerate(names) if at not in taken and plain(name) in group.split()]
        if len(matches) == 1:
            return matches[0]
        if matches and role != "name":
            name, count = Counter(names[at].strip() for at in matches).most_common(1)[0]
            if count > 1:
                # No flag can tell them apart.
                raise _same_names(count, name)
            raise Error(
                "invalid_file",
                f"The {_LABELS.get(role, role)} could be in any of {_some([names[at] for at in matches])}. "
                f"Name one with {_FLAGS.get(role, f'--{role}')}.",
            )
    return None


def _some(names: list[str]) -> str:
    return ", ".join(map(shown, names[:20])) + (", …" if len(names) > 20 else "")


def _listing(names: list[str]) -> str:
    return f"The file's header has {_some(names)}."
