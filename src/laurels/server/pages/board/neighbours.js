// One player among those next to them.

import { noneIf, path, repeat } from "../shared/api.js";
import { bdi, fill, h } from "../shared/dom.js";
import { Standings } from "../shared/standings.js";
import { nameOf, number, topShare } from "../shared/words.js";
import { board, playerLink, read } from "./place.js";

const SPAN = 2;
const REFRESH_SECONDS = 2;

export function showNeighbours(element, player, ranking, signal) {
  if (!player) return;
  const summary = h("p.summary");
  const table = new Standings("Neighbours", playerLink);
  const say = (...words) => fill(element, h("p.summary.faint", { role: "status" }, words));

  async function refresh() {
    const route = path`v1/boards/${board}/players/${player}/around`;
    const page = await read(route, { ...ranking, span: SPAN }).catch(noneIf("not_ranked"));
    if (signal.aborted) return;
    if (!page)
      return say("Nobody with the id “", bdi(player), "” is ranked here. Check the id and the period.");
    const own = page.entries.find((entry) => entry.player === player);
    fill(
      summary,
      h("small", bdi(nameOf(own))),
      h("b", `#${number(own.rank)}`),
      h("span.faint", ` of ${number(page.total)} `),
      own.rank <= page.total / 2 && h("span.tag.green", topShare(own.rank, page.total)),
    );
    if (!summary.isConnected) fill(element, summary, table.element);
    table.show(page.entries);
    table.mark(player);
  }

  repeat(REFRESH_SECONDS, signal, () => refresh().catch((problem) => signal.aborted || say(problem.message)));
}
