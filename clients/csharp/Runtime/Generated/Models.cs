// Generated from the OpenAPI document by `make client-types`. Do not edit.

using System;
using System.Collections.Generic;

namespace Laurels
{
    /// <summary>One player's reward for one period. <c>id</c> is unique, and the same after a restore, so pay by it.</summary>
    public sealed class Award : Model
    {
        public string Id => Get<string>("id", Read.Text);
        public string Board => Get<string>("board", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public long Rank => Get<long>("rank", Read.Long);
        public string Tier => Get<string>("tier", Read.Text);
        public object Reward => Get<object>("reward", Read.Any);
    }

    public sealed class Awards : Model
    {
        public IList<Award> Items => Get<IList<Award>>("awards", Read.List<Award>(Read.Model<Award>));
    }

    /// <summary><c>late</c> says how many of the counted and uncounted reports missed at least one window.</summary>
    public sealed class BatchResult : Model
    {
        public long Counted => Get<long>("counted", Read.Long);
        public long Duplicate => Get<long>("duplicate", Read.Long);
        public long Held => Get<long>("held", Read.Long);
        public long Late => Get<long>("late", Read.Long);
        public IList<Refusal> Refused => Get<IList<Refusal>>("refused", Read.List<Refusal>(Read.Model<Refusal>));
        public long Uncounted => Get<long>("uncounted", Read.Long);
        /// <summary>Reports whose <c>name</c> or <c>attrs</c> a limited key may not set.</summary>
        public long Ignored => Get<long>("ignored", Read.Long);
    }

    /// <summary>A report that gets a reply of its own.</summary>
    public sealed class BoardReport : Model
    {
        public string Player { get => Get<string>("player", Read.Text); set => Set("player", value); }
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
        public string Board { get => Get<string>("board", Read.Text); set => Set("board", value); }
        /// <summary>List the friends whom it overtakes.</summary>
        public bool? Passed { get => Get<bool?>("passed", Read.Optional<bool>(Read.Bool)); set => Set("passed", value); }
        /// <summary>Store it only if <c>reports</c>, which <c>details</c> shows for the player, is this.</summary>
        public long? IfReports { get => Get<long?>("if_reports", Read.Optional<long>(Read.Long)); set => Set("if_reports", value); }
    }

    /// <summary>A board's name with the rules in force.</summary>
    public sealed class BoardRules : Model
    {
        /// <summary>Shown to people. Default: the name.</summary>
        public string Title => Get<string>("title", Read.Text);
        /// <summary>Which of a player's reports in a period count. Default: "best".</summary>
        public string Keep => Get<string>("keep", Read.Text);
        /// <summary>Apply <c>keep</c> within each day or part, then sum.</summary>
        public string SumOver => Get<string>("sum_over", Read.Text);
        /// <summary><c>asc</c> when a lower score is better. Default: "desc".</summary>
        public string Order => Get<string>("order", Read.Text);
        /// <summary>Digits kept after the point. Can only be raised.</summary>
        public long Decimals => Get<long>("decimals", Read.Long);
        /// <summary>How scores are written. A duration is stored as seconds. Default: "number".</summary>
        public string Format => Get<string>("format", Read.Text);
        /// <summary>Shown after the score, such as <c>steps</c>.</summary>
        public string Unit => Get<string>("unit", Read.Text);
        /// <summary>The order of a second number that breaks ties, or a list of up to four.</summary>
        public IList<string> Tiebreak => Get<IList<string>>("tiebreak", Read.List<string>(Read.Text));
        /// <summary>Equal scores: the earlier wins, or they share a rank, as 1, 1, 3 or as 1, 1, 2. Default: "first".</summary>
        public string Ties => Get<string>("ties", Read.Text);
        /// <summary>With <c>sum_over</c>, only this many of the best add up.</summary>
        public long? BestParts => Get<long?>("best_parts", Read.Optional<long>(Read.Long));
        /// <summary>The fewest scores (with <c>sum_over</c>, parts or days) for a rank.</summary>
        public long? Qualify => Get<long?>("qualify", Read.Optional<long>(Read.Long));
        /// <summary>all, daily, weekly, monthly, yearly, season, lastNd, streakNd. The first is the default for reads.</summary>
        public IList<string> Windows => Get<IList<string>>("windows", Read.List<string>(Read.Text));
        /// <summary>Named periods, merged by name.</summary>
        public IList<Season> Seasons => Get<IList<Season>>("seasons", Read.List<Season>(Read.Model<Season>));
        /// <summary>The IANA zone in which periods begin. Default: "UTC".</summary>
        public string Timezone => Get<string>("timezone", Read.Text);
        /// <summary>When a day begins, as HH:MM. Default: "00:00".</summary>
        public string DayStart => Get<string>("day_start", Read.Text);
        /// <summary>The first day of a week. Default: "monday".</summary>
        public string WeekStart => Get<string>("week_start", Read.Text);
        /// <summary>Each player's own time zone decides their day.</summary>
        public bool LocalDays => Get<bool>("local_days", Read.Bool);
        /// <summary>Seconds after its end that a period still takes reports. Default: an hour, or three days with <c>sum_over: day</c> or <c>local_days</c>. With <c>league</c>, 0.</summary>
        public long? Grace => Get<long?>("grace", Read.Optional<long>(Read.Long));
        /// <summary>Player attributes to rank within. <c>gender+age</c> joins two.</summary>
        public IList<string> Segments => Get<IList<string>>("segments", Read.List<string>(Read.Text));
        /// <summary>Player attributes that entries carry in <c>attrs</c>, such as an avatar.</summary>
        public IList<string> Show => Get<IList<string>>("show", Read.List<string>(Read.Text));
        /// <summary>Labels for standings, best first.</summary>
        public IList<Tier> Tiers => Get<IList<Tier>>("tiers", Read.List<Tier>(Read.Model<Tier>));
        /// <summary>Seconds after a period finishes that its awards are given. Default: 3600.</summary>
        public long SettleAfter => Get<long>("settle_after", Read.Long);
        /// <summary>Groups with promotion and demotion, in the first window.</summary>
        public League League => Get<League>("league", Read.Model<League>);
        /// <summary>The score is the weighted sum of a report's metrics.</summary>
        public IDictionary<string, decimal> Weights => Get<IDictionary<string, decimal>>("weights", Read.Map<decimal>(Read.Decimal));
        /// <summary>A report below this is refused.</summary>
        public decimal? MinScore => Get<decimal?>("min_score", Read.Optional<decimal>(Read.Decimal));
        /// <summary>A report above this is refused.</summary>
        public decimal? MaxScore => Get<decimal?>("max_score", Read.Optional<decimal>(Read.Decimal));
        /// <summary>A report better than this is held until approved.</summary>
        public decimal? ReviewBeyond => Get<decimal?>("review_beyond", Read.Optional<decimal>(Read.Decimal));
        /// <summary>Reports a player may send in an hour.</summary>
        public long? MaxPerHour => Get<long?>("max_per_hour", Read.Optional<long>(Read.Long));
        /// <summary>Whose reports the board takes. Default: "anyone".</summary>
        public string Entry => Get<string>("entry", Read.Text);
        /// <summary>How many players may join.</summary>
        public long? MaxMembers => Get<long?>("max_members", Read.Optional<long>(Read.Long));
        /// <summary>Reports a player may send in a period of the first window.</summary>
        public long? MaxAttempts => Get<long?>("max_attempts", Read.Optional<long>(Read.Long));
        /// <summary>Seasons that recur, each named by its start.</summary>
        public Schedule Schedule => Get<Schedule>("schedule", Read.Model<Schedule>);
        /// <summary>Callers without a key, and digests, see only earlier reports. It may be <c>now</c>.</summary>
        public string FreezeAt => Get<string>("freeze_at", Read.Text);
        /// <summary>Segments whose totals credit each report to the player's team at that time.</summary>
        public IList<string> Teams => Get<IList<string>>("teams", Read.List<string>(Read.Text));
        /// <summary>Days to keep reports. Older ones are compacted, or refused. Default: for ever.</summary>
        public long? RetainDays => Get<long?>("retain_days", Read.Optional<long>(Read.Long));
        /// <summary>How many top players a compacted period keeps. Default: 1000.</summary>
        public long History => Get<long>("history", Read.Long);
        /// <summary>Readable without a key.</summary>
        public bool Public => Get<bool>("public", Read.Bool);
        /// <summary>Which built-in rules apply. A new board has the latest; <c>rewrite</c> upgrades one. Default: 1.</summary>
        public long Edition => Get<long>("edition", Read.Long);
        /// <summary>Whose players it ranks. Fixed when the board is made. Default: "default".</summary>
        public string Game => Get<string>("game", Read.Text);
        public string Board => Get<string>("board", Read.Text);
    }

    /// <summary><c>next</c> is given if <c>limit</c> left some out. Send it as <c>after</c> to get the next page.</summary>
    public sealed class Boards : Model
    {
        public IList<BoardRules> Items => Get<IList<BoardRules>>("boards", Read.List<BoardRules>(Read.Model<BoardRules>));
        public string Next => Get<string>("next", Read.Text);
    }

    /// <summary>The players whose score is from <c>low</c> to <c>high</c>, both included.</summary>
    public sealed class Bucket : Model
    {
        public decimal Low => Get<decimal>("low", Read.Decimal);
        public decimal High => Get<decimal>("high", Read.Decimal);
        public long Players => Get<long>("players", Read.Long);
    }

    /// <summary><c>duplicate</c> means that this same claim was made before.</summary>
    public sealed class Claimed : Model
    {
        public string Status => Get<string>("status", Read.Text);
        public Award Award => Get<Award>("award", Read.Model<Award>);
    }

    /// <summary>A push address. FCM has two kinds: a registration <c>token</c>, or an installation id (<c>fid</c>).</summary>
    public sealed class Device : Model
    {
        public string Channel { get => Get<string>("channel", Read.Text); set => Set("channel", value); }
        public string Address { get => Get<string>("address", Read.Text); set => Set("address", value); }
        /// <summary>Default: "token".</summary>
        public string Kind { get => Get<string>("kind", Read.Text); set => Set("kind", value); }
    }

    /// <summary>Some of the messages of a digest's run.</summary>
    public sealed class DigestEvent : Model
    {
        public string Type => Get<string>("type", Read.Text);
        public DateTimeOffset Timestamp => Get<DateTimeOffset>("timestamp", Read.Time);
        public MessageBatch Data => Get<MessageBatch>("data", Read.Model<MessageBatch>);
    }

    /// <summary>A row of a board. <c>player</c> is null for someone else who is anonymous. <c>rank</c> is null for a player who is private, has not qualified or has an <c>outcome</c>. <c>score</c> is null for one who has only an outcome.</summary>
    public sealed class Entry : Model
    {
        public long? Rank => Get<long?>("rank", Read.Optional<long>(Read.Long));
        public string Player => Get<string>("player", Read.Text);
        public decimal? Score => Get<decimal?>("score", Read.Optional<decimal>(Read.Decimal));
        public DateTimeOffset At => Get<DateTimeOffset>("at", Read.Time);
        public long? GlobalRank => Get<long?>("global_rank", Read.Optional<long>(Read.Long));
        public string Name => Get<string>("name", Read.Text);
        public object Meta => Get<object>("meta", Read.Any);
        public IList<decimal> Tiebreak => Get<IList<decimal>>("tiebreak", Read.List<decimal>(Read.Decimal));
        public string Tier => Get<string>("tier", Read.Text);
        public decimal? LastScore => Get<decimal?>("last_score", Read.Optional<decimal>(Read.Decimal));
        public DateTimeOffset? LastAt => Get<DateTimeOffset?>("last_at", Read.Optional<DateTimeOffset>(Read.Time));
        public long? Count => Get<long?>("count", Read.Optional<long>(Read.Long));
        public IDictionary<string, decimal> Parts => Get<IDictionary<string, decimal>>("parts", Read.Map<decimal>(Read.Decimal));
        public string Display => Get<string>("display", Read.Text);
        public string Outcome => Get<string>("outcome", Read.Text);
        public IDictionary<string, decimal> Metrics => Get<IDictionary<string, decimal>>("metrics", Read.Map<decimal>(Read.Decimal));
        public long? Streak => Get<long?>("streak", Read.Optional<long>(Read.Long));
        public long? Reports => Get<long?>("reports", Read.Optional<long>(Read.Long));
        public IDictionary<string, string> Attrs => Get<IDictionary<string, string>>("attrs", Read.Map<string>(Read.Text));
        public string Zone => Get<string>("zone", Read.Text);
    }

    public sealed class FriendList : Model
    {
        public string Player => Get<string>("player", Read.Text);
        public IList<string> Friends => Get<IList<string>>("friends", Read.List<string>(Read.Text));
    }

    /// <summary>Ranked among friends. Under overload it is <c>partial</c>: no entries, and only the score in <c>me</c>.</summary>
    public sealed class FriendsPage : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public string Window => Get<string>("window", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public string State => Get<string>("state", Read.Text);
        public long? Revision => Get<long?>("revision", Read.Optional<long>(Read.Long));
        public long Total => Get<long>("total", Read.Long);
        public IList<Entry> Entries => Get<IList<Entry>>("entries", Read.List<Entry>(Read.Model<Entry>));
        public Entry Me => Get<Entry>("me", Read.Model<Entry>);
        public bool? Partial => Get<bool?>("partial", Read.Optional<bool>(Read.Bool));
        public bool? Frozen => Get<bool?>("frozen", Read.Optional<bool>(Read.Bool));
    }

    public sealed class Histogram : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public string Window => Get<string>("window", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public string State => Get<string>("state", Read.Text);
        public long? Revision => Get<long?>("revision", Read.Optional<long>(Read.Long));
        public long Total => Get<long>("total", Read.Long);
        public IList<Bucket> Buckets => Get<IList<Bucket>>("buckets", Read.List<Bucket>(Read.Model<Bucket>));
        public bool? Frozen => Get<bool?>("frozen", Read.Optional<bool>(Read.Bool));
    }

    /// <summary>A player's rank among the <c>total</c> of one period.</summary>
    public sealed class HistoryEntry : Model
    {
        public string Period => Get<string>("period", Read.Text);
        public long Rank => Get<long>("rank", Read.Long);
        public decimal Score => Get<decimal>("score", Read.Decimal);
        public long Total => Get<long>("total", Read.Long);
        public string Display => Get<string>("display", Read.Text);
    }

    /// <summary>Small groups in divisions. When a period ends, each group's best go up and its worst go down.</summary>
    public sealed class League : Model
    {
        /// <summary>Seats in a group.</summary>
        public long Size { get => Get<long>("size", Read.Long); set => Set("size", value); }
        /// <summary>Their names, lowest first.</summary>
        public IList<string> Divisions { get => Get<IList<string>>("divisions", Read.List<string>(Read.Text)); set => Set("divisions", value); }
        /// <summary>How many of a full group go up.</summary>
        public long? Promote { get => Get<long?>("promote", Read.Optional<long>(Read.Long)); set => Set("promote", value); }
        /// <summary>How many of a full group go down.</summary>
        public long? Demote { get => Get<long?>("demote", Read.Optional<long>(Read.Long)); set => Set("demote", value); }
    }

    /// <summary><c>total</c> counts the groups. Each is a page whose own <c>zone</c> is null.</summary>
    public sealed class LeagueGroups : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public long Total => Get<long>("total", Read.Long);
        public IList<LeaguePage> Groups => Get<IList<LeaguePage>>("groups", Read.List<LeaguePage>(Read.Model<LeaguePage>));
    }

    /// <summary>A group, ranked among its own players. <c>total</c> counts the ranked, and <c>seated</c> everyone. <c>group</c> is null for a player who has no seat. <c>zone</c> is the player's own, even if they have no entry.</summary>
    public sealed class LeaguePage : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public string Window => Get<string>("window", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public string State => Get<string>("state", Read.Text);
        public long? Revision => Get<long?>("revision", Read.Optional<long>(Read.Long));
        public long Total => Get<long>("total", Read.Long);
        public IList<Entry> Entries => Get<IList<Entry>>("entries", Read.List<Entry>(Read.Model<Entry>));
        public string Division => Get<string>("division", Read.Text);
        public long? Group => Get<long?>("group", Read.Optional<long>(Read.Long));
        public long? Seated => Get<long?>("seated", Read.Optional<long>(Read.Long));
        public string Zone => Get<string>("zone", Read.Text);
        public bool? Frozen => Get<bool?>("frozen", Read.Optional<bool>(Read.Bool));
    }

    /// <summary><c>joined</c> is null for a player who is not a member. Such a player can still be disqualified. On a board with a league, <c>division</c> is that of the player's latest seat, move or assignment.</summary>
    public sealed class Member : Model
    {
        public string Player => Get<string>("player", Read.Text);
        public DateTimeOffset? Joined => Get<DateTimeOffset?>("joined", Read.Optional<DateTimeOffset>(Read.Time));
        public bool Disqualified => Get<bool>("disqualified", Read.Bool);
        public string Division => Get<string>("division", Read.Text);
    }

    public sealed class Members : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public long Total => Get<long>("total", Read.Long);
        public IList<Member> Items => Get<IList<Member>>("members", Read.List<Member>(Read.Model<Member>));
    }

    /// <summary>One player's message. <c>total</c>, the number of ranked players, is present when <c>rank</c> is.</summary>
    public sealed class Message : Model
    {
        public string Id => Get<string>("id", Read.Text);
        public string Player => Get<string>("player", Read.Text);
        public decimal Score => Get<decimal>("score", Read.Decimal);
        public string Text => Get<string>("text", Read.Text);
        public string Name => Get<string>("name", Read.Text);
        public long? Rank => Get<long?>("rank", Read.Optional<long>(Read.Long));
        public long? Total => Get<long?>("total", Read.Optional<long>(Read.Long));
        public long? FriendRank => Get<long?>("friend_rank", Read.Optional<long>(Read.Long));
        public long? Movement => Get<long?>("movement", Read.Optional<long>(Read.Long));
        public string Display => Get<string>("display", Read.Text);
        public string Leader => Get<string>("leader", Read.Text);
        public string Division => Get<string>("division", Read.Text);
        public long? Streak => Get<long?>("streak", Read.Optional<long>(Read.Long));
    }

    public sealed class MessageBatch : Model
    {
        public string Digest => Get<string>("digest", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public string Run => Get<string>("run", Read.Text);
        public IList<Message> Messages => Get<IList<Message>>("messages", Read.List<Message>(Read.Model<Message>));
    }

    public sealed class Page : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public string Window => Get<string>("window", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public string State => Get<string>("state", Read.Text);
        public long? Revision => Get<long?>("revision", Read.Optional<long>(Read.Long));
        public long Total => Get<long>("total", Read.Long);
        public IList<Entry> Entries => Get<IList<Entry>>("entries", Read.List<Entry>(Read.Model<Entry>));
        public bool? Frozen => Get<bool?>("frozen", Read.Optional<bool>(Read.Bool));
    }

    /// <summary>A <c>pending</c> period has finished, and has yet to settle wholly. <c>total</c> counts the awards.</summary>
    public sealed class PeriodAwards : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public string State => Get<string>("state", Read.Text);
        public long Total => Get<long>("total", Read.Long);
        public IList<Winner> Awards => Get<IList<Winner>>("awards", Read.List<Winner>(Read.Model<Winner>));
    }

    /// <summary>Something has happened to a period of a board.</summary>
    public sealed class PeriodEvent : Model
    {
        public string Type => Get<string>("type", Read.Text);
        public DateTimeOffset Timestamp => Get<DateTimeOffset>("timestamp", Read.Time);
        public PeriodResults Data => Get<PeriodResults>("data", Read.Model<PeriodResults>);
    }

    /// <summary><c>end</c> is exclusive. The period <c>all</c> has neither bound.</summary>
    public sealed class PeriodInfo : Model
    {
        public string Period => Get<string>("period", Read.Text);
        public string State => Get<string>("state", Read.Text);
        public DateTimeOffset? Start => Get<DateTimeOffset?>("start", Read.Optional<DateTimeOffset>(Read.Time));
        public DateTimeOffset? End => Get<DateTimeOffset?>("end", Read.Optional<DateTimeOffset>(Read.Time));
        public long? Revision => Get<long?>("revision", Read.Optional<long>(Read.Long));
    }

    /// <summary>A period's top 100 as the event is sent. <c>held</c> counts the board's reports that await approval.</summary>
    public sealed class PeriodResults : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public string Window => Get<string>("window", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public string State => Get<string>("state", Read.Text);
        public long? Revision => Get<long?>("revision", Read.Optional<long>(Read.Long));
        public long Total => Get<long>("total", Read.Long);
        public IList<Entry> Entries => Get<IList<Entry>>("entries", Read.List<Entry>(Read.Model<Entry>));
        public long? Unranked => Get<long?>("unranked", Read.Optional<long>(Read.Long));
        public bool? Frozen => Get<bool?>("frozen", Read.Optional<bool>(Read.Bool));
        public long Held => Get<long>("held", Read.Long);
    }

    /// <summary><c>awards</c> is how many this call gave. A league's <c>groups_waiting</c> have held reports.</summary>
    public sealed class PeriodSettled : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public long Awards => Get<long>("awards", Read.Long);
        public long GroupsWaiting => Get<long>("groups_waiting", Read.Long);
    }

    /// <summary>The periods that have reports, newest first, with what a page needs to offer the others. <c>upcoming</c> is the next season to begin. A <c>frozen</c> reply has the <c>freeze_at</c> in <c>frozen_at</c>. Only a key gets <c>reports</c>: how many the board has stored, void and compacted ones included.</summary>
    public sealed class Periods : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public string Title => Get<string>("title", Read.Text);
        public string Window => Get<string>("window", Read.Text);
        public IList<string> Windows => Get<IList<string>>("windows", Read.List<string>(Read.Text));
        public IList<string> Segments => Get<IList<string>>("segments", Read.List<string>(Read.Text));
        public PeriodInfo Current => Get<PeriodInfo>("current", Read.Model<PeriodInfo>);
        public long Total => Get<long>("total", Read.Long);
        public IList<PeriodInfo> Items => Get<IList<PeriodInfo>>("periods", Read.List<PeriodInfo>(Read.Model<PeriodInfo>));
        public Scoring Scoring => Get<Scoring>("scoring", Read.Model<Scoring>);
        public PeriodInfo Upcoming => Get<PeriodInfo>("upcoming", Read.Model<PeriodInfo>);
        public DateTimeOffset? FrozenAt => Get<DateTimeOffset?>("frozen_at", Read.Optional<DateTimeOffset>(Read.Time));
        public long? Reports => Get<long?>("reports", Read.Optional<long>(Read.Long));
        public bool? Frozen => Get<bool?>("frozen", Read.Optional<bool>(Read.Bool));
    }

    /// <summary>It is <c>partial</c> if a key may not see all of it. The hidden fields then show their defaults.</summary>
    public sealed class Player : Model
    {
        public string Id => Get<string>("player", Read.Text);
        public string Name => Get<string>("name", Read.Text);
        public IDictionary<string, string> Attrs => Get<IDictionary<string, string>>("attrs", Read.Map<string>(Read.Text));
        public string Timezone => Get<string>("timezone", Read.Text);
        public bool Notify => Get<bool>("notify", Read.Bool);
        public IList<Device> Devices => Get<IList<Device>>("devices", Read.List<Device>(Read.Model<Device>));
        public bool Banned => Get<bool>("banned", Read.Bool);
        public string Visibility => Get<string>("visibility", Read.Text);
        public bool? Partial => Get<bool?>("partial", Read.Optional<bool>(Read.Bool));
    }

    /// <summary>Each has its <c>board</c>. <c>next</c> is given if <c>limit</c> left some out. Send it as <c>after</c> for the rest.</summary>
    public sealed class PlayerStandings : Model
    {
        public IList<Standing> Standings => Get<IList<Standing>>("standings", Read.List<Standing>(Read.Model<Standing>));
        public string Next => Get<string>("next", Read.Text);
    }

    public sealed class Players : Model
    {
        public IList<Player> Items => Get<IList<Player>>("players", Read.List<Player>(Read.Model<Player>));
    }

    /// <summary>A player's rank and kept score just before a report.</summary>
    public sealed class Previous : Model
    {
        public long Rank => Get<long>("rank", Read.Long);
        public decimal Score => Get<decimal>("score", Read.Decimal);
    }

    public sealed class RankHistory : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public string Window => Get<string>("window", Read.Text);
        public IList<HistoryEntry> Entries => Get<IList<HistoryEntry>>("entries", Read.List<HistoryEntry>(Read.Model<HistoryEntry>));
        public bool? Frozen => Get<bool?>("frozen", Read.Optional<bool>(Read.Bool));
    }

    public sealed class Refusal : Model
    {
        public long Index => Get<long>("index", Read.Long);
        public string Code => Get<string>("code", Read.Text);
        public string Detail => Get<string>("detail", Read.Text);
    }

    /// <summary>A score or an <c>outcome</c>. <c>name</c> and <c>attrs</c> update the player; only an admin may set <c>backfill</c>.</summary>
    public sealed class Report : Model
    {
        public string Player { get => Get<string>("player", Read.Text); set => Set("player", value); }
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
    }

    /// <summary>Seasons that recur. Each starts when <c>cron</c> matches in the board's zone, and lasts <c>hours</c>.</summary>
    public sealed class Schedule : Model
    {
        /// <summary>When each starts, such as <c>0 18 * * fri</c>.</summary>
        public string Cron { get => Get<string>("cron", Read.Text); set => Set("cron", value); }
        /// <summary>How long each lasts.</summary>
        public decimal Hours { get => Get<decimal>("hours", Read.Decimal); set => Set("hours", value); }
    }

    /// <summary>What a new player would get. <c>total</c> includes them.</summary>
    public sealed class ScoreRank : Model
    {
        public long Rank => Get<long>("rank", Read.Long);
        public long Total => Get<long>("total", Read.Long);
        public double Percentile => Get<double>("percentile", Read.Double);
        public bool? Frozen => Get<bool?>("frozen", Read.Optional<bool>(Read.Bool));
    }

    /// <summary>The rules that a page needs to lay out a table. <c>metrics</c> are the names in <c>weights</c>.</summary>
    public sealed class Scoring : Model
    {
        public string Order => Get<string>("order", Read.Text);
        public string Format => Get<string>("format", Read.Text);
        public string Unit => Get<string>("unit", Read.Text);
        public string SumOver => Get<string>("sum_over", Read.Text);
        public IList<string> Metrics => Get<IList<string>>("metrics", Read.List<string>(Read.Text));
        public IList<string> Show => Get<IList<string>>("show", Read.List<string>(Read.Text));
        public bool League => Get<bool>("league", Read.Bool);
    }

    /// <summary>A named period. <c>end</c> is exclusive. Sending a name with both bounds null removes that season.</summary>
    public sealed class Season : Model
    {
        public string Name { get => Get<string>("name", Read.Text); set => Set("name", value); }
        /// <summary>RFC 3339, a time without an offset, or a bare date</summary>
        public string Start { get => Get<string>("start", Read.Text); set => Set("start", value); }
        /// <summary>RFC 3339, a time without an offset, or a bare date</summary>
        public string End { get => Get<string>("end", Read.Text); set => Set("end", value); }
    }

    public sealed class SegmentEntry : Model
    {
        public long Rank => Get<long>("rank", Read.Long);
        public string Segment => Get<string>("segment", Read.Text);
        public decimal Score => Get<decimal>("score", Read.Decimal);
        public long Players => Get<long>("players", Read.Long);
        public string Display => Get<string>("display", Read.Text);
    }

    public sealed class SegmentsPage : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public string Window => Get<string>("window", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public string State => Get<string>("state", Read.Text);
        public long? Revision => Get<long?>("revision", Read.Optional<long>(Read.Long));
        public long Total => Get<long>("total", Read.Long);
        public IList<SegmentEntry> Entries => Get<IList<SegmentEntry>>("entries", Read.List<SegmentEntry>(Read.Model<SegmentEntry>));
        public string Combine => Get<string>("combine", Read.Text);
        public bool? Frozen => Get<bool?>("frozen", Read.Optional<bool>(Read.Bool));
    }

    /// <summary>A player's kept score and rank in one period. With <c>approx</c>, the rank may be out by <c>error</c>. Only the reply to a report has <c>improved</c> and <c>previous</c>. Only the first window has <c>attempts_left</c>. Only a list across boards has <c>board</c>.</summary>
    public sealed class Standing : Model
    {
        public long? Rank => Get<long?>("rank", Read.Optional<long>(Read.Long));
        public string Player => Get<string>("player", Read.Text);
        public decimal? Score => Get<decimal?>("score", Read.Optional<decimal>(Read.Decimal));
        public DateTimeOffset At => Get<DateTimeOffset>("at", Read.Time);
        public long? GlobalRank => Get<long?>("global_rank", Read.Optional<long>(Read.Long));
        public string Name => Get<string>("name", Read.Text);
        public object Meta => Get<object>("meta", Read.Any);
        public IList<decimal> Tiebreak => Get<IList<decimal>>("tiebreak", Read.List<decimal>(Read.Decimal));
        public string Tier => Get<string>("tier", Read.Text);
        public decimal? LastScore => Get<decimal?>("last_score", Read.Optional<decimal>(Read.Decimal));
        public DateTimeOffset? LastAt => Get<DateTimeOffset?>("last_at", Read.Optional<DateTimeOffset>(Read.Time));
        public long? Count => Get<long?>("count", Read.Optional<long>(Read.Long));
        public IDictionary<string, decimal> Parts => Get<IDictionary<string, decimal>>("parts", Read.Map<decimal>(Read.Decimal));
        public string Display => Get<string>("display", Read.Text);
        public string Outcome => Get<string>("outcome", Read.Text);
        public IDictionary<string, decimal> Metrics => Get<IDictionary<string, decimal>>("metrics", Read.Map<decimal>(Read.Decimal));
        public long? Streak => Get<long?>("streak", Read.Optional<long>(Read.Long));
        public long? Reports => Get<long?>("reports", Read.Optional<long>(Read.Long));
        public IDictionary<string, string> Attrs => Get<IDictionary<string, string>>("attrs", Read.Map<string>(Read.Text));
        public string Zone => Get<string>("zone", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public long Total => Get<long>("total", Read.Long);
        public double? Percentile => Get<double?>("percentile", Read.Optional<double>(Read.Double));
        public long? Error => Get<long?>("error", Read.Optional<long>(Read.Long));
        public bool? Improved => Get<bool?>("improved", Read.Optional<bool>(Read.Bool));
        public Previous Previous => Get<Previous>("previous", Read.Model<Previous>);
        public long? Revision => Get<long?>("revision", Read.Optional<long>(Read.Long));
        public long? AttemptsLeft => Get<long?>("attempts_left", Read.Optional<long>(Read.Long));
        public bool? Frozen => Get<bool?>("frozen", Read.Optional<bool>(Read.Bool));
        public string Board => Get<string>("board", Read.Text);
    }

    /// <summary><c>at</c> is null for an imported row that had no time, and <c>score</c> for an outcome. A list of a player's reports adds <c>late</c>, the windows that it came too late for, and <c>uncounted</c> if it belongs to no period.</summary>
    public sealed class StoredReport : Model
    {
        public string Player => Get<string>("player", Read.Text);
        public string Id => Get<string>("id", Read.Text);
        public decimal? Score => Get<decimal?>("score", Read.Optional<decimal>(Read.Decimal));
        public DateTimeOffset? At => Get<DateTimeOffset?>("at", Read.Optional<DateTimeOffset>(Read.Time));
        public DateTimeOffset Received => Get<DateTimeOffset>("received", Read.Time);
        public string Status => Get<string>("status", Read.Text);
        public string Outcome => Get<string>("outcome", Read.Text);
        public IList<decimal> Tiebreak => Get<IList<decimal>>("tiebreak", Read.List<decimal>(Read.Decimal));
        public string Part => Get<string>("part", Read.Text);
        public IDictionary<string, decimal> Metrics => Get<IDictionary<string, decimal>>("metrics", Read.Map<decimal>(Read.Decimal));
        public object Meta => Get<object>("meta", Read.Any);
        public bool? Backfill => Get<bool?>("backfill", Read.Optional<bool>(Read.Bool));
        public string OnlyWindow => Get<string>("only_window", Read.Text);
        public IList<string> Late => Get<IList<string>>("late", Read.List<string>(Read.Text));
        public bool? Uncounted => Get<bool?>("uncounted", Read.Optional<bool>(Read.Bool));
    }

    public sealed class StoredReports : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public long Total => Get<long>("total", Read.Long);
        public IList<StoredReport> Scores => Get<IList<StoredReport>>("scores", Read.List<StoredReport>(Read.Model<StoredReport>));
        public bool? Frozen => Get<bool?>("frozen", Read.Optional<bool>(Read.Bool));
    }

    /// <summary><c>standings</c> are for the report's own periods. <c>late</c> lists the windows whose period had finished.</summary>
    public sealed class Submitted : Model
    {
        public string Status => Get<string>("status", Read.Text);
        public string Id => Get<string>("id", Read.Text);
        public IDictionary<string, Standing> Standings => Get<IDictionary<string, Standing>>("standings", Read.Map<Standing>(Read.Model<Standing>));
        public IList<string> Late => Get<IList<string>>("late", Read.List<string>(Read.Text));
        public IList<string> Passed => Get<IList<string>>("passed", Read.List<string>(Read.Text));
        /// <summary>The fields that a limited key may not set for this player.</summary>
        public IList<string> Ignored => Get<IList<string>>("ignored", Read.List<string>(Read.Text));
    }

    public sealed class SubmittedTogether : Model
    {
        public IList<Submitted> Results => Get<IList<Submitted>>("results", Read.List<Submitted>(Read.Model<Submitted>));
    }

    /// <summary>A label for players who reach a score, a rank or a top percentage. Give one of the three.</summary>
    public sealed class Tier : Model
    {
        public string Name { get => Get<string>("name", Read.Text); set => Set("name", value); }
        public decimal? Score { get => Get<decimal?>("score", Read.Optional<decimal>(Read.Decimal)); set => Set("score", value); }
        public long? TopRank { get => Get<long?>("top_rank", Read.Optional<long>(Read.Long)); set => Set("top_rank", value); }
        public decimal? TopPercent { get => Get<decimal?>("top_percent", Read.Optional<decimal>(Read.Decimal)); set => Set("top_percent", value); }
        /// <summary>In a league, the only division that has it.</summary>
        public string Division { get => Get<string>("division", Read.Text); set => Set("division", value); }
        /// <summary>Any JSON. Each player in the tier is awarded it when a period settles.</summary>
        public object Reward { get => Get<object>("reward", Read.Any); set => Set("reward", value); }
    }

    public sealed class Token : Model
    {
        public string Value => Get<string>("token", Read.Text);
        public DateTimeOffset Expires => Get<DateTimeOffset>("expires", Read.Time);
    }

    /// <summary><c>unranked</c> is how many are listed after the ranked. It is given once a page reaches the last ranked.</summary>
    public sealed class TopPage : Model
    {
        public string Board => Get<string>("board", Read.Text);
        public string Window => Get<string>("window", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public string State => Get<string>("state", Read.Text);
        public long? Revision => Get<long?>("revision", Read.Optional<long>(Read.Long));
        public long Total => Get<long>("total", Read.Long);
        public IList<Entry> Entries => Get<IList<Entry>>("entries", Read.List<Entry>(Read.Model<Entry>));
        public long? Unranked => Get<long?>("unranked", Read.Optional<long>(Read.Long));
        public bool? Frozen => Get<bool?>("frozen", Read.Optional<bool>(Read.Bool));
    }

    /// <summary>An award, with its player and what has become of it.</summary>
    public sealed class Winner : Model
    {
        public string Id => Get<string>("id", Read.Text);
        public string Board => Get<string>("board", Read.Text);
        public string Period => Get<string>("period", Read.Text);
        public long Rank => Get<long>("rank", Read.Long);
        public string Tier => Get<string>("tier", Read.Text);
        public object Reward => Get<object>("reward", Read.Any);
        public string Player => Get<string>("player", Read.Text);
        public string Name => Get<string>("name", Read.Text);
        public string Status => Get<string>("status", Read.Text);
    }
}
