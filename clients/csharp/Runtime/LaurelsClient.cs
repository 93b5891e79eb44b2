using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Laurels
{
    /// <summary>
    /// A Laurels server. Each result is the HTTP reply, and each refusal is thrown as a LaurelsException. Make one,
    /// and share it between threads.
    /// </summary>
    public sealed class LaurelsClient : IDisposable
    {
        readonly Transport transport;

        /// <summary>Nothing is sent yet. Public boards need no key.</summary>
        public LaurelsClient(string url, string key = null) : this(url, new ClientOptions { Key = key })
        {
        }

        public LaurelsClient(string url, ClientOptions options)
        {
            transport = new Transport(url, options);
        }

        /// <summary>Closes the connections, and cancels the calls under way.</summary>
        public void Dispose() => transport.Dispose();

        /// <summary>A handle on a board. Nothing is read until it is used.</summary>
        public Board Board(string name) => new Board(transport, name);

        /// <summary>Makes a board or changes the rules given. Rewrite lets a change alter past rankings.</summary>
        public async Task<Board> SetBoardAsync(
            string name, SetBoardOptions options = null, CancellationToken cancellation = default(CancellationToken))
        {
            Request request = new Request(Routes.SetBoard, options).With("board", name);
            await transport.CallAsync(request, cancellation).ConfigureAwait(false);
            return Board(name);
        }

        /// <summary>The rules of every board, in order of name.</summary>
        public Task<Boards> BoardsAsync(
            ListBoardsOptions options = null, CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<Boards>(new Request(Routes.ListBoards, options), cancellation);

        /// <summary>Deletes a board and its reports.</summary>
        public Task DeleteBoardAsync(
            string name, DeleteBoardOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync(new Request(Routes.DeleteBoard, options).With("board", name), cancellation);

        /// <summary>Stores up to 100 reports, for any boards of one game: all of them, or none.</summary>
        public Task<SubmittedTogether> SubmitTogetherAsync(
            IEnumerable<BoardReport> reports, CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<SubmittedTogether>(
                new Request(Routes.SubmitTogether).With("scores", reports.Select(Batches.WithId)), cancellation);

        /// <summary>Makes a player or changes the fields given. Attrs merge by key, and null removes one.</summary>
        public Task<Player> SetPlayerAsync(
            string player, SetPlayerOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<Player>(new Request(Routes.SetPlayer, options).With("player", player), cancellation);

        /// <summary>A player's name, attributes and settings.</summary>
        public Task<Player> PlayerAsync(
            string player, GetPlayerOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<Player>(new Request(Routes.GetPlayer, options).With("player", player), cancellation);

        /// <summary>Removes a player from storage, boards and friend lists.</summary>
        public Task ErasePlayerAsync(
            string player, ErasePlayerOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync(new Request(Routes.ErasePlayer, options).With("player", player), cancellation);

        /// <summary>Replaces a player's friend list. The friends' own lists do not change.</summary>
        public Task<FriendList> SetFriendsAsync(
            string player, IEnumerable<string> friends, SetFriendsOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<FriendList>(
                new Request(Routes.SetFriends, options).With("player", player).With("friends", friends), cancellation);

        /// <summary>Adds to a friend list, then removes from it.</summary>
        public Task<FriendList> ChangeFriendsAsync(
            string player, ChangeFriendsOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<FriendList>(
                new Request(Routes.ChangeFriends, options).With("player", player), cancellation);

        /// <summary>A player's friend list.</summary>
        public Task<FriendList> FriendsAsync(
            string player, GetFriendsOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<FriendList>(
                new Request(Routes.GetFriends, options).With("player", player), cancellation);

        /// <summary>A player's current standing on every board, or on those whose names start with Prefix.</summary>
        public Task<PlayerStandings> StandingsAsync(
            string player, ListStandingsOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<PlayerStandings>(
                new Request(Routes.ListStandings, options).With("player", player), cancellation);

        /// <summary>A player's unclaimed awards, oldest first.</summary>
        public Task<Awards> AwardsAsync(
            string player, ListAwardsOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<Awards>(new Request(Routes.ListAwards, options).With("player", player), cancellation);

        /// <summary>Claims an award under an id of your own. Repeating it is safe; another is a conflict.</summary>
        public Task<Claimed> ClaimAwardAsync(
            string player, string id, string claim, ClaimAwardOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<Claimed>(
                new Request(Routes.ClaimAward, options).With("player", player).With("id", id).With("claim", claim),
                cancellation);

        /// <summary>A read-only token for a game client. It lasts an hour, or until this key is revoked.</summary>
        public Task<Token> MakeTokenAsync(
            string player, MakeTokenOptions options = null,
            CancellationToken cancellation = default(CancellationToken)) =>
            transport.CallAsync<Token>(new Request(Routes.MakeToken, options).With("player", player), cancellation);
    }
}
