import { Board } from "./board.js";
import * as routes from "./generated/routes.js";
import type * as api from "./generated/types.js";
import type { Cancellable } from "./requests.js";
import { type ClientOptions, Transport } from "./transport.js";
import { type Id, newId } from "./values.js";

/** A Laurels server. Each result is the HTTP reply, and each refusal is thrown as a `LaurelsError`. */
export class Laurels {
  private readonly transport: Transport;

  /** Nothing is sent yet. */
  constructor(url: string, options: ClientOptions = {}) {
    this.transport = new Transport(url, options);
  }

  /** A handle on a board. Nothing is read until it is used. */
  board(name: string): Board {
    return new Board(this.transport, name);
  }

  /** Makes a board or changes the rules given. `rewrite` allows one that could alter a past ranking. */
  async setBoard(name: string, rules?: api.SetBoardOptions & Cancellable): Promise<Board> {
    await this.transport.call(routes.SetBoard, rules, { board: name });
    return this.board(name);
  }

  /** The rules of every board, in order of name. */
  boards(options?: api.ListBoardsOptions & Cancellable) {
    return this.transport.call(routes.ListBoards, options);
  }

  /** Deletes a board and its reports. */
  deleteBoard(name: string, options?: api.DeleteBoardOptions & Cancellable) {
    return this.transport.call(routes.DeleteBoard, options, { board: name });
  }

  /** Stores up to 100 reports, for any boards of one game: all of them, or none. */
  submitTogether(reports: Iterable<api.BoardReport>, options?: Cancellable) {
    const scores = Array.from(reports, (report) => ({ ...report, id: report.id ?? newId() }));
    return this.transport.call(routes.SubmitTogether, options, { scores });
  }

  /** Makes a player or changes the fields given. `attrs` merge by key, and null removes one. */
  setPlayer(player: Id, changes?: api.SetPlayerOptions & Cancellable) {
    return this.transport.call(routes.SetPlayer, changes, { player });
  }

  /** A player's name, attributes and settings. */
  player(player: Id, options?: api.GetPlayerOptions & Cancellable) {
    return this.transport.call(routes.GetPlayer, options, { player });
  }

  /** Removes a player from storage, boards and friend lists. Finished periods keep an anonymous entry. */
  erasePlayer(player: Id, options?: api.ErasePlayerOptions & Cancellable) {
    return this.transport.call(routes.ErasePlayer, options, { player });
  }

  /** Replaces a player's friend list. The friends' own lists do not change. */
  setFriends(player: Id, friends: readonly Id[], options?: api.SetFriendsOptions & Cancellable) {
    return this.transport.call(routes.SetFriends, options, { player, friends });
  }

  /** Adds to a friend list, then removes from it. */
  changeFriends(player: Id, changes: api.ChangeFriendsOptions & Cancellable) {
    return this.transport.call(routes.ChangeFriends, changes, { player });
  }

  /** A player's friend list. */
  friends(player: Id, options?: api.GetFriendsOptions & Cancellable) {
    return this.transport.call(routes.GetFriends, options, { player });
  }

  /** A player's current standing on every board, or on those whose names start with `prefix`. */
  standings(player: Id, options?: api.ListStandingsOptions & Cancellable) {
    return this.transport.call(routes.ListStandings, options, { player });
  }

  /** A player's unclaimed awards, oldest first. */
  awards(player: Id, options?: api.ListAwardsOptions & Cancellable) {
    return this.transport.call(routes.ListAwards, options, { player });
  }

  /** Claims an award under an id of your own. The same `claim` again is a duplicate, and another a conflict. */
  claimAward(player: Id, id: string, claim: Id, options?: api.ClaimAwardOptions & Cancellable) {
    return this.transport.call(routes.ClaimAward, options, { player, id, claim });
  }

  /** A read-only token for a game client. It lasts an hour, or until this key is revoked. */
  makeToken(player: Id, options?: api.MakeTokenOptions & Cancellable) {
    return this.transport.call(routes.MakeToken, options, { player });
  }
}
