// Generated from the OpenAPI document by `make client-types`. Do not edit.

import type { Route } from "../requests.js";
import type * as types from "./types.js";

export const Approve: Route<types.StoredReport> = {
  method: "POST",
  path: "/v1/boards/{board}/players/{player}/scores/{id}/approve",
  body: ["reason"],
  repeatable: false,
  slow: true,
};

export const Around: Route<types.Page> = {
  method: "GET",
  path: "/v1/boards/{board}/players/{player}/around",
  body: [],
  repeatable: true,
  slow: false,
};

export const ChangeFriends: Route<types.FriendList> = {
  method: "PATCH",
  path: "/v1/players/{player}/friends",
  body: ["add", "remove"],
  query: ["game"],
  repeatable: true,
  slow: false,
};

export const ClaimAward: Route<types.Claimed> = {
  method: "POST",
  path: "/v1/players/{player}/awards/{id}/claim",
  body: ["claim"],
  query: ["game"],
  repeatable: true,
  slow: false,
};

export const Correct: Route<types.StoredReport> = {
  method: "POST",
  path: "/v1/boards/{board}/players/{player}/scores/{id}/correct",
  body: ["score", "outcome", "tiebreak", "metrics", "reason"],
  repeatable: true,
  slow: true,
};

export const DeleteBoard: Route<void> = {
  method: "DELETE",
  path: "/v1/boards/{board}",
  body: [],
  repeatable: false,
  slow: true,
};

export const ErasePlayer: Route<void> = {
  method: "DELETE",
  path: "/v1/players/{player}",
  body: [],
  repeatable: false,
  slow: true,
};

export const Friends: Route<types.FriendsPage> = {
  method: "GET",
  path: "/v1/boards/{board}/players/{player}/friends",
  body: [],
  repeatable: true,
  slow: false,
};

export const GetBoard: Route<types.BoardRules> = {
  method: "GET",
  path: "/v1/boards/{board}",
  body: [],
  repeatable: true,
  slow: false,
};

export const GetFriends: Route<types.FriendList> = {
  method: "GET",
  path: "/v1/players/{player}/friends",
  body: [],
  repeatable: true,
  slow: false,
};

export const GetHistogram: Route<types.Histogram> = {
  method: "GET",
  path: "/v1/boards/{board}/histogram",
  body: [],
  repeatable: true,
  slow: false,
};

export const GetHistory: Route<types.RankHistory> = {
  method: "GET",
  path: "/v1/boards/{board}/players/{player}/history",
  body: [],
  repeatable: true,
  slow: false,
};

export const GetLeague: Route<types.LeaguePage> = {
  method: "GET",
  path: "/v1/boards/{board}/players/{player}/league",
  body: [],
  repeatable: true,
  slow: false,
};

export const GetPlayer: Route<types.Player> = {
  method: "GET",
  path: "/v1/players/{player}",
  body: [],
  repeatable: true,
  slow: false,
};

export const ListAwards: Route<types.Awards> = {
  method: "GET",
  path: "/v1/players/{player}/awards",
  body: [],
  repeatable: true,
  slow: false,
};

export const ListBoards: Route<types.Boards> = {
  method: "GET",
  path: "/v1/boards",
  body: [],
  repeatable: true,
  slow: false,
};

export const ListGroups: Route<types.LeagueGroups> = {
  method: "GET",
  path: "/v1/boards/{board}/groups",
  body: [],
  repeatable: true,
  slow: false,
};

export const ListHeld: Route<types.StoredReports> = {
  method: "GET",
  path: "/v1/boards/{board}/held",
  body: [],
  repeatable: true,
  slow: false,
};

export const ListMembers: Route<types.Members> = {
  method: "GET",
  path: "/v1/boards/{board}/members",
  body: [],
  repeatable: true,
  slow: false,
};

export const ListPeriodAwards: Route<types.PeriodAwards> = {
  method: "GET",
  path: "/v1/boards/{board}/awards",
  body: [],
  repeatable: true,
  slow: false,
};

export const ListPeriods: Route<types.Periods> = {
  method: "GET",
  path: "/v1/boards/{board}/periods",
  body: [],
  repeatable: true,
  slow: false,
};

export const ListPlayers: Route<types.Players> = {
  method: "GET",
  path: "/v1/players",
  body: [],
  repeatable: true,
  slow: false,
};

export const ListReports: Route<types.StoredReports> = {
  method: "GET",
  path: "/v1/boards/{board}/players/{player}/scores",
  body: [],
  repeatable: true,
  slow: false,
};

export const ListStandings: Route<types.PlayerStandings> = {
  method: "GET",
  path: "/v1/players/{player}/standings",
  body: [],
  repeatable: true,
  slow: false,
};

export const Live: Route<void> = {
  method: "GET",
  path: "/v1/boards/{board}/live",
  body: [],
  repeatable: true,
  slow: false,
};

export const MakeToken: Route<types.Token> = {
  method: "POST",
  path: "/v1/players/{player}/token",
  body: [],
  repeatable: true,
  slow: false,
};

export const Rank: Route<types.Standing> = {
  method: "GET",
  path: "/v1/boards/{board}/players/{player}",
  body: [],
  repeatable: true,
  slow: false,
};

export const RankOfScore: Route<types.ScoreRank> = {
  method: "GET",
  path: "/v1/boards/{board}/rank",
  body: [],
  repeatable: true,
  slow: false,
};

export const Ranks: Route<types.Page> = {
  method: "POST",
  path: "/v1/boards/{board}/ranks",
  body: ["players"],
  query: ["window", "period", "segment", "details"],
  repeatable: true,
  slow: false,
};

export const RemoveMember: Route<void> = {
  method: "DELETE",
  path: "/v1/boards/{board}/members/{player}",
  body: [],
  repeatable: false,
  slow: false,
};

export const Search: Route<types.Page> = {
  method: "GET",
  path: "/v1/boards/{board}/search",
  body: [],
  repeatable: true,
  slow: false,
};

export const Segments: Route<types.SegmentsPage> = {
  method: "GET",
  path: "/v1/boards/{board}/segments/{attr}",
  body: [],
  repeatable: true,
  slow: false,
};

export const SetBoard: Route<types.BoardRules> = {
  method: "PUT",
  path: "/v1/boards/{board}",
  body: ["title", "keep", "sum_over", "order", "decimals", "format", "unit", "tiebreak", "ties", "best_parts", "qualify", "windows", "seasons", "timezone", "day_start", "week_start", "local_days", "grace", "segments", "show", "tiers", "settle_after", "league", "weights", "min_score", "max_score", "review_beyond", "max_per_hour", "entry", "max_members", "max_attempts", "schedule", "freeze_at", "teams", "retain_days", "history", "public", "edition", "game", "rewrite", "must_exist", "reason"],
  repeatable: true,
  slow: true,
};

export const SetFriends: Route<types.FriendList> = {
  method: "PUT",
  path: "/v1/players/{player}/friends",
  body: ["friends"],
  query: ["game"],
  repeatable: true,
  slow: false,
};

export const SetMember: Route<types.Member> = {
  method: "PUT",
  path: "/v1/boards/{board}/members/{player}",
  body: ["disqualified", "division", "reason"],
  repeatable: true,
  slow: false,
};

export const SetPlayer: Route<types.Player> = {
  method: "PUT",
  path: "/v1/players/{player}",
  body: ["name", "attrs", "timezone", "language", "notify", "devices", "banned", "visibility", "since", "must_exist", "reason"],
  query: ["game"],
  repeatable: true,
  slow: false,
};

export const Settle: Route<types.PeriodSettled> = {
  method: "POST",
  path: "/v1/boards/{board}/settle",
  body: ["period", "reason"],
  repeatable: true,
  slow: true,
};

export const Submit: Route<types.Submitted> = {
  method: "POST",
  path: "/v1/boards/{board}/scores",
  body: ["player", "score", "id", "at", "tiebreak", "part", "metrics", "meta", "name", "attrs", "backfill", "outcome", "passed", "if_reports"],
  repeatable: true,
  slow: false,
};

export const SubmitBatch: Route<types.BatchResult> = {
  method: "POST",
  path: "/v1/boards/{board}/scores/batch",
  body: ["scores"],
  repeatable: true,
  slow: false,
};

export const SubmitTogether: Route<types.SubmittedTogether> = {
  method: "POST",
  path: "/v1/scores",
  body: ["scores"],
  repeatable: true,
  slow: false,
};

export const Top: Route<types.TopPage> = {
  method: "GET",
  path: "/v1/boards/{board}/top",
  body: [],
  repeatable: true,
  slow: false,
};

export const Unvoid: Route<types.StoredReport> = {
  method: "POST",
  path: "/v1/boards/{board}/players/{player}/scores/{id}/restore",
  body: ["reason"],
  repeatable: true,
  slow: true,
};

export const Void: Route<types.StoredReport> = {
  method: "DELETE",
  path: "/v1/boards/{board}/players/{player}/scores/{id}",
  body: [],
  repeatable: true,
  slow: true,
};
