import { rankAll, submitAll } from "./batches.js";
import { hasCode } from "./errors.js";
import * as routes from "./generated/routes.js";
import type * as api from "./generated/types.js";
import { type Following, follow } from "./live.js";
import type { Cancellable, Route } from "./requests.js";
import type { Transport } from "./transport.js";
import { type Id, newId, type Score } from "./values.js";

/** The calls on one board. Get it from `Laurels.board` or `Laurels.setBoard`. */
export class Board {
  constructor(
    private readonly transport: Transport,
    readonly name: string,
  ) {}

  private call<Reply>(route: Route<Reply>, options: Cancellable | undefined, required = {}): Promise<Reply> {
    return this.transport.call(route, options, { ...required, board: this.name });
  }

  /** The rules in force. */
  rules(options?: Cancellable) {
    return this.call(routes.GetBoard, options);
  }

  /** Stores one report durably, and returns the player's standings. A repeated `id` counts once. */
  submit(player: Id, score: Score | null, options?: Omit<api.SubmitOptions, "score"> & Cancellable) {
    return this.call(routes.Submit, options, { player, score, id: options?.id ?? newId() });
  }

  /** Stores any number of reports, 10,000 in each commit. An invalid one is listed in `refused`. */
  submitMany(reports: Iterable<api.Report>, options?: Cancellable) {
    return submitAll(this.transport, this.name, reports, options);
  }

  /** The best players, in order. Those who have no rank follow the last who has. */
  top(options?: api.TopOptions & Cancellable) {
    return this.call(routes.Top, options);
  }

  /** One player's standing, or null if they have none. */
  async rank(player: Id, options?: api.RankOptions & Cancellable) {
    try {
      return await this.call(routes.Rank, options, { player });
    } catch (error) {
      if (hasCode(error, "not_ranked")) return null;
      throw error;
    }
  }

  /** The standings of any number of players, in the order asked. Unranked players are left out. */
  ranks(players: Iterable<Id> & object, options?: api.RanksOptions & Cancellable) {
    return rankAll(this.transport, this.name, players, options);
  }

  /** A player, with up to `span` others on each side. */
  around(player: Id, options?: api.AroundOptions & Cancellable) {
    return this.call(routes.Around, options, { player });
  }

  /** A player ranked among their friends. */
  friends(player: Id, options?: api.FriendsOptions & Cancellable) {
    return this.call(routes.Friends, options, { player });
  }

  /** The rank that a new player would get with this score. */
  rankOfScore(score: Score, options?: api.RankOfScoreOptions & Cancellable) {
    return this.call(routes.RankOfScore, options, { score });
  }

  /** Ranks the values of one attribute, such as guilds, by their players' combined scores. */
  segments(attr: string, options?: api.SegmentsOptions & Cancellable) {
    return this.call(routes.Segments, options, { attr });
  }

  /** The distribution of scores, in up to `buckets` ranges of equal width, lowest first. */
  histogram(options?: api.GetHistogramOptions & Cancellable) {
    return this.call(routes.GetHistogram, options);
  }

  /** The periods of a window that have reports, newest first. */
  periods(options?: api.ListPeriodsOptions & Cancellable) {
    return this.call(routes.ListPeriods, options);
  }

  /** Up to 20 ranked players: the one whose id is `q`, then the best of those whose names match it. */
  search(q: string, options?: api.SearchOptions & Cancellable) {
    return this.call(routes.Search, options, { q });
  }

  /** A player's rank and score in the latest periods in which they are ranked, newest first. */
  history(player: Id, options?: api.GetHistoryOptions & Cancellable) {
    return this.call(routes.GetHistory, options, { player });
  }

  /** A player's group in the board's league, or just their division if they have no seat. */
  league(player: Id, options?: api.GetLeagueOptions & Cancellable) {
    return this.call(routes.GetLeague, options, { player });
  }

  /** The top, now and whenever it changes. It outlasts outages; leave the loop or abort it to stop. */
  live(options: Omit<api.LiveOptions, "player"> & Following = {}) {
    return follow<api.TopPage>(this.transport, options, { board: this.name });
  }

  /** Like `live`, for one player's standing. It is null while they have none. */
  liveRank(player: Id, options: Omit<api.LiveOptions, "player" | "limit" | "offset"> & Following = {}) {
    return follow<api.Standing | null>(this.transport, options, { board: this.name, player });
  }

  /** A player's reports, newest first. */
  reports(player: Id, options?: api.ListReportsOptions & Cancellable) {
    return this.call(routes.ListReports, options, { player });
  }

  /** The reports that wait for review, oldest first. */
  held(options?: api.ListHeldOptions & Cancellable) {
    return this.call(routes.ListHeld, options);
  }

  /** Counts a held report, as of when it was received. */
  approve(player: Id, id: Id, options?: api.ApproveOptions & Cancellable) {
    return this.call(routes.Approve, options, { player, id });
  }

  /** Cancels a report, so that it counts nowhere. Sending it again does not bring it back. */
  void(player: Id, id: Id, options?: api.VoidOptions & Cancellable) {
    return this.call(routes.Void, options, { player, id });
  }

  /** Undoes a void. */
  restore(player: Id, id: Id, options?: api.UnvoidOptions & Cancellable) {
    return this.call(routes.Unvoid, options, { player, id });
  }

  /** Makes a player a member. With `disqualified`, it bans or unbans them on this board alone instead. */
  setMember(player: Id, options?: api.SetMemberOptions & Cancellable) {
    return this.call(routes.SetMember, options, { player });
  }

  /** Takes a player off the periods that have not ended. A later report starts from nothing. */
  removeMember(player: Id, options?: Cancellable) {
    return this.call(routes.RemoveMember, options, { player });
  }

  /** The members, in the order that they joined; or else the `disqualified` players. */
  members(options?: api.ListMembersOptions & Cancellable) {
    return this.call(routes.ListMembers, options);
  }

  /** Gives a finished period's awards now, without waiting for `settle_after`. */
  settle(options?: api.SettleOptions & Cancellable) {
    return this.call(routes.Settle, options);
  }
}
