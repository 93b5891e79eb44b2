// Generated from the OpenAPI document by `make client-types`. Do not edit.

import type { Id, Score } from "../values.js";

export type ErrorCode =
  | "award_not_found"
  | "board_full"
  | "board_not_found"
  | "compacted"
  | "conflict"
  | "corrupt_index"
  | "corrupt_ledger"
  | "digest_not_found"
  | "folder_in_use"
  | "forbidden"
  | "id_required"
  | "internal"
  | "invalid"
  | "invalid_file"
  | "invalid_score"
  | "invalid_time"
  | "key_not_found"
  | "method_not_allowed"
  | "newer_format"
  | "no_attempts_left"
  | "no_league"
  | "not_found"
  | "not_held"
  | "not_member"
  | "not_ranked"
  | "overflow"
  | "overloaded"
  | "period_not_found"
  | "player_not_found"
  | "port_in_use"
  | "precondition_failed"
  | "rate_limited"
  | "report_not_found"
  | "rewrite_required"
  | "run_not_found"
  | "score_out_of_range"
  | "too_large"
  | "too_slow"
  | "unauthorized"
  | "unavailable"
  | "unknown_segment"
  | "unknown_window"
  | "webhook_not_found";

/** One player's reward for one period. `id` is unique, and the same after a restore, so pay by it. */
export interface Award {
  id: string;
  board: string;
  period: string;
  rank: number;
  tier: string;
  reward: unknown;
}

export interface Awards {
  awards: Award[];
}

/** `late` says how many of the counted and uncounted reports missed at least one window. */
export interface BatchResult {
  counted: number;
  duplicate: number;
  held: number;
  late: number;
  refused: Refusal[];
  uncounted: number;
  /** Reports whose `name` or `attrs` a limited key may not set. */
  ignored: number;
}

/** A report that gets a reply of its own. */
export interface BoardReport {
  player: Id;
  /** A number; or, if the board has that `format`, text such as 1:23:45.6 or 70% */
  score?: Score | string | null;
  id?: Id | null;
  /** RFC 3339, a time without an offset, or a bare date */
  at?: string | null;
  tiebreak?: Score | Score[] | null;
  part?: Id | null;
  metrics?: Record<string, Score> | null;
  meta?: unknown;
  name?: string | null;
  attrs?: Record<string, string | null> | null;
  backfill?: boolean;
  outcome?: string | null;
  board: string;
  /** List the friends whom it overtakes. */
  passed?: boolean;
  /** Store it only if `reports`, which `details` shows for the player, is this. */
  if_reports?: number | null;
}

/** A board's name with the rules in force. */
export interface BoardRules {
  /** Shown to people. Default: the name. */
  title: string | null;
  /** Which of a player's reports in a period count. Default: "best". */
  keep: "best" | "latest" | "sum";
  /** Apply `keep` within each day or part, then sum. */
  sum_over: "day" | "part" | null;
  /** `asc` when a lower score is better. Default: "desc". */
  order: "asc" | "desc";
  /** Digits kept after the point. Can only be raised. */
  decimals: number;
  /** How scores are written. A duration is stored as seconds. Default: "number". */
  format: "duration" | "number" | "percent";
  /** Shown after the score, such as `steps`. */
  unit: string | null;
  /** The order of a second number that breaks ties, or a list of up to four. */
  tiebreak: "asc" | "desc" | ("asc" | "desc")[] | null;
  /** Equal scores: the earlier wins, or they share a rank, as 1, 1, 3 or as 1, 1, 2. Default: "first". */
  ties: "dense" | "first" | "shared";
  /** With `sum_over`, only this many of the best add up. */
  best_parts: number | null;
  /** The fewest scores (with `sum_over`, parts or days) for a rank. */
  qualify: number | null;
  /** all, daily, weekly, monthly, yearly, season, lastNd, streakNd. The first is the default for reads. */
  windows: string[];
  /** Named periods, merged by name. */
  seasons: Season[];
  /** The IANA zone in which periods begin. Default: "UTC". */
  timezone: string;
  /** When a day begins, as HH:MM. Default: "00:00". */
  day_start: string;
  /** The first day of a week. Default: "monday". */
  week_start: "friday" | "monday" | "saturday" | "sunday" | "thursday" | "tuesday" | "wednesday";
  /** Each player's own time zone decides their day. */
  local_days: boolean;
  /** Seconds after its end that a period still takes reports. Default: an hour, or three days with `sum_over: day` or `local_days`. With `league`, 0. */
  grace: number | null;
  /** Player attributes to rank within. `gender+age` joins two. */
  segments: string[];
  /** Player attributes that entries carry in `attrs`, such as an avatar. */
  show: string[];
  /** Labels for standings, best first. */
  tiers: Tier[];
  /** Seconds after a period finishes that its awards are given. Default: 3600. */
  settle_after: number;
  /** Groups with promotion and demotion, in the first window. */
  league: League | null;
  /** The score is the weighted sum of a report's metrics. */
  weights: Record<string, Score> | null;
  /** A report below this is refused. */
  min_score: Score | null;
  /** A report above this is refused. */
  max_score: Score | null;
  /** A report better than this is held until approved. */
  review_beyond: Score | null;
  /** Reports a player may send in an hour. */
  max_per_hour: number | null;
  /** Whose reports the board takes. Default: "anyone". */
  entry: "anyone" | "members";
  /** How many players may join. */
  max_members: number | null;
  /** Reports a player may send in a period of the first window. */
  max_attempts: number | null;
  /** Seasons that recur, each named by its start. */
  schedule: Schedule | null;
  /** Callers without a key, and digests, see only earlier reports. It may be `now`. */
  freeze_at: string | null;
  /** Segments whose totals credit each report to the player's team at that time. */
  teams: string[];
  /** Days to keep reports. Older ones are compacted, or refused. Default: for ever. */
  retain_days: number | null;
  /** How many top players a compacted period keeps. Default: 1000. */
  history: number;
  /** Readable without a key. */
  public: boolean;
  /** Which built-in rules apply. A new board has the latest; `rewrite` upgrades one. Default: 1. */
  edition: number;
  /** Whose players it ranks. Fixed when the board is made. Default: "default". */
  game: string;
  board: string;
}

/** `next` is given if `limit` left some out. Send it as `after` to get the next page. */
export interface Boards {
  boards: BoardRules[];
  next?: string;
}

/** The players whose score is from `low` to `high`, both included. */
export interface Bucket {
  low: Score;
  high: Score;
  players: number;
}

/** `duplicate` means that this same claim was made before. */
export interface Claimed {
  status: "claimed" | "duplicate";
  award: Award;
}

/** A push address. FCM has two kinds: a registration `token`, or an installation id (`fid`). */
export interface Device {
  channel: "apns" | "fcm" | "wechat";
  address: string;
  /** Default: "token". */
  kind?: "fid" | "token";
}

/** Some of the messages of a digest's run. */
export interface DigestEvent {
  type: "digest.batch";
  timestamp: string;
  data: MessageBatch;
}

/** A row of a board. `player` is null for someone else who is anonymous. `rank` is null for a player who is private, has not qualified or has an `outcome`. `score` is null for one who has only an outcome. */
export interface Entry {
  rank: number | null;
  player: string | null;
  score: Score | null;
  at: string;
  global_rank?: number;
  name?: string;
  meta?: unknown;
  tiebreak?: Score | Score[];
  tier?: string;
  last_score?: Score;
  last_at?: string;
  count?: number;
  parts?: Record<string, Score>;
  display?: string;
  outcome?: string;
  metrics?: Record<string, Score>;
  streak?: number;
  reports?: number;
  attrs?: Record<string, string>;
  zone?: "demote" | "promote" | "stay";
}

export interface FriendList {
  player: string;
  friends: string[];
}

/** Ranked among friends. Under overload it is `partial`: no entries, and only the score in `me`. */
export interface FriendsPage {
  board: string;
  window: string;
  period: string;
  state: "finished" | "open";
  revision: number | null;
  total: number;
  entries: Entry[];
  me: Entry | null;
  partial?: boolean;
  frozen?: boolean;
}

export interface Histogram {
  board: string;
  window: string;
  period: string;
  state: "finished" | "open";
  revision: number | null;
  total: number;
  buckets: Bucket[];
  frozen?: boolean;
}

/** A player's rank among the `total` of one period. */
export interface HistoryEntry {
  period: string;
  rank: number;
  score: Score;
  total: number;
  display?: string;
}

/** Small groups in divisions. When a period ends, each group's best go up and its worst go down. */
export interface League {
  /** Seats in a group. */
  size: number;
  /** Their names, lowest first. */
  divisions: string[];
  /** How many of a full group go up. */
  promote?: number;
  /** How many of a full group go down. */
  demote?: number;
}

/** `total` counts the groups. Each is a page whose own `zone` is null. */
export interface LeagueGroups {
  board: string;
  period: string;
  total: number;
  groups: LeaguePage[];
}

/** A group, ranked among its own players. `total` counts the ranked, and `seated` everyone. `group` is null for a player who has no seat. `zone` is the player's own, even if they have no entry. */
export interface LeaguePage {
  board: string;
  window: string;
  period: string;
  state: "finished" | "open";
  revision: number | null;
  total: number;
  entries: Entry[];
  division: string;
  group: number | null;
  seated: number | null;
  zone: "demote" | "promote" | "stay" | null;
  frozen?: boolean;
}

/** `joined` is null for a player who is not a member. Such a player can still be disqualified. On a board with a league, `division` is that of the player's latest seat, move or assignment. */
export interface Member {
  player: string;
  joined: string | null;
  disqualified: boolean;
  division?: string;
}

export interface Members {
  board: string;
  total: number;
  members: Member[];
}

/** One player's message. `total`, the number of ranked players, is present when `rank` is. */
export interface Message {
  id: string;
  player: string;
  score: Score;
  text: string;
  name?: string;
  rank?: number;
  total?: number;
  friend_rank?: number;
  movement?: number;
  display?: string;
  leader?: string;
  division?: string;
  streak?: number;
}

export interface MessageBatch {
  digest: string;
  period: string;
  run: string;
  messages: Message[];
}

export interface Page {
  board: string;
  window: string;
  period: string;
  state: "finished" | "open";
  revision: number | null;
  total: number;
  entries: Entry[];
  frozen?: boolean;
}

/** A `pending` period has finished, and has yet to settle wholly. `total` counts the awards. */
export interface PeriodAwards {
  board: string;
  period: string;
  state: "no_rewards" | "open" | "pending" | "settled";
  total: number;
  awards: Winner[];
}

/** Something has happened to a period of a board. */
export interface PeriodEvent {
  type: "period.ended" | "period.finished" | "period.revised";
  timestamp: string;
  data: PeriodResults;
}

/** `end` is exclusive. The period `all` has neither bound. */
export interface PeriodInfo {
  period: string;
  state: "finished" | "open";
  start: string | null;
  end: string | null;
  revision: number | null;
}

/** A period's top 100 as the event is sent. `held` counts the board's reports that await approval. */
export interface PeriodResults {
  board: string;
  window: string;
  period: string;
  state: "finished" | "open";
  revision: number | null;
  total: number;
  entries: Entry[];
  unranked?: number;
  frozen?: boolean;
  held: number;
}

/** `awards` is how many this call gave. A league's `groups_waiting` have held reports. */
export interface PeriodSettled {
  board: string;
  period: string;
  awards: number;
  groups_waiting: number;
}

/** The periods that have reports, newest first, with what a page needs to offer the others. `upcoming` is the next season to begin. A `frozen` reply has the `freeze_at` in `frozen_at`. Only a key gets `reports`: how many the board has stored, void and compacted ones included. */
export interface Periods {
  board: string;
  title: string;
  window: string;
  windows: string[];
  segments: string[];
  current: PeriodInfo | null;
  total: number;
  periods: PeriodInfo[];
  scoring: Scoring;
  upcoming?: PeriodInfo;
  frozen_at?: string;
  reports?: number;
  frozen?: boolean;
}

/** It is `partial` if a key may not see all of it. The hidden fields then show their defaults. */
export interface Player {
  player: string;
  name: string | null;
  attrs: Record<string, string>;
  timezone: string | null;
  notify: boolean;
  devices: Device[];
  banned: boolean;
  visibility: "anonymous" | "private" | "public";
  partial?: boolean;
}

/** Each has its `board`. `next` is given if `limit` left some out. Send it as `after` for the rest. */
export interface PlayerStandings {
  standings: Standing[];
  next?: string;
}

export interface Players {
  players: Player[];
}

/** A player's rank and kept score just before a report. */
export interface Previous {
  rank: number;
  score: Score;
}

export interface RankHistory {
  board: string;
  window: string;
  entries: HistoryEntry[];
  frozen?: boolean;
}

export interface Refusal {
  index: number;
  code: string;
  detail: string;
}

/** A score or an `outcome`. `name` and `attrs` update the player; only an admin may set `backfill`. */
export interface Report {
  player: Id;
  /** A number; or, if the board has that `format`, text such as 1:23:45.6 or 70% */
  score?: Score | string | null;
  id?: Id | null;
  /** RFC 3339, a time without an offset, or a bare date */
  at?: string | null;
  tiebreak?: Score | Score[] | null;
  part?: Id | null;
  metrics?: Record<string, Score> | null;
  meta?: unknown;
  name?: string | null;
  attrs?: Record<string, string | null> | null;
  backfill?: boolean;
  outcome?: string | null;
}

/** Seasons that recur. Each starts when `cron` matches in the board's zone, and lasts `hours`. */
export interface Schedule {
  /** When each starts, such as `0 18 * * fri`. */
  cron: string;
  /** How long each lasts. */
  hours: Score;
}

/** What a new player would get. `total` includes them. */
export interface ScoreRank {
  rank: number;
  total: number;
  percentile: number;
  frozen?: boolean;
}

/** The rules that a page needs to lay out a table. `metrics` are the names in `weights`. */
export interface Scoring {
  order: "asc" | "desc";
  format: "duration" | "number" | "percent";
  unit: string | null;
  sum_over: "day" | "part" | null;
  metrics: string[];
  show: string[];
  league: boolean;
}

/** A named period. `end` is exclusive. Sending a name with both bounds null removes that season. */
export interface Season {
  name: string;
  /** RFC 3339, a time without an offset, or a bare date */
  start: string | null;
  /** RFC 3339, a time without an offset, or a bare date */
  end: string | null;
}

export interface SegmentEntry {
  rank: number;
  segment: string;
  score: Score;
  players: number;
  display?: string;
}

export interface SegmentsPage {
  board: string;
  window: string;
  period: string;
  state: "finished" | "open";
  revision: number | null;
  total: number;
  entries: SegmentEntry[];
  combine: "mean" | "sum";
  frozen?: boolean;
}

/** A player's kept score and rank in one period. With `approx`, the rank may be out by `error`. Only the reply to a report has `improved` and `previous`. Only the first window has `attempts_left`. Only a list across boards has `board`. */
export interface Standing {
  rank: number | null;
  player: string | null;
  score: Score | null;
  at: string;
  global_rank?: number;
  name?: string;
  meta?: unknown;
  tiebreak?: Score | Score[];
  tier?: string;
  last_score?: Score;
  last_at?: string;
  count?: number;
  parts?: Record<string, Score>;
  display?: string;
  outcome?: string;
  metrics?: Record<string, Score>;
  streak?: number;
  reports?: number;
  attrs?: Record<string, string>;
  zone?: "demote" | "promote" | "stay";
  period: string;
  total: number;
  percentile: number | null;
  error?: number;
  improved?: boolean;
  previous?: Previous;
  revision?: number;
  attempts_left?: number;
  frozen?: boolean;
  board?: string;
}

/** `at` is null for an imported row that had no time, and `score` for an outcome. A list of a player's reports adds `late`, the windows that it came too late for, and `uncounted` if it belongs to no period. */
export interface StoredReport {
  player: string;
  id: string;
  score: Score | null;
  at: string | null;
  received: string;
  status: "counted" | "held" | "void";
  outcome?: string;
  tiebreak?: Score | Score[];
  part?: string;
  metrics?: Record<string, Score>;
  meta?: unknown;
  backfill?: boolean;
  only_window?: string;
  late?: string[];
  uncounted?: boolean;
}

export interface StoredReports {
  board: string;
  total: number;
  scores: StoredReport[];
  frozen?: boolean;
}

/** `standings` are for the report's own periods. `late` lists the windows whose period had finished. */
export interface Submitted {
  status: "counted" | "duplicate" | "held" | "uncounted";
  id: string;
  standings: Record<string, Standing>;
  late: string[];
  passed?: string[];
  /** The fields that a limited key may not set for this player. */
  ignored?: string[];
}

export interface SubmittedTogether {
  results: Submitted[];
}

/** A label for players who reach a score, a rank or a top percentage. Give one of the three. */
export interface Tier {
  name: string;
  score?: Score | null;
  top_rank?: number | null;
  top_percent?: Score | null;
  /** In a league, the only division that has it. */
  division?: string | null;
  /** Any JSON. Each player in the tier is awarded it when a period settles. */
  reward?: unknown;
}

export interface Token {
  token: string;
  expires: string;
}

/** `unranked` is how many are listed after the ranked. It is given once a page reaches the last ranked. */
export interface TopPage {
  board: string;
  window: string;
  period: string;
  state: "finished" | "open";
  revision: number | null;
  total: number;
  entries: Entry[];
  unranked?: number;
  frozen?: boolean;
}

/** An award, with its player and what has become of it. */
export interface Winner {
  id: string;
  board: string;
  period: string;
  rank: number;
  tier: string;
  reward: unknown;
  player: string;
  name: string | null;
  status: "claimed" | "expired" | "unclaimed" | "withdrawn";
}

export interface ApproveOptions {
  /** Why, for the audit trail. */
  reason?: string | null;
}

export interface AroundOptions {
  /** Default: the board's first window. */
  window?: string;
  /** `current`, `previous`, a date inside the period, or its name. Default: "current". */
  period?: string;
  /** Rank within one segment, such as `country:FR`. Repeat it for a joined one. */
  segment?: string | string[];
  /** Add count, reports, parts and other details. */
  details?: boolean;
  /** Default: 5. */
  span?: number;
}

export interface ChangeFriendsOptions {
  /** The game, if not the key's or `default`. */
  game?: string;
  add?: Id[];
  remove?: Id[];
}

export interface ClaimAwardOptions {
  /** The game, if not the key's or `default`. */
  game?: string;
}

export interface CorrectOptions {
  /** A number; or, if the board has that `format`, text such as 1:23:45.6 or 70% */
  score?: Score | string | null;
  outcome?: string | null;
  tiebreak?: Score | Score[] | null;
  metrics?: Record<string, Score> | null;
  /** Why, for the audit trail. */
  reason?: string | null;
}

export interface DeleteBoardOptions {
  /** Why, for the audit trail. */
  reason?: string;
}

export interface ErasePlayerOptions {
  /** Why, for the audit trail. */
  reason?: string;
  /** The game, if not the key's or `default`. */
  game?: string;
}

export interface FriendsOptions {
  /** Default: the board's first window. */
  window?: string;
  /** `current`, `previous`, a date inside the period, or its name. Default: "current". */
  period?: string;
  /** Rank within one segment, such as `country:FR`. Repeat it for a joined one. */
  segment?: string | string[];
  /** Add count, reports, parts and other details. */
  details?: boolean;
  /** Default: 100. */
  limit?: number;
  offset?: number;
}

export interface GetFriendsOptions {
  /** The game, if not the key's or `default`. */
  game?: string;
}

export interface GetHistogramOptions {
  /** Default: the board's first window. */
  window?: string;
  /** `current`, `previous`, a date inside the period, or its name. Default: "current". */
  period?: string;
  /** Rank within one segment, such as `country:FR`. Repeat it for a joined one. */
  segment?: string | string[];
  /** Add count, reports, parts and other details. */
  details?: boolean;
  /** Default: 20. */
  buckets?: number;
}

export interface GetHistoryOptions {
  /** Default: the board's first window. */
  window?: string;
  /** Default: 30. */
  limit?: number;
}

export interface GetLeagueOptions {
  /** `current`, `previous`, a date inside the period, or its name. Default: "current". */
  period?: string;
  /** Add count, reports, parts and other details. */
  details?: boolean;
}

export interface GetPlayerOptions {
  /** The game, if not the key's or `default`. */
  game?: string;
}

export interface ListAwardsOptions {
  /** The game, if not the key's or `default`. */
  game?: string;
}

export interface ListBoardsOptions {
  limit?: number;
  /** Only the boards whose names sort after this. */
  after?: string;
  /** The game, if not the key's or `default`. */
  game?: string;
}

export interface ListGroupsOptions {
  /** `current`, `previous`, a date inside the period, or its name. Default: "current". */
  period?: string;
  /** Only the groups of this division. */
  division?: string;
  /** Default: 10. */
  limit?: number;
  offset?: number;
}

export interface ListHeldOptions {
  /** Default: 100. */
  limit?: number;
  offset?: number;
}

export interface ListMembersOptions {
  /** List the disqualified players, members or not. */
  disqualified?: boolean;
  /** Default: 100. */
  limit?: number;
  offset?: number;
}

export interface ListPeriodAwardsOptions {
  /** Of the first window: its name, or a date inside it. Default: the last to finish. */
  period?: string;
  /** Default: 100. */
  limit?: number;
  offset?: number;
}

export interface ListPeriodsOptions {
  window?: string;
  /** Default: 100. */
  limit?: number;
  offset?: number;
}

export interface ListPlayersOptions {
  /** An id, or the starts of a name's words. */
  q?: string;
  /** Only those who are banned. */
  banned?: boolean;
  /** Only this board's members, and those with a report. */
  board?: string;
  /** Default: 100. */
  limit?: number;
  offset?: number;
  /** The game, if not the key's or `default`. */
  game?: string;
}

export interface ListReportsOptions {
  /** Default: 100. */
  limit?: number;
  offset?: number;
}

export interface ListStandingsOptions {
  /** Only the boards whose names start with this. Default: "". */
  prefix?: string;
  /** Boards that lack it are left out. Default: each board's first. */
  window?: string;
  /** Default: 1000. */
  limit?: number;
  /** Only the boards whose names sort after this. */
  after?: string;
  /** The game, if not the key's or `default`. */
  game?: string;
}

export interface LiveOptions {
  /** Default: the board's first window. */
  window?: string;
  /** `current`, `previous`, a date inside the period, or its name. Default: "current". */
  period?: string;
  /** Rank within one segment, such as `country:FR`. Repeat it for a joined one. */
  segment?: string | string[];
  /** Add count, reports, parts and other details. */
  details?: boolean;
  /** Follow this player instead of the top. */
  player?: string;
  /** Default: 10. */
  limit?: number;
  offset?: number;
}

export interface MakeTokenOptions {
  /** The game, if not the key's or `default`. */
  game?: string;
}

export interface RankOptions {
  /** Default: the board's first window. */
  window?: string;
  /** `current`, `previous`, a date inside the period, or its name. Default: "current". */
  period?: string;
  /** Rank within one segment, such as `country:FR`. Repeat it for a joined one. */
  segment?: string | string[];
  /** Add count, reports, parts and other details. */
  details?: boolean;
  /** On a sharded index, estimate the rank from one shard. Adds `error`. */
  approx?: boolean;
}

export interface RankOfScoreOptions {
  /** Default: the board's first window. */
  window?: string;
  /** `current`, `previous`, a date inside the period, or its name. Default: "current". */
  period?: string;
  /** Rank within one segment, such as `country:FR`. Repeat it for a joined one. */
  segment?: string | string[];
  /** Add count, reports, parts and other details. */
  details?: boolean;
  tiebreak?: Score | Score[];
}

export interface RanksOptions {
  /** Default: the board's first window. */
  window?: string;
  /** `current`, `previous`, a date inside the period, or its name. Default: "current". */
  period?: string;
  /** Rank within one segment, such as `country:FR`. Repeat it for a joined one. */
  segment?: string | string[];
  /** Add count, reports, parts and other details. */
  details?: boolean;
}

export interface SearchOptions {
  /** Default: the board's first window. */
  window?: string;
  /** `current`, `previous`, a date inside the period, or its name. Default: "current". */
  period?: string;
  /** Rank within one segment, such as `country:FR`. Repeat it for a joined one. */
  segment?: string | string[];
  /** Add count, reports, parts and other details. */
  details?: boolean;
  /** Among the best 100,000, match the id of a nameless player as a name. */
  in_ids?: boolean;
  /** Default: 20. */
  limit?: number;
}

export interface SegmentsOptions {
  /** Default: the board's first window. */
  window?: string;
  /** `current`, `previous`, a date inside the period, or its name. Default: "current". */
  period?: string;
  /** Rank within one segment, such as `country:FR`. Repeat it for a joined one. */
  segment?: string | string[];
  /** Add count, reports, parts and other details. */
  details?: boolean;
  /** Default: `sum`, or `mean` on an `asc` board. */
  combine?: "mean" | "sum";
  /** Combine only this many of each team's best. Teams with fewer come last. */
  best?: number;
  /** Default: 100. */
  limit?: number;
  offset?: number;
}

export interface SetBoardOptions {
  /** Shown to people. Default: the name. */
  title?: string | null;
  /** Which of a player's reports in a period count. */
  keep?: "best" | "latest" | "sum";
  /** Apply `keep` within each day or part, then sum. */
  sum_over?: "day" | "part" | null;
  /** `asc` when a lower score is better. */
  order?: "asc" | "desc";
  /** Digits kept after the point. Can only be raised. */
  decimals?: number;
  /** How scores are written. A duration is stored as seconds. */
  format?: "duration" | "number" | "percent";
  /** Shown after the score, such as `steps`. */
  unit?: string | null;
  /** The order of a second number that breaks ties, or a list of up to four. */
  tiebreak?: "asc" | "desc" | ("asc" | "desc")[] | null;
  /** Equal scores: the earlier wins, or they share a rank, as 1, 1, 3 or as 1, 1, 2. */
  ties?: "dense" | "first" | "shared";
  /** With `sum_over`, only this many of the best add up. */
  best_parts?: number | null;
  /** The fewest scores (with `sum_over`, parts or days) for a rank. */
  qualify?: number | null;
  /** all, daily, weekly, monthly, yearly, season, lastNd, streakNd. The first is the default for reads. */
  windows?: string[];
  /** Named periods, merged by name. */
  seasons?: Season[];
  /** The IANA zone in which periods begin. */
  timezone?: string;
  /** When a day begins, as HH:MM. */
  day_start?: string;
  /** The first day of a week. */
  week_start?: "friday" | "monday" | "saturday" | "sunday" | "thursday" | "tuesday" | "wednesday";
  /** Each player's own time zone decides their day. */
  local_days?: boolean;
  /** Seconds after its end that a period still takes reports. Default: an hour, or three days with `sum_over: day` or `local_days`. With `league`, 0. */
  grace?: number | null;
  /** Player attributes to rank within. `gender+age` joins two. */
  segments?: string[];
  /** Player attributes that entries carry in `attrs`, such as an avatar. */
  show?: string[];
  /** Labels for standings, best first. */
  tiers?: Tier[];
  /** Seconds after a period finishes that its awards are given. */
  settle_after?: number;
  /** Groups with promotion and demotion, in the first window. */
  league?: League | null;
  /** The score is the weighted sum of a report's metrics. */
  weights?: Record<string, Score> | null;
  /** A report below this is refused. */
  min_score?: Score | null;
  /** A report above this is refused. */
  max_score?: Score | null;
  /** A report better than this is held until approved. */
  review_beyond?: Score | null;
  /** Reports a player may send in an hour. */
  max_per_hour?: number | null;
  /** Whose reports the board takes. */
  entry?: "anyone" | "members";
  /** How many players may join. */
  max_members?: number | null;
  /** Reports a player may send in a period of the first window. */
  max_attempts?: number | null;
  /** Seasons that recur, each named by its start. */
  schedule?: Schedule | null;
  /** Callers without a key, and digests, see only earlier reports. It may be `now`. */
  freeze_at?: string | null;
  /** Segments whose totals credit each report to the player's team at that time. */
  teams?: string[];
  /** Days to keep reports. Older ones are compacted, or refused. Default: for ever. */
  retain_days?: number | null;
  /** How many top players a compacted period keeps. */
  history?: number;
  /** Readable without a key. */
  public?: boolean;
  /** Which built-in rules apply. A new board has the latest; `rewrite` upgrades one. */
  edition?: number;
  /** Whose players it ranks. Fixed when the board is made. */
  game?: string;
  /** Allow a change that could alter a past ranking. */
  rewrite?: boolean;
  /** Answer 404 rather than make it. The header `If-Match: *` says the same. */
  must_exist?: boolean;
  /** Why, for the audit trail. */
  reason?: string | null;
}

export interface SetFriendsOptions {
  /** The game, if not the key's or `default`. */
  game?: string;
}

export interface SetMemberOptions {
  disqualified?: boolean;
  /** Where the league seats them next. Needs an admin. */
  division?: string;
  /** Why, for the audit trail. */
  reason?: string | null;
}

export interface SetPlayerOptions {
  /** The game, if not the key's or `default`. */
  game?: string;
  name?: string | null;
  attrs?: Record<string, string | null>;
  timezone?: string | null;
  /** Sets the attribute `language`, which digests go by. */
  language?: string | null;
  notify?: boolean;
  devices?: Device[];
  banned?: boolean;
  visibility?: "anonymous" | "private" | "public";
  /** When `attrs` took effect. It revises finished periods. Default: now. */
  since?: string | null;
  /** Answer 404 rather than make it. The header `If-Match: *` says the same. */
  must_exist?: boolean;
  /** Why, for the audit trail. */
  reason?: string | null;
}

export interface SettleOptions {
  /** Of the first window: its name, or a date inside it. Default: the last to finish. */
  period?: string | null;
  /** Why, for the audit trail. */
  reason?: string | null;
}

export interface SubmitOptions {
  /** A number; or, if the board has that `format`, text such as 1:23:45.6 or 70% */
  score?: Score | string | null;
  id?: Id | null;
  /** RFC 3339, a time without an offset, or a bare date */
  at?: string | null;
  tiebreak?: Score | Score[] | null;
  part?: Id | null;
  metrics?: Record<string, Score> | null;
  meta?: unknown;
  name?: string | null;
  attrs?: Record<string, string | null> | null;
  backfill?: boolean;
  outcome?: string | null;
  /** List the friends whom it overtakes. */
  passed?: boolean;
  /** Store it only if `reports`, which `details` shows for the player, is this. */
  if_reports?: number | null;
}

export interface TopOptions {
  /** Default: the board's first window. */
  window?: string;
  /** `current`, `previous`, a date inside the period, or its name. Default: "current". */
  period?: string;
  /** Rank within one segment, such as `country:FR`. Repeat it for a joined one. */
  segment?: string | string[];
  /** Add count, reports, parts and other details. */
  details?: boolean;
  /** Default: 10. */
  limit?: number;
  offset?: number;
}

export interface UnvoidOptions {
  /** Why, for the audit trail. */
  reason?: string | null;
}

export interface VoidOptions {
  /** Why, for the audit trail. */
  reason?: string;
}
