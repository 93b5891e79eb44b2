// Generated from the OpenAPI document by `make client-types`. Do not edit.

namespace Laurels
{
    internal static class Routes
    {
        internal static readonly Route Approve =
            new Route("POST", "/v1/boards/{board}/players/{player}/scores/{id}/approve", repeatable: false, slow: true, body: "reason");

        internal static readonly Route Around =
            new Route("GET", "/v1/boards/{board}/players/{player}/around", repeatable: true, slow: false);

        internal static readonly Route ChangeFriends =
            new Route("PATCH", "/v1/players/{player}/friends", repeatable: true, slow: false, body: "add remove");

        internal static readonly Route ClaimAward =
            new Route("POST", "/v1/players/{player}/awards/{id}/claim", repeatable: true, slow: false, body: "claim");

        internal static readonly Route Correct =
            new Route("POST", "/v1/boards/{board}/players/{player}/scores/{id}/correct", repeatable: true, slow: true, body: "score outcome tiebreak metrics reason");

        internal static readonly Route DeleteBoard =
            new Route("DELETE", "/v1/boards/{board}", repeatable: false, slow: true);

        internal static readonly Route ErasePlayer =
            new Route("DELETE", "/v1/players/{player}", repeatable: false, slow: true);

        internal static readonly Route Friends =
            new Route("GET", "/v1/boards/{board}/players/{player}/friends", repeatable: true, slow: false);

        internal static readonly Route GetBoard =
            new Route("GET", "/v1/boards/{board}", repeatable: true, slow: false);

        internal static readonly Route GetFriends =
            new Route("GET", "/v1/players/{player}/friends", repeatable: true, slow: false);

        internal static readonly Route GetHistogram =
            new Route("GET", "/v1/boards/{board}/histogram", repeatable: true, slow: false);

        internal static readonly Route GetHistory =
            new Route("GET", "/v1/boards/{board}/players/{player}/history", repeatable: true, slow: false);

        internal static readonly Route GetLeague =
            new Route("GET", "/v1/boards/{board}/players/{player}/league", repeatable: true, slow: false);

        internal static readonly Route GetPlayer =
            new Route("GET", "/v1/players/{player}", repeatable: true, slow: false);

        internal static readonly Route ListAwards =
            new Route("GET", "/v1/players/{player}/awards", repeatable: true, slow: false);

        internal static readonly Route ListBoards =
            new Route("GET", "/v1/boards", repeatable: true, slow: false);

        internal static readonly Route ListGroups =
            new Route("GET", "/v1/boards/{board}/groups", repeatable: true, slow: false);

        internal static readonly Route ListHeld =
            new Route("GET", "/v1/boards/{board}/held", repeatable: true, slow: false);

        internal static readonly Route ListMembers =
            new Route("GET", "/v1/boards/{board}/members", repeatable: true, slow: false);

        internal static readonly Route ListPeriodAwards =
            new Route("GET", "/v1/boards/{board}/awards", repeatable: true, slow: false);

        internal static readonly Route ListPeriods =
            new Route("GET", "/v1/boards/{board}/periods", repeatable: true, slow: false);

        internal static readonly Route ListPlayers =
            new Route("GET", "/v1/players", repeatable: true, slow: false);

        internal static readonly Route ListReports =
            new Route("GET", "/v1/boards/{board}/players/{player}/scores", repeatable: true, slow: false);

        internal static readonly Route ListStandings =
            new Route("GET", "/v1/players/{player}/standings", repeatable: true, slow: false);

        internal static readonly Route Live =
            new Route("GET", "/v1/boards/{board}/live", repeatable: true, slow: false);

        internal static readonly Route MakeToken =
            new Route("POST", "/v1/players/{player}/token", repeatable: true, slow: false);

        internal static readonly Route Rank =
            new Route("GET", "/v1/boards/{board}/players/{player}", repeatable: true, slow: false);

        internal static readonly Route RankOfScore =
            new Route("GET", "/v1/boards/{board}/rank", repeatable: true, slow: false);

        internal static readonly Route Ranks =
            new Route("POST", "/v1/boards/{board}/ranks", repeatable: true, slow: false, body: "players");

        internal static readonly Route RemoveMember =
            new Route("DELETE", "/v1/boards/{board}/members/{player}", repeatable: false, slow: false);

        internal static readonly Route Search =
            new Route("GET", "/v1/boards/{board}/search", repeatable: true, slow: false);

        internal static readonly Route Segments =
            new Route("GET", "/v1/boards/{board}/segments/{attr}", repeatable: true, slow: false);

        internal static readonly Route SetBoard =
            new Route("PUT", "/v1/boards/{board}", repeatable: true, slow: true, body: "title keep sum_over order decimals format unit tiebreak ties best_parts qualify windows seasons timezone day_start week_start local_days grace segments show tiers settle_after league weights min_score max_score review_beyond max_per_hour entry max_members max_attempts schedule freeze_at teams retain_days history public edition game rewrite must_exist reason");

        internal static readonly Route SetFriends =
            new Route("PUT", "/v1/players/{player}/friends", repeatable: true, slow: false, body: "friends");

        internal static readonly Route SetMember =
            new Route("PUT", "/v1/boards/{board}/members/{player}", repeatable: true, slow: false, body: "disqualified division reason");

        internal static readonly Route SetPlayer =
            new Route("PUT", "/v1/players/{player}", repeatable: true, slow: false, body: "name attrs timezone language notify devices banned visibility since must_exist reason");

        internal static readonly Route Settle =
            new Route("POST", "/v1/boards/{board}/settle", repeatable: true, slow: true, body: "period reason");

        internal static readonly Route Submit =
            new Route("POST", "/v1/boards/{board}/scores", repeatable: true, slow: false, body: "player score id at tiebreak part metrics meta name attrs backfill outcome passed if_reports");

        internal static readonly Route SubmitBatch =
            new Route("POST", "/v1/boards/{board}/scores/batch", repeatable: true, slow: false, body: "scores");

        internal static readonly Route SubmitTogether =
            new Route("POST", "/v1/scores", repeatable: true, slow: false, body: "scores");

        internal static readonly Route Top =
            new Route("GET", "/v1/boards/{board}/top", repeatable: true, slow: false);

        internal static readonly Route Unvoid =
            new Route("POST", "/v1/boards/{board}/players/{player}/scores/{id}/restore", repeatable: true, slow: true, body: "reason");

        internal static readonly Route Void =
            new Route("DELETE", "/v1/boards/{board}/players/{player}/scores/{id}", repeatable: true, slow: true);
    }
}
