// How far each player has moved since the period before.

import { noneIf, path } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { moveMark } from "../shared/standings.js";
import { periodName } from "../shared/words.js";
import { board, read } from "./place.js";

// One read has most of the leaders' earlier ranks. The rest are asked for one at a time.
const READ_TOGETHER = 100;

let kept = {};

/** Null if no earlier period has scores. */
export function movementSince({ window, periods }, period, segment) {
  const place = periods.findIndex((each) => each.period === period);
  const earlier = place >= 0 && periods[place + 1];
  if (!earlier) return null;
  const subject = JSON.stringify([window, earlier, segment]);
  if (subject !== kept.subject)
    kept = { subject, movement: new Movement({ window, period: earlier.period, segment }) };
  return kept.movement;
}

class Movement {
  #ranking;
  #top;
  #asked = new Map();
  /** By player. Null for one who had no rank. */
  #ranks = new Map();

  constructor(ranking) {
    this.#ranking = ranking;
    const since = `Since ${periodName(ranking.window, ranking.period)}`;
    const title = [h("span", { ariaHidden: true, title: since }, "+/−"), h("span.unseen", since)];
    this.column = { kind: "movement", title, cell: (entry) => this.#mark(entry) };
  }

  #mark({ player, rank }) {
    return rank && this.#ranks.has(player) ? moveMark(this.#ranks.get(player), rank) : null;
  }

  /** Resolves to whether any entry's earlier rank was not known before. */
  async learn(entries) {
    const unknown = entries.filter(({ player, rank }) => player != null && rank && !this.#ranks.has(player));
    for (const { player } of unknown) {
      if (this.#asked.has(player)) continue;
      const asked = this.#rankOf(player).then((rank) => this.#ranks.set(player, rank));
      // The mark stays blank, and the next update asks again.
      this.#asked.set(
        player,
        asked.catch(() => (this.#top = null)).finally(() => this.#asked.delete(player)),
      );
    }
    await Promise.all(unknown.map(({ player }) => this.#asked.get(player)));
    return unknown.length > 0;
  }

  async #rankOf(player) {
    this.#top ??= read(path`v1/boards/${board}/top`, { ...this.#ranking, limit: READ_TOGETHER });
    const { entries, total } = await this.#top;
    const found = entries.find((entry) => entry.player === player);
    if (found || total <= entries.length) return found?.rank ?? null;
    const route = path`v1/boards/${board}/players/${player}`;
    return (await read(route, this.#ranking).catch(noneIf("not_ranked")))?.rank ?? null;
  }
}
