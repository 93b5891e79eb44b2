using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Laurels
{
    /// <summary>The calls on one board. Get it from LaurelsClient.Board or LaurelsClient.SetBoardAsync.</summary>
    public sealed class Board
    {
        readonly Transport transport;

        internal Board(Transport transport, string name)
        {
            this.transport = transport;
            Name = name;
        }

        public string Name { get; }

        /// <summary>The rules in force.</summary>
        public Task<BoardRules> RulesAsync(
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<BoardRules>(To(Routes.GetBoard), cancellation);

        /// <summary>Stores one report durably, and returns the player's standings. A repeated Id counts once.</summary>
        public Task<Submitted> SubmitAsync(
            string player, decimal? score, SubmitOptions options = null,
            CancellationToken cancellation = default(CancellationToken))
        {
            string id = options?.Id ?? Request.NewId();
            Request request = To(Routes.Submit, options).With("player", player).With("id", id);
            return transport.CallAsync<Submitted>(score == null ? request : request.With("score", score), cancellation);
        }

        /// <summary>Stores any number of reports, 10,000 in each commit. An invalid one is listed in Refused.</summary>
        public Task<BatchResult> SubmitManyAsync(
            IEnumerable<Report> reports, CancellationToken cancellation = default(CancellationToken)) =>
            new Batches(transport, Name, cancellation).SubmitAsync(reports);

        /// <summary>The best players, in order. Those who have no rank follow the last who has.</summary>
        public Task<TopPage> TopAsync(
            TopOptions options = null, CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<TopPage>(To(Routes.Top, options), cancellation);

        /// <summary>One player's standing, or null if they have none.</summary>
        public async Task<Standing> RankAsync(
            string player, RankOptions options = null, CancellationToken cancellation = default(CancellationToken))
        {
            try
            {
                Request request = To(Routes.Rank, options).With("player", player);
                return await transport.CallAsync<Standing>(request, cancellation).ConfigureAwait(false);
            }
            catch (LaurelsException error) when (error.Code == ErrorCodes.NotRanked)
            {
                return null;
            }
        }

        /// <summary>The standings of any number of players, in the order asked, without the unranked.</summary>
        public Task<Page> RanksAsync(
            IEnumerable<string> players, RanksOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            new Batches(transport, Name, cancellation).RanksAsync(players, options);

        /// <summary>A player, with up to Span others on each side.</summary>
        public Task<Page> AroundAsync(
            string player, AroundOptions options = null, CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<Page>(To(Routes.Around, options).With("player", player), cancellation);

        /// <summary>A player ranked among their friends.</summary>
        public Task<FriendsPage> FriendsAsync(
            string player, FriendsOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<FriendsPage>(To(Routes.Friends, options).With("player", player), cancellation);

        /// <summary>The rank that a new player would get with this score.</summary>
        public Task<ScoreRank> RankOfScoreAsync(
            decimal score, RankOfScoreOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<ScoreRank>(To(Routes.RankOfScore, options).With("score", score), cancellation);

        /// <summary>Ranks the values of one attribute, such as guilds, by their players' combined scores.</summary>
        public Task<SegmentsPage> SegmentsAsync(
            string attr, SegmentsOptions options = null, CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<SegmentsPage>(To(Routes.Segments, options).With("attr", attr), cancellation);

        /// <summary>The distribution of scores, in up to Buckets ranges of equal width, lowest first.</summary>
        public Task<Histogram> HistogramAsync(
            GetHistogramOptions options = null, CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<Histogram>(To(Routes.GetHistogram, options), cancellation);

        /// <summary>The periods of a window that have reports, newest first.</summary>
        public Task<Periods> PeriodsAsync(
            ListPeriodsOptions options = null, CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<Periods>(To(Routes.ListPeriods, options), cancellation);

        /// <summary>Up to 20 ranked players: the one whose id is q, then those whose names match it.</summary>
        public Task<Page> SearchAsync(
            string q, SearchOptions options = null, CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<Page>(To(Routes.Search, options).With("q", q), cancellation);

        /// <summary>A player's rank and score in the latest periods in which they are ranked.</summary>
        public Task<RankHistory> HistoryAsync(
            string player, GetHistoryOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<RankHistory>(To(Routes.GetHistory, options).With("player", player), cancellation);

        /// <summary>A player's group in the board's league, or just their division if they have no seat.</summary>
        public Task<LeaguePage> LeagueAsync(
            string player, GetLeagueOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<LeaguePage>(To(Routes.GetLeague, options).With("player", player), cancellation);

        /// <summary>The top, now and whenever it changes. It outlasts outages; dispose of it to stop.</summary>
        public LiveStream<TopPage> Live(LiveOptions options = null) =>
            new LiveStream<TopPage>(transport, To(Routes.Live, options).With("player", null));

        /// <summary>Like Live, for one player's standing. It is null while they have none.</summary>
        public LiveStream<Standing> LiveRank(string player, LiveOptions options = null) =>
            new LiveStream<Standing>(transport, To(Routes.Live, options).With("player", player ?? string.Empty));

        /// <summary>A player's reports, newest first.</summary>
        public Task<StoredReports> ReportsAsync(
            string player, ListReportsOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<StoredReports>(To(Routes.ListReports, options).With("player", player), cancellation);

        /// <summary>The reports that wait for review, oldest first.</summary>
        public Task<StoredReports> HeldAsync(
            ListHeldOptions options = null, CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<StoredReports>(To(Routes.ListHeld, options), cancellation);

        /// <summary>Counts a held report, as of when it was received.</summary>
        public Task<StoredReport> ApproveAsync(
            string player, string id, ApproveOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<StoredReport>(
                To(Routes.Approve, options).With("player", player).With("id", id), cancellation);

        /// <summary>Cancels a report, so that it counts nowhere. Sending it again does not bring it back.</summary>
        public Task<StoredReport> VoidAsync(
            string player, string id, VoidOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<StoredReport>(
                To(Routes.Void, options).With("player", player).With("id", id), cancellation);

        /// <summary>Undoes a void.</summary>
        public Task<StoredReport> RestoreAsync(
            string player, string id, UnvoidOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<StoredReport>(
                To(Routes.Unvoid, options).With("player", player).With("id", id), cancellation);

        /// <summary>Makes a player a member. With Disqualified, it bans or unbans them on this board instead.</summary>
        public Task<Member> SetMemberAsync(
            string player, SetMemberOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<Member>(To(Routes.SetMember, options).With("player", player), cancellation);

        /// <summary>Takes a player off the periods that have not ended. A later report starts from nothing.</summary>
        public Task RemoveMemberAsync(
            string player, CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync(To(Routes.RemoveMember).With("player", player), cancellation);

        /// <summary>The members, in the order that they joined; or else the disqualified players.</summary>
        public Task<Members> MembersAsync(
            ListMembersOptions options = null, CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<Members>(To(Routes.ListMembers, options), cancellation);

        /// <summary>Gives a finished period's awards now, without waiting for SettleAfter.</summary>
        public Task<PeriodSettled> SettleAsync(
            SettleOptions options = null, CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<PeriodSettled>(To(Routes.Settle, options), cancellation);

        Request To(Route route, Model options = null) => new Request(route, options).With("board", Name);
    }
}
