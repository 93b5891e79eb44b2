"""The calls on one board."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack, get_args, get_type_hints

from laurels.api import limits
from laurels.api.awards import ListPeriodAwards, PeriodAwards, PeriodSettled, Settle
from laurels.api.boards import BoardRules, GetBoard
from laurels.api.errors import Error
from laurels.api.leagues import GetLeague, LeagueGroups, LeaguePage, ListGroups
from laurels.api.members import ListMembers, Member, Members, RemoveMember, SetMember
from laurels.api.operations import Reply, Request
from laurels.api.reports import (
    Approve,
    BatchResult,
    Correct,
    ListHeld,
    ListReports,
    StoredReport,
    StoredReports,
    Submit,
    Submitted,
    Unvoid,
    Void,
)
from laurels.api.scratch import scratch_folder
from laurels.api.screens import GetHistory, RankHistory, Search
from laurels.api.standings import (
    Around,
    Friends,
    FriendsPage,
    GetHistogram,
    Histogram,
    ListPeriods,
    Page,
    Periods,
    Rank,
    RankOfScore,
    ScoreRank,
    Segments,
    SegmentsPage,
    Standing,
    Top,
    TopPage,
)
from laurels.api.transfer import Export, Import, Imported, Progress
from laurels.client.batches import rank_all, submit_all
from laurels.client.calls import call
from laurels.client.inputs import (
    AnyId,
    Number,
    Ranking,
    RankScope,
    Scope,
    Time,
    id_text,
    in_seconds,
    new_id,
    reason_text,
    report_from,
    request_from,
)
from laurels.client.transfer import File, save, upload
from laurels.client.transport import Transport

if TYPE_CHECKING:
    import polars

# Export does not write these formats, and CSV under such a name would not open.
_UNWRITTEN_SUFFIXES = ("xlsx", "xls", "ods", "parquet", "gz", "zip")


class BoardCalls:
    """The methods of one board.

    Reads take `window`, `period`, `segment` and `details`. Refusals are raised as `laurels.Error`.
    """

    def __init__(self, transport: Transport, name: str) -> None:
        self._transport = transport
        self.name = id_text(name, "board")

    def _ask(self, kind: type[Request[Reply]], /, **fields: Any) -> Reply:
        return self._transport.call(request_from(kind, board=self.name, **fields))

    def __repr__(self) -> str:
        return f"<Board {self.name!r}>"

    @call
    def rules(self) -> BoardRules:
        """The rules in force."""
        return self._transport.call(GetBoard(self.name))

    @call
    def submit(
        self,
        player: AnyId,
        score: Number | timedelta | None = None,
        *,
        id: AnyId | None = None,
        at: Time | None = None,
        tiebreak: Number | Sequence[Number] | None = None,
        outcome: str | None = None,
        part: AnyId | None = None,
        metrics: Mapping[str, Number] | None = None,
        meta: Any = None,
        name: str | None = None,
        attrs: Mapping[str, str | None] | None = None,
        backfill: bool = False,
        passed: bool = False,
        if_reports: int | None = None,
    ) -> Submitted:
        """Store one report durably, and return the player's standings. A repeated `id` counts once.

        `passed` asks which friends it overtakes. With `if_reports`, it is stored only if that is the player's
        `reports`, as `details` shows it.
        """
        fields = {
            "board": self.name,
            "player": player,
            "score": score,
            "id": id,
            "at": at,
            "tiebreak": tiebreak,
            "outcome": outcome,
            "part": part,
            "metrics": metrics,
            "meta": meta,
            "name": name,
            "attrs": attrs,
            "backfill": backfill,
            "passed": passed,
            "if_reports": if_reports,
        }
        return self._transport.call(report_from(Submit, fields, new_id()))

    @call
    def submit_many(self, reports: Iterable[Mapping[str, Any]] | Any) -> BatchResult:
        """Store any number of reports: dicts, or a pandas, Polars or Arrow frame, with `submit`'s fields.

        An invalid report is listed in `refused`, and the rest are stored. Each batch of 10,000 is one commit.
        """
        return submit_all(self._transport, self.name, reports)

    @call
    def top(self, limit: int = 10, *, offset: int = 0, **scope: Unpack[Scope]) -> TopPage:
        """The best players, in order. Those who have no rank follow the last who has."""
        return self._ask(Top, limit=limit, offset=offset, **scope)

    @call
    def rank(self, player: AnyId, **scope: Unpack[RankScope]) -> Standing | None:
        """One player's standing, or None if they have none. `approx` lets a sharded index estimate."""
        player = id_text(player, "player")
        request = Rank(self.name, player=player)
        # This is the most frequent call, and plain strings need no conversion.
        for name in scope:
            if type(value := scope.get(name)) is not str or name not in ("window", "period", "segment"):
                request = request_from(Rank, board=self.name, player=player, **scope)
                break
            setattr(request, name, value)
        try:
            return self._transport.call(request)
        except Error as error:
            if error.code == "not_ranked":
                return None
            raise

    @call
    def ranks(self, players: Iterable[AnyId] | Any, **scope: Unpack[Scope]) -> Page:
        """The standings of any number of players, in the order asked. Unranked players are left out.

        Pass an iterable, a series or a frame. Each 10,000 are read at one instant, and all in one period.
        """
        return rank_all(self._transport, self.name, players, scope)

    @call
    def rank_frame(self, players: Iterable[AnyId] | Any, **scope: Unpack[Ranking]) -> "polars.DataFrame":
        """Like `ranks`, but a frame with a row for every id: `player`, `rank`, `score` and `at`.

        An unranked player's row has nulls. In process, it makes no Python object for each row.
        """
        from laurels.client.rank_frames import rank_frame

        return rank_frame(self._transport, self.name, players, scope)

    @call
    def around(self, player: AnyId, span: int = 5, **scope: Unpack[Scope]) -> Page:
        """A player, with up to `span` others on each side."""
        return self._ask(Around, player=id_text(player, "player"), span=span, **scope)

    @call
    def friends(
        self, player: AnyId, limit: int = 100, *, offset: int = 0, **scope: Unpack[Scope]
    ) -> FriendsPage:
        """A player ranked among their friends."""
        return self._ask(Friends, player=id_text(player, "player"), limit=limit, offset=offset, **scope)

    @call
    def league(self, player: AnyId, *, period: str | date = "current", details: bool = False) -> LeaguePage:
        """A player's group in the board's league, or just their division if they have no seat."""
        return self._ask(GetLeague, player=id_text(player, "player"), period=period, details=details)

    @call
    def groups(
        self, limit: int = 10, *, offset: int = 0, period: str | date = "current", division: str | None = None
    ) -> LeagueGroups:
        """The league's groups with their standings, highest division first."""
        return self._ask(ListGroups, limit=limit, offset=offset, period=period, division=division)

    @call
    def rank_of_score(
        self,
        score: Number | timedelta,
        *,
        tiebreak: Number | Sequence[Number] | None = None,
        **scope: Unpack[Scope],
    ) -> ScoreRank:
        """The rank that a new player would get with this score."""
        return self._ask(RankOfScore, score=in_seconds(score), tiebreak=tiebreak, **scope)

    @call
    def segments(
        self,
        attr: str,
        limit: int = 100,
        *,
        offset: int = 0,
        combine: Literal["sum", "mean"] | None = None,
        best: int | None = None,
        **scope: Unpack[Scope],
    ) -> SegmentsPage:
        """Rank the values of one attribute, such as guilds, by their players' combined scores.

        `combine` defaults to `sum`, or to `mean` on an `asc` board. With `best`, only each one's best count.
        """
        fields = {"attr": id_text(attr, "attr"), "combine": combine, "best": best}
        return self._ask(Segments, limit=limit, offset=offset, **fields, **scope)

    @call
    def histogram(self, buckets: int = 20, **scope: Unpack[Scope]) -> Histogram:
        """The distribution of scores, in up to `buckets` ranges of equal width, lowest first."""
        return self._ask(GetHistogram, buckets=buckets, **scope)

    @call
    def periods(self, limit: int = 100, *, offset: int = 0, window: str | None = None) -> Periods:
        """The periods of a window that have reports, newest first."""
        return self._ask(ListPeriods, window=window, limit=limit, offset=offset)

    @call
    def search(self, q: AnyId, limit: int = 20, *, in_ids: bool = False, **scope: Unpack[Scope]) -> Page:
        """The player whose id is `q`, then those whose name is `q`, then the best whose names match it.

        A name matches if each word of `q` starts one of its words, ignoring case and accents. With `in_ids`,
        so does the id of a player who has no name, among the best 100,000.
        """
        return self._ask(Search, q=id_text(q, "q"), limit=limit, in_ids=in_ids, **scope)

    @call
    def history(self, player: AnyId, limit: int = 30, *, window: str | None = None) -> RankHistory:
        """A player's rank and score in the latest periods in which they are ranked, newest first."""
        return self._ask(GetHistory, player=id_text(player, "player"), limit=limit, window=window)

    @call
    def reports(self, player: AnyId, limit: int = 100, *, offset: int = 0) -> StoredReports:
        """A player's reports, newest first."""
        return self._ask(ListReports, player=id_text(player, "player"), limit=limit, offset=offset)

    @call
    def held(self, limit: int = 100, *, offset: int = 0) -> StoredReports:
        """The reports that wait for review, oldest first."""
        return self._ask(ListHeld, limit=limit, offset=offset)

    @call
    def settle(self, period: str | date | None = None, *, reason: str | None = None) -> PeriodSettled:
        """Give a finished period's awards now, without waiting for `settle_after`."""
        return self._ask(Settle, period=period, reason=reason)

    @call
    def winners(self, period: str | date | None = None, *, limit: int = 100, offset: int = 0) -> PeriodAwards:
        """Whether a period has settled, and its awards, best rank first. Default: the last to finish."""
        return self._ask(ListPeriodAwards, period=period, limit=limit, offset=offset)

    @call
    def approve(self, player: AnyId, id: AnyId, *, reason: str | None = None) -> StoredReport:
        """Count a held report, as of when it was received."""
        return self._transport.call(
            Approve(self.name, id_text(player, "player"), id_text(id, "id"), reason=reason_text(reason))
        )

    @call
    def restore(self, player: AnyId, id: AnyId, *, reason: str | None = None) -> StoredReport:
        """Undo a void. The report counts again, or waits for review again if it was never approved."""
        return self._transport.call(
            Unvoid(self.name, id_text(player, "player"), id_text(id, "id"), reason_text(reason))
        )

    @call
    def void(self, player: AnyId, id: AnyId, *, reason: str | None = None) -> StoredReport:
        """Cancel a report, so that it counts nowhere. Sending it again does not bring it back."""
        return self._transport.call(
            Void(self.name, id_text(player, "player"), id_text(id, "id"), reason=reason_text(reason))
        )

    @call
    def correct(
        self,
        player: AnyId,
        id: AnyId,
        score: Number | timedelta | None = None,
        *,
        outcome: str | None = None,
        tiebreak: Number | Sequence[Number] | None = None,
        metrics: Mapping[str, Number] | None = None,
        reason: str | None = None,
    ) -> StoredReport:
        """Void a report and store the right one in its place, in one commit. It is safe to repeat."""
        result = {"score": in_seconds(score), "outcome": outcome, "tiebreak": tiebreak, "metrics": metrics}
        player, id = id_text(player, "player"), id_text(id, "id")
        return self._ask(Correct, player=player, id=id, reason=reason, **result)

    @call
    def set_member(
        self,
        player: AnyId,
        *,
        disqualified: bool | None = None,
        division: str | None = None,
        reason: str | None = None,
    ) -> Member:
        """Make a player a member. With `disqualified`, ban or unban them on this board alone instead.

        `division` is where the league seats them next.
        """
        given = {"disqualified": disqualified, "division": division, "reason": reason}
        fields = {name: value for name, value in given.items() if value is not None}
        return self._ask(SetMember, player=id_text(player, "player"), **fields)

    @call
    def remove_member(self, player: AnyId) -> None:
        """Take a player off the periods that have not ended. A later report starts from nothing."""
        self._ask(RemoveMember, player=id_text(player, "player"))

    @call
    def members(self, limit: int = 100, *, offset: int = 0, disqualified: bool = False) -> Members:
        """The members, in the order that they joined; or else the `disqualified` players."""
        return self._ask(ListMembers, limit=limit, offset=offset, disqualified=disqualified)

    @call
    def import_file(self, /, file: File, *, progress: Progress | None = None, **options: Any) -> Imported:
        """Store a file's rows as reports, making the board if there is none.

        `options` are those of `laurels import`, such as `player="Id"` or `skip_bad=True`, and any rules.
        """
        return upload(self._transport, self._import(options), file, progress)

    @call
    def import_sorted_set(
        self, /, address: str, key: str, *, progress: Progress | None = None, **options: Any
    ) -> Imported:
        """Store the members of a Redis or Valkey sorted set, as `import_file` does a file's rows.

        A score that would have to be rounded is refused, unless `options` has `decimals`.
        """
        if find_spec("redis") is None:
            raise Error("invalid", "Reading a sorted set needs a driver. Run: pip install 'laurels[cluster]'")
        from laurels.client.sorted_sets import Copy

        rounds = "decimals" in options or "decimals" in options.get("rules", {})
        copy = Copy(None if rounds else self._most_decimals(), bool(options.get("skip_bad")))
        with scratch_folder() as folder:
            copy.write(address, key, file := Path(folder, "set.parquet"), progress or (lambda *_: None))
            options |= {"verbatim": True, "decimal_mark": "point"}
            reply = upload(self._transport, self._import(options), file, progress)
        # Drop the notes about the temporary file, which the caller never saw.
        reply.choices = [each for each in reply.choices if not each.startswith(("The file ", "Columns"))]
        reply.columns, reply.notes = [], reply.notes[1:]
        reply.rows += copy.skipped
        reply.skipped += copy.skipped
        reply.skipped_rows[:0] = copy.skipped_rows
        return reply

    def _most_decimals(self) -> int:
        try:
            return self._transport.call(GetBoard(self.name)).decimals
        except Error as error:
            if error.code != "board_not_found":
                raise
            return limits.DECIMALS

    def _import(self, options: dict[str, Any]) -> Import:
        own = {name: options.pop(name) for name in Import.__struct_fields__ if name in options}
        own["rules"] = {**own.get("rules", {}), **options}
        return request_from(Import, board=self.name, **own)

    @call
    def export(
        self,
        file: File,
        *,
        format: str | None = None,
        reports: bool = False,
        bom: bool = False,
        table: bool = False,
        **scope: Unpack[Scope],
    ) -> None:
        """Write every standing of a period at one instant, best first; or with `reports`, every report.

        The format is that of the path's suffix, or else CSV. Excel needs `bom` to read a CSV file's accents.
        With `table`, a CSV file has the page's columns, for people to read.
        """
        save(
            self._ask(
                Export, format=format or _format_of(file), reports=reports, bom=bom, table=table, **scope
            ),
            file,
        )


class Board(BoardCalls):
    """One board. Get it from `Database.board` or `Database.set_board`."""


def _format_of(file: File) -> str:
    suffix = Path(file).suffix[1:].lower() if isinstance(file, str | os.PathLike) else ""
    if suffix in _UNWRITTEN_SUFFIXES:
        raise Error(
            "invalid", f"An export cannot be a .{suffix} file. Name it .csv, which spreadsheets open."
        )
    return suffix if suffix in get_args(get_type_hints(Export)["format"]) else "csv"
