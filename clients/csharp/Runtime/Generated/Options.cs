// Generated from the OpenAPI document by `make client-types`. Do not edit.

using System.Collections.Generic;

namespace Laurels
{
    /// <summary>Count a held report, as of when it was received.</summary>
    public sealed class ApproveOptions : Model
    {
        /// <summary>Why, for the audit trail.</summary>
        public string Reason { get => Get<string>("reason", Read.Text); set => Set("reason", value); }
    }

    /// <summary>A player, with up to <c>span</c> others on each side.</summary>
    public sealed class AroundOptions : Model
    {
        /// <summary>Default: the board's first window.</summary>
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary><c>current</c>, <c>previous</c>, a date inside the period, or its name. Default: "current".</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Rank within one segment, such as <c>country:FR</c>. Repeat it for a joined one.</summary>
        public IList<string> Segment { get => Get<IList<string>>("segment", Read.List<string>(Read.Text)); set => Set("segment", value); }
        /// <summary>Add count, reports, parts and other details.</summary>
        public bool? Details { get => Get<bool?>("details", Read.Optional<bool>(Read.Bool)); set => Set("details", value); }
        /// <summary>Default: 5.</summary>
        public long? Span { get => Get<long?>("span", Read.Optional<long>(Read.Long)); set => Set("span", value); }
    }

    /// <summary>Add to a friend list, then remove from it.</summary>
    public sealed class ChangeFriendsOptions : Model
    {
        /// <summary>The game, if not the key's or <c>default</c>.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
        public IList<string> Add { get => Get<IList<string>>("add", Read.List<string>(Read.Text)); set => Set("add", value); }
        public IList<string> Remove { get => Get<IList<string>>("remove", Read.List<string>(Read.Text)); set => Set("remove", value); }
    }

    /// <summary>Claim an award. The first <c>claim</c> wins, and sending it again is safe.</summary>
    public sealed class ClaimAwardOptions : Model
    {
        /// <summary>The game, if not the key's or <c>default</c>.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
    }

    /// <summary>Void a report and store the right one in its place, in one commit. What is not sent stays as it was.</summary>
    public sealed class CorrectOptions : Model
    {
        /// <summary>A number; or, if the board has that <c>format</c>, text such as 1:23:45.6 or 70%</summary>
        public decimal? Score { get => Get<decimal?>("score", Read.Optional<decimal>(Read.Decimal)); set => Set("score", value); }
        public string Outcome { get => Get<string>("outcome", Read.Text); set => Set("outcome", value); }
        public IList<decimal> Tiebreak { get => Get<IList<decimal>>("tiebreak", Read.List<decimal>(Read.Decimal)); set => SetOneOrMany("tiebreak", value); }
        public IDictionary<string, decimal> Metrics { get => Get<IDictionary<string, decimal>>("metrics", Read.Map<decimal>(Read.Decimal)); set => Set("metrics", value); }
        /// <summary>Why, for the audit trail.</summary>
        public string Reason { get => Get<string>("reason", Read.Text); set => Set("reason", value); }
    }

    /// <summary>Delete a board and its reports.</summary>
    public sealed class DeleteBoardOptions : Model
    {
        /// <summary>Why, for the audit trail.</summary>
        public string Reason { get => Get<string>("reason", Read.Text); set => Set("reason", value); }
    }

    /// <summary>Remove a player from storage, boards and friend lists. Finished periods keep an anonymous entry.</summary>
    public sealed class ErasePlayerOptions : Model
    {
        /// <summary>Why, for the audit trail.</summary>
        public string Reason { get => Get<string>("reason", Read.Text); set => Set("reason", value); }
        /// <summary>The game, if not the key's or <c>default</c>.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
    }

    /// <summary>A player ranked among their friends.</summary>
    public sealed class FriendsOptions : Model
    {
        /// <summary>Default: the board's first window.</summary>
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary><c>current</c>, <c>previous</c>, a date inside the period, or its name. Default: "current".</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Rank within one segment, such as <c>country:FR</c>. Repeat it for a joined one.</summary>
        public IList<string> Segment { get => Get<IList<string>>("segment", Read.List<string>(Read.Text)); set => Set("segment", value); }
        /// <summary>Add count, reports, parts and other details.</summary>
        public bool? Details { get => Get<bool?>("details", Read.Optional<bool>(Read.Bool)); set => Set("details", value); }
        /// <summary>Default: 100.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        public long? Offset { get => Get<long?>("offset", Read.Optional<long>(Read.Long)); set => Set("offset", value); }
    }

    /// <summary>Read a friend list.</summary>
    public sealed class GetFriendsOptions : Model
    {
        /// <summary>The game, if not the key's or <c>default</c>.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
    }

    /// <summary>The spread of scores, in up to <c>buckets</c> ranges of equal width, lowest first.</summary>
    public sealed class GetHistogramOptions : Model
    {
        /// <summary>Default: the board's first window.</summary>
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary><c>current</c>, <c>previous</c>, a date inside the period, or its name. Default: "current".</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Rank within one segment, such as <c>country:FR</c>. Repeat it for a joined one.</summary>
        public IList<string> Segment { get => Get<IList<string>>("segment", Read.List<string>(Read.Text)); set => Set("segment", value); }
        /// <summary>Add count, reports, parts and other details.</summary>
        public bool? Details { get => Get<bool?>("details", Read.Optional<bool>(Read.Bool)); set => Set("details", value); }
        /// <summary>Default: 20.</summary>
        public long? Buckets { get => Get<long?>("buckets", Read.Optional<long>(Read.Long)); set => Set("buckets", value); }
    }

    /// <summary>The latest periods in which a player is ranked, newest first.</summary>
    public sealed class GetHistoryOptions : Model
    {
        /// <summary>Default: the board's first window.</summary>
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary>Default: 30.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
    }

    /// <summary>A player's group in the board's league, or just their division if they have no seat.</summary>
    public sealed class GetLeagueOptions : Model
    {
        /// <summary><c>current</c>, <c>previous</c>, a date inside the period, or its name. Default: "current".</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Add count, reports, parts and other details.</summary>
        public bool? Details { get => Get<bool?>("details", Read.Optional<bool>(Read.Bool)); set => Set("details", value); }
    }

    /// <summary>Read a player.</summary>
    public sealed class GetPlayerOptions : Model
    {
        /// <summary>The game, if not the key's or <c>default</c>.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
    }

    /// <summary>List a player's unclaimed awards, oldest first.</summary>
    public sealed class ListAwardsOptions : Model
    {
        /// <summary>The game, if not the key's or <c>default</c>.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
    }

    /// <summary>List the boards by name: those of every game, unless one is chosen. Without <c>limit</c>, all of them.</summary>
    public sealed class ListBoardsOptions : Model
    {
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        /// <summary>Only the boards whose names sort after this.</summary>
        public string After { get => Get<string>("after", Read.Text); set => Set("after", value); }
        /// <summary>The game, if not the key's or <c>default</c>.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
    }

    /// <summary>The league's groups with their standings: the highest division first, and then by number.</summary>
    public sealed class ListGroupsOptions : Model
    {
        /// <summary><c>current</c>, <c>previous</c>, a date inside the period, or its name. Default: "current".</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Only the groups of this division.</summary>
        public string Division { get => Get<string>("division", Read.Text); set => Set("division", value); }
        /// <summary>Default: 10.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        public long? Offset { get => Get<long?>("offset", Read.Optional<long>(Read.Long)); set => Set("offset", value); }
    }

    /// <summary>The reports that wait for review, oldest first.</summary>
    public sealed class ListHeldOptions : Model
    {
        /// <summary>Default: 100.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        public long? Offset { get => Get<long?>("offset", Read.Optional<long>(Read.Long)); set => Set("offset", value); }
    }

    /// <summary>The board's members, in the order that they joined.</summary>
    public sealed class ListMembersOptions : Model
    {
        /// <summary>List the disqualified players, members or not.</summary>
        public bool? Disqualified { get => Get<bool?>("disqualified", Read.Optional<bool>(Read.Bool)); set => Set("disqualified", value); }
        /// <summary>Default: 100.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        public long? Offset { get => Get<long?>("offset", Read.Optional<long>(Read.Long)); set => Set("offset", value); }
    }

    /// <summary>Whether a period has settled, and the awards that it gave, best rank first.</summary>
    public sealed class ListPeriodAwardsOptions : Model
    {
        /// <summary>Of the first window: its name, or a date inside it. Default: the last to finish.</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Default: 100.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        public long? Offset { get => Get<long?>("offset", Read.Optional<long>(Read.Long)); set => Set("offset", value); }
    }

    /// <summary>The periods of a window that have reports, newest first.</summary>
    public sealed class ListPeriodsOptions : Model
    {
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary>Default: 100.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        public long? Offset { get => Get<long?>("offset", Read.Optional<long>(Read.Long)); set => Set("offset", value); }
    }

    /// <summary>List a game's players, ranked or not, oldest first. With <c>q</c>, an exact id or name comes first.</summary>
    public sealed class ListPlayersOptions : Model
    {
        /// <summary>An id, or the starts of a name's words.</summary>
        public string Q { get => Get<string>("q", Read.Text); set => Set("q", value); }
        /// <summary>Only those who are banned.</summary>
        public bool? Banned { get => Get<bool?>("banned", Read.Optional<bool>(Read.Bool)); set => Set("banned", value); }
        /// <summary>Only this board's members, and those with a report.</summary>
        public string Board { get => Get<string>("board", Read.Text); set => Set("board", value); }
        /// <summary>Default: 100.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        public long? Offset { get => Get<long?>("offset", Read.Optional<long>(Read.Long)); set => Set("offset", value); }
        /// <summary>The game, if not the key's or <c>default</c>.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
    }

    /// <summary>A player's reports, newest first.</summary>
    public sealed class ListReportsOptions : Model
    {
        /// <summary>Default: 100.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        public long? Offset { get => Get<long?>("offset", Read.Optional<long>(Read.Long)); set => Set("offset", value); }
    }

    /// <summary>A player's current standing on each board that the key or token reaches, in order of name.</summary>
    public sealed class ListStandingsOptions : Model
    {
        /// <summary>Only the boards whose names start with this. Default: "".</summary>
        public string Prefix { get => Get<string>("prefix", Read.Text); set => Set("prefix", value); }
        /// <summary>Boards that lack it are left out. Default: each board's first.</summary>
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary>Default: 1000.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        /// <summary>Only the boards whose names sort after this.</summary>
        public string After { get => Get<string>("after", Read.Text); set => Set("after", value); }
        /// <summary>The game, if not the key's or <c>default</c>.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
    }

    /// <summary>Server-sent events: the top, or one player's standing, now and whenever it changes.</summary>
    public sealed class LiveOptions : Model
    {
        /// <summary>Default: the board's first window.</summary>
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary><c>current</c>, <c>previous</c>, a date inside the period, or its name. Default: "current".</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Rank within one segment, such as <c>country:FR</c>. Repeat it for a joined one.</summary>
        public IList<string> Segment { get => Get<IList<string>>("segment", Read.List<string>(Read.Text)); set => Set("segment", value); }
        /// <summary>Add count, reports, parts and other details.</summary>
        public bool? Details { get => Get<bool?>("details", Read.Optional<bool>(Read.Bool)); set => Set("details", value); }
        /// <summary>Follow this player instead of the top.</summary>
        public string Player { get => Get<string>("player", Read.Text); set => Set("player", value); }
        /// <summary>Default: 10.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        public long? Offset { get => Get<long?>("offset", Read.Optional<long>(Read.Long)); set => Set("offset", value); }
    }

    /// <summary>A read-only token for a game client. It lasts an hour, and dies with its key or player.</summary>
    public sealed class MakeTokenOptions : Model
    {
        /// <summary>The game, if not the key's or <c>default</c>.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
    }

    /// <summary>One player's standing.</summary>
    public sealed class RankOptions : Model
    {
        /// <summary>Default: the board's first window.</summary>
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary><c>current</c>, <c>previous</c>, a date inside the period, or its name. Default: "current".</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Rank within one segment, such as <c>country:FR</c>. Repeat it for a joined one.</summary>
        public IList<string> Segment { get => Get<IList<string>>("segment", Read.List<string>(Read.Text)); set => Set("segment", value); }
        /// <summary>Add count, reports, parts and other details.</summary>
        public bool? Details { get => Get<bool?>("details", Read.Optional<bool>(Read.Bool)); set => Set("details", value); }
        /// <summary>On a sharded index, estimate the rank from one shard. Adds <c>error</c>.</summary>
        public bool? Approx { get => Get<bool?>("approx", Read.Optional<bool>(Read.Bool)); set => Set("approx", value); }
    }

    /// <summary>The rank that a new player would get with this score.</summary>
    public sealed class RankOfScoreOptions : Model
    {
        /// <summary>Default: the board's first window.</summary>
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary><c>current</c>, <c>previous</c>, a date inside the period, or its name. Default: "current".</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Rank within one segment, such as <c>country:FR</c>. Repeat it for a joined one.</summary>
        public IList<string> Segment { get => Get<IList<string>>("segment", Read.List<string>(Read.Text)); set => Set("segment", value); }
        /// <summary>Add count, reports, parts and other details.</summary>
        public bool? Details { get => Get<bool?>("details", Read.Optional<bool>(Read.Bool)); set => Set("details", value); }
        public IList<decimal> Tiebreak { get => Get<IList<decimal>>("tiebreak", Read.List<decimal>(Read.Decimal)); set => Set("tiebreak", value); }
    }

    /// <summary>Those of the given players who are ranked, in the order asked.</summary>
    public sealed class RanksOptions : Model
    {
        /// <summary>Default: the board's first window.</summary>
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary><c>current</c>, <c>previous</c>, a date inside the period, or its name. Default: "current".</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Rank within one segment, such as <c>country:FR</c>. Repeat it for a joined one.</summary>
        public IList<string> Segment { get => Get<IList<string>>("segment", Read.List<string>(Read.Text)); set => Set("segment", value); }
        /// <summary>Add count, reports, parts and other details.</summary>
        public bool? Details { get => Get<bool?>("details", Read.Optional<bool>(Read.Bool)); set => Set("details", value); }
    }

    /// <summary>The player whose id is <c>q</c>, then those whose name is <c>q</c>, then the best whose names match it.</summary>
    public sealed class SearchOptions : Model
    {
        /// <summary>Default: the board's first window.</summary>
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary><c>current</c>, <c>previous</c>, a date inside the period, or its name. Default: "current".</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Rank within one segment, such as <c>country:FR</c>. Repeat it for a joined one.</summary>
        public IList<string> Segment { get => Get<IList<string>>("segment", Read.List<string>(Read.Text)); set => Set("segment", value); }
        /// <summary>Add count, reports, parts and other details.</summary>
        public bool? Details { get => Get<bool?>("details", Read.Optional<bool>(Read.Bool)); set => Set("details", value); }
        /// <summary>Among the best 100,000, match the id of a nameless player as a name.</summary>
        public bool? InIds { get => Get<bool?>("in_ids", Read.Optional<bool>(Read.Bool)); set => Set("in_ids", value); }
        /// <summary>Default: 20.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
    }

    /// <summary>Guild against guild: the values of one attribute, ranked by their players' scores.</summary>
    public sealed class SegmentsOptions : Model
    {
        /// <summary>Default: the board's first window.</summary>
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary><c>current</c>, <c>previous</c>, a date inside the period, or its name. Default: "current".</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Rank within one segment, such as <c>country:FR</c>. Repeat it for a joined one.</summary>
        public IList<string> Segment { get => Get<IList<string>>("segment", Read.List<string>(Read.Text)); set => Set("segment", value); }
        /// <summary>Add count, reports, parts and other details.</summary>
        public bool? Details { get => Get<bool?>("details", Read.Optional<bool>(Read.Bool)); set => Set("details", value); }
        /// <summary>Default: <c>sum</c>, or <c>mean</c> on an <c>asc</c> board.</summary>
        public string Combine { get => Get<string>("combine", Read.Text); set => Set("combine", value); }
        /// <summary>Combine only this many of each team's best. Teams with fewer come last.</summary>
        public long? Best { get => Get<long?>("best", Read.Optional<long>(Read.Long)); set => Set("best", value); }
        /// <summary>Default: 100.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        public long? Offset { get => Get<long?>("offset", Read.Optional<long>(Read.Long)); set => Set("offset", value); }
    }

    /// <summary>Make a board or change its rules. Rules that are not sent stay as they are.</summary>
    public sealed class SetBoardOptions : Model
    {
        /// <summary>Shown to people. Default: the name.</summary>
        public string Title { get => Get<string>("title", Read.Text); set => Set("title", value); }
        /// <summary>Which of a player's reports in a period count.</summary>
        public string Keep { get => Get<string>("keep", Read.Text); set => Set("keep", value); }
        /// <summary>Apply <c>keep</c> within each day or part, then sum.</summary>
        public string SumOver { get => Get<string>("sum_over", Read.Text); set => Set("sum_over", value); }
        /// <summary><c>asc</c> when a lower score is better.</summary>
        public string Order { get => Get<string>("order", Read.Text); set => Set("order", value); }
        /// <summary>Digits kept after the point. Can only be raised.</summary>
        public long? Decimals { get => Get<long?>("decimals", Read.Optional<long>(Read.Long)); set => Set("decimals", value); }
        /// <summary>How scores are written. A duration is stored as seconds.</summary>
        public string Format { get => Get<string>("format", Read.Text); set => Set("format", value); }
        /// <summary>Shown after the score, such as <c>steps</c>.</summary>
        public string Unit { get => Get<string>("unit", Read.Text); set => Set("unit", value); }
        /// <summary>The order of a second number that breaks ties, or a list of up to four.</summary>
        public IList<string> Tiebreak { get => Get<IList<string>>("tiebreak", Read.List<string>(Read.Text)); set => SetOneOrMany("tiebreak", value); }
        /// <summary>Equal scores: the earlier wins, or they share a rank, as 1, 1, 3 or as 1, 1, 2.</summary>
        public string Ties { get => Get<string>("ties", Read.Text); set => Set("ties", value); }
        /// <summary>With <c>sum_over</c>, only this many of the best add up.</summary>
        public long? BestParts { get => Get<long?>("best_parts", Read.Optional<long>(Read.Long)); set => Set("best_parts", value); }
        /// <summary>The fewest scores (with <c>sum_over</c>, parts or days) for a rank.</summary>
        public long? Qualify { get => Get<long?>("qualify", Read.Optional<long>(Read.Long)); set => Set("qualify", value); }
        /// <summary>all, daily, weekly, monthly, yearly, season, lastNd, streakNd. The first is the default for reads.</summary>
        public IList<string> Windows { get => Get<IList<string>>("windows", Read.List<string>(Read.Text)); set => Set("windows", value); }
        /// <summary>Named periods, merged by name.</summary>
        public IList<Season> Seasons { get => Get<IList<Season>>("seasons", Read.List<Season>(Read.Model<Season>)); set => Set("seasons", value); }
        /// <summary>The IANA zone in which periods begin.</summary>
        public string Timezone { get => Get<string>("timezone", Read.Text); set => Set("timezone", value); }
        /// <summary>When a day begins, as HH:MM.</summary>
        public string DayStart { get => Get<string>("day_start", Read.Text); set => Set("day_start", value); }
        /// <summary>The first day of a week.</summary>
        public string WeekStart { get => Get<string>("week_start", Read.Text); set => Set("week_start", value); }
        /// <summary>Each player's own time zone decides their day.</summary>
        public bool? LocalDays { get => Get<bool?>("local_days", Read.Optional<bool>(Read.Bool)); set => Set("local_days", value); }
        /// <summary>Seconds after its end that a period still takes reports. Default: an hour, or three days with <c>sum_over: day</c> or <c>local_days</c>. With <c>league</c>, 0.</summary>
        public long? Grace { get => Get<long?>("grace", Read.Optional<long>(Read.Long)); set => Set("grace", value); }
        /// <summary>Player attributes to rank within. <c>gender+age</c> joins two.</summary>
        public IList<string> Segments { get => Get<IList<string>>("segments", Read.List<string>(Read.Text)); set => Set("segments", value); }
        /// <summary>Player attributes that entries carry in <c>attrs</c>, such as an avatar.</summary>
        public IList<string> Show { get => Get<IList<string>>("show", Read.List<string>(Read.Text)); set => Set("show", value); }
        /// <summary>Labels for standings, best first.</summary>
        public IList<Tier> Tiers { get => Get<IList<Tier>>("tiers", Read.List<Tier>(Read.Model<Tier>)); set => Set("tiers", value); }
        /// <summary>Seconds after a period finishes that its awards are given.</summary>
        public long? SettleAfter { get => Get<long?>("settle_after", Read.Optional<long>(Read.Long)); set => Set("settle_after", value); }
        /// <summary>Groups with promotion and demotion, in the first window.</summary>
        public League League { get => Get<League>("league", Read.Model<League>); set => Set("league", value); }
        /// <summary>The score is the weighted sum of a report's metrics.</summary>
        public IDictionary<string, decimal> Weights { get => Get<IDictionary<string, decimal>>("weights", Read.Map<decimal>(Read.Decimal)); set => Set("weights", value); }
        /// <summary>A report below this is refused.</summary>
        public decimal? MinScore { get => Get<decimal?>("min_score", Read.Optional<decimal>(Read.Decimal)); set => Set("min_score", value); }
        /// <summary>A report above this is refused.</summary>
        public decimal? MaxScore { get => Get<decimal?>("max_score", Read.Optional<decimal>(Read.Decimal)); set => Set("max_score", value); }
        /// <summary>A report better than this is held until approved.</summary>
        public decimal? ReviewBeyond { get => Get<decimal?>("review_beyond", Read.Optional<decimal>(Read.Decimal)); set => Set("review_beyond", value); }
        /// <summary>Reports a player may send in an hour.</summary>
        public long? MaxPerHour { get => Get<long?>("max_per_hour", Read.Optional<long>(Read.Long)); set => Set("max_per_hour", value); }
        /// <summary>Whose reports the board takes.</summary>
        public string Entry { get => Get<string>("entry", Read.Text); set => Set("entry", value); }
        /// <summary>How many players may join.</summary>
        public long? MaxMembers { get => Get<long?>("max_members", Read.Optional<long>(Read.Long)); set => Set("max_members", value); }
        /// <summary>Reports a player may send in a period of the first window.</summary>
        public long? MaxAttempts { get => Get<long?>("max_attempts", Read.Optional<long>(Read.Long)); set => Set("max_attempts", value); }
        /// <summary>Seasons that recur, each named by its start.</summary>
        public Schedule Schedule { get => Get<Schedule>("schedule", Read.Model<Schedule>); set => Set("schedule", value); }
        /// <summary>Callers without a key, and digests, see only earlier reports. It may be <c>now</c>.</summary>
        public string FreezeAt { get => Get<string>("freeze_at", Read.Text); set => Set("freeze_at", value); }
        /// <summary>Segments whose totals credit each report to the player's team at that time.</summary>
        public IList<string> Teams { get => Get<IList<string>>("teams", Read.List<string>(Read.Text)); set => Set("teams", value); }
        /// <summary>Days to keep reports. Older ones are compacted, or refused. Default: for ever.</summary>
        public long? RetainDays { get => Get<long?>("retain_days", Read.Optional<long>(Read.Long)); set => Set("retain_days", value); }
        /// <summary>How many top players a compacted period keeps.</summary>
        public long? History { get => Get<long?>("history", Read.Optional<long>(Read.Long)); set => Set("history", value); }
        /// <summary>Readable without a key.</summary>
        public bool? Public { get => Get<bool?>("public", Read.Optional<bool>(Read.Bool)); set => Set("public", value); }
        /// <summary>Which built-in rules apply. A new board has the latest; <c>rewrite</c> upgrades one.</summary>
        public long? Edition { get => Get<long?>("edition", Read.Optional<long>(Read.Long)); set => Set("edition", value); }
        /// <summary>Whose players it ranks. Fixed when the board is made.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
        /// <summary>Allow a change that could alter a past ranking.</summary>
        public bool? Rewrite { get => Get<bool?>("rewrite", Read.Optional<bool>(Read.Bool)); set => Set("rewrite", value); }
        /// <summary>Answer 404 rather than make it. The header <c>If-Match: *</c> says the same.</summary>
        public bool? MustExist { get => Get<bool?>("must_exist", Read.Optional<bool>(Read.Bool)); set => Set("must_exist", value); }
        /// <summary>Why, for the audit trail.</summary>
        public string Reason { get => Get<string>("reason", Read.Text); set => Set("reason", value); }
    }

    /// <summary>Replace the list of those whom this player sees.</summary>
    public sealed class SetFriendsOptions : Model
    {
        /// <summary>The game, if not the key's or <c>default</c>.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
    }

    /// <summary>Join a board. With <c>disqualified</c>, which needs an admin, ban or unban the player on it instead.</summary>
    public sealed class SetMemberOptions : Model
    {
        public bool? Disqualified { get => Get<bool?>("disqualified", Read.Optional<bool>(Read.Bool)); set => Set("disqualified", value); }
        /// <summary>Where the league seats them next. Needs an admin.</summary>
        public string Division { get => Get<string>("division", Read.Text); set => Set("division", value); }
        /// <summary>Why, for the audit trail.</summary>
        public string Reason { get => Get<string>("reason", Read.Text); set => Set("reason", value); }
    }

    /// <summary>Make a player or change the fields sent. <c>attrs</c> merge by key. <c>banned</c> and <c>since</c> need an admin.</summary>
    public sealed class SetPlayerOptions : Model
    {
        /// <summary>The game, if not the key's or <c>default</c>.</summary>
        public string Game { get => Get<string>("game", Read.Text); set => Set("game", value); }
        public string Name { get => Get<string>("name", Read.Text); set => Set("name", value); }
        public IDictionary<string, string> Attrs { get => Get<IDictionary<string, string>>("attrs", Read.Map<string>(Read.Text)); set => Set("attrs", value); }
        public string Timezone { get => Get<string>("timezone", Read.Text); set => Set("timezone", value); }
        /// <summary>Sets the attribute <c>language</c>, which digests go by.</summary>
        public string Language { get => Get<string>("language", Read.Text); set => Set("language", value); }
        public bool? Notify { get => Get<bool?>("notify", Read.Optional<bool>(Read.Bool)); set => Set("notify", value); }
        public IList<Device> Devices { get => Get<IList<Device>>("devices", Read.List<Device>(Read.Model<Device>)); set => Set("devices", value); }
        public bool? Banned { get => Get<bool?>("banned", Read.Optional<bool>(Read.Bool)); set => Set("banned", value); }
        public string Visibility { get => Get<string>("visibility", Read.Text); set => Set("visibility", value); }
        /// <summary>When <c>attrs</c> took effect. It revises finished periods. Default: now.</summary>
        public string Since { get => Get<string>("since", Read.Text); set => Set("since", value); }
        /// <summary>Answer 404 rather than make it. The header <c>If-Match: *</c> says the same.</summary>
        public bool? MustExist { get => Get<bool?>("must_exist", Read.Optional<bool>(Read.Bool)); set => Set("must_exist", value); }
        /// <summary>Why, for the audit trail.</summary>
        public string Reason { get => Get<string>("reason", Read.Text); set => Set("reason", value); }
    }

    /// <summary>Give a finished period's awards now, without waiting for <c>settle_after</c>. It is safe to repeat.</summary>
    public sealed class SettleOptions : Model
    {
        /// <summary>Of the first window: its name, or a date inside it. Default: the last to finish.</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Why, for the audit trail.</summary>
        public string Reason { get => Get<string>("reason", Read.Text); set => Set("reason", value); }
    }

    /// <summary>Store one report durably, and return the player's standings.</summary>
    public sealed class SubmitOptions : Model
    {
        /// <summary>A number; or, if the board has that <c>format</c>, text such as 1:23:45.6 or 70%</summary>
        public decimal? Score { get => Get<decimal?>("score", Read.Optional<decimal>(Read.Decimal)); set => Set("score", value); }
        public string Id { get => Get<string>("id", Read.Text); set => Set("id", value); }
        /// <summary>RFC 3339, a time without an offset, or a bare date</summary>
        public string At { get => Get<string>("at", Read.Text); set => Set("at", value); }
        public IList<decimal> Tiebreak { get => Get<IList<decimal>>("tiebreak", Read.List<decimal>(Read.Decimal)); set => SetOneOrMany("tiebreak", value); }
        public string Part { get => Get<string>("part", Read.Text); set => Set("part", value); }
        public IDictionary<string, decimal> Metrics { get => Get<IDictionary<string, decimal>>("metrics", Read.Map<decimal>(Read.Decimal)); set => Set("metrics", value); }
        public object Meta { get => Get<object>("meta", Read.Any); set => Set("meta", value); }
        public string Name { get => Get<string>("name", Read.Text); set => Set("name", value); }
        public IDictionary<string, string> Attrs { get => Get<IDictionary<string, string>>("attrs", Read.Map<string>(Read.Text)); set => Set("attrs", value); }
        public bool? Backfill { get => Get<bool?>("backfill", Read.Optional<bool>(Read.Bool)); set => Set("backfill", value); }
        public string Outcome { get => Get<string>("outcome", Read.Text); set => Set("outcome", value); }
        /// <summary>List the friends whom it overtakes.</summary>
        public bool? Passed { get => Get<bool?>("passed", Read.Optional<bool>(Read.Bool)); set => Set("passed", value); }
        /// <summary>Store it only if <c>reports</c>, which <c>details</c> shows for the player, is this.</summary>
        public long? IfReports { get => Get<long?>("if_reports", Read.Optional<long>(Read.Long)); set => Set("if_reports", value); }
    }

    /// <summary>The best players, in order. Those who have no rank follow the last who has.</summary>
    public sealed class TopOptions : Model
    {
        /// <summary>Default: the board's first window.</summary>
        public string Window { get => Get<string>("window", Read.Text); set => Set("window", value); }
        /// <summary><c>current</c>, <c>previous</c>, a date inside the period, or its name. Default: "current".</summary>
        public string Period { get => Get<string>("period", Read.Text); set => Set("period", value); }
        /// <summary>Rank within one segment, such as <c>country:FR</c>. Repeat it for a joined one.</summary>
        public IList<string> Segment { get => Get<IList<string>>("segment", Read.List<string>(Read.Text)); set => Set("segment", value); }
        /// <summary>Add count, reports, parts and other details.</summary>
        public bool? Details { get => Get<bool?>("details", Read.Optional<bool>(Read.Bool)); set => Set("details", value); }
        /// <summary>Default: 10.</summary>
        public long? Limit { get => Get<long?>("limit", Read.Optional<long>(Read.Long)); set => Set("limit", value); }
        public long? Offset { get => Get<long?>("offset", Read.Optional<long>(Read.Long)); set => Set("offset", value); }
    }

    /// <summary>Undo a void. The report counts again, or waits for review again if it was never approved.</summary>
    public sealed class UnvoidOptions : Model
    {
        /// <summary>Why, for the audit trail.</summary>
        public string Reason { get => Get<string>("reason", Read.Text); set => Set("reason", value); }
    }

    /// <summary>Cancel a report, so that it counts nowhere. Sending it again does not bring it back.</summary>
    public sealed class VoidOptions : Model
    {
        /// <summary>Why, for the audit trail.</summary>
        public string Reason { get => Get<string>("reason", Read.Text); set => Set("reason", value); }
    }
}
