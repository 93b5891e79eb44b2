// The queue of held reports. A decided one keeps its place, so that no other moves under the pointer.

import { noneIf, path } from "../shared/api.js";
import { bdi, empty, fill, h } from "../shared/dom.js";
import { moment, nameOf, number } from "../shared/words.js";
import { boardFrame } from "./boards.js";
import { disqualifiedOf } from "./members.js";
import { profilesOf } from "./profiles.js";
import { approveButton, readReports, reportFacts, reportScore, voidButton } from "./reports.js";
import { MOST_ROWS, can, read } from "./session.js";
import { action, keepFresh, link } from "./widgets.js";

const ROWS = 25;
const REFRESH_SECONDS = 3;

export async function reviewView({ board }, signal) {
  const [rules, frame] = await boardFrame(board, "review");
  const rows = new Map();
  const [list, foot] = [h("ul.queue", { ariaLabel: "Held reports" }), h("div")];
  const badge = frame.at(-1).querySelector(".tag");
  let limit = ROWS;
  const more = action("button.quiet", "Show more", () =>
    refresh((limit = Math.min(MOST_ROWS, limit + ROWS))),
  );
  const [nothing, footer] = [empty("Nothing to review", h("p", advice(rules))), h("footer.toolbar", more)];

  async function refresh() {
    const { total, scores } = await readReports(path`v1/boards/${board}/held`, { limit });
    const held = new Map(scores.map((report) => [`${report.player}\n${report.id}`, report]));
    const added = [...held].filter(([id]) => !rows.has(id));
    const players = await playersOf(rules, [...new Set(added.map(([, { player }]) => player))]);
    for (const [id, report] of added.filter(([id]) => !rows.has(id))) {
      rows.set(id, new Row(rules, report, players.get(report.player), refresh));
      list.append(rows.get(id).element);
    }
    for (const [id, row] of rows) if (!held.has(id) && held.size === total) row.noteDecided();
    fill(badge, number(total)).hidden = !total;
    nothing.hidden = total > 0;
    footer.hidden = total <= limit || limit === MOST_ROWS;
  }

  await keepFresh(REFRESH_SECONDS, signal, refresh);
  return [frame, h("section.card", list, fill(foot, nothing, footer))];
}

function advice({ board, review_beyond }) {
  if (review_beyond != null) return `A score better than ${number(review_beyond)} waits here for approval.`;
  const rules = can("admin") ? link("a", { view: "rules", board }, "rules") : "rules";
  return ["To hold suspicious scores until they are approved, set “Review beyond” in the ", rules, "."];
}

/** By id: each player's profile, present standing, and whether they are disqualified. */
async function playersOf({ board, game }, players) {
  if (!players.length) return new Map();
  const [profiles, disqualified] = await Promise.all([profilesOf(players, game), disqualifiedOf(board)]);
  const ranks = await read(path`v1/boards/${board}/ranks`, {}, { players }).catch(noneIf("period_not_found"));
  const describe = (player) => ({
    ...profiles.get(player),
    standing: ranks?.entries.find((entry) => entry.player === player),
    disqualified: disqualified.some((member) => member.player === player),
  });
  return new Map(players.map((player) => [player, describe(player)]));
}

class Row {
  #actions = h("div.actions");
  #isDecided = false;

  constructor(rules, report, player, onDecided) {
    const { board } = rules;
    const { standing } = player;
    const decide = (tag, verdict) => () => {
      this.#show(h(tag, { tabIndex: -1 }, verdict)).focus();
      // The next refresh reports any failure.
      onDecided().catch(() => {});
    };
    if (can("admin")) {
      this.#actions.append(
        approveButton(board, report, decide("span.tag.green", "Approved")),
        voidButton(rules, report, decide("span.tag.red", "Voided")),
      );
    }
    const who = h(
      "div.toolbar",
      link("a", { view: "player", board, player: report.player }, h("b", bdi(nameOf(player)))),
      player.name && h("code", bdi(report.player)),
      player.banned && h("span.tag.red", "Banned"),
      player.disqualified && h("span.tag.red", "Disqualified"),
    );
    const before = standing?.rank
      ? `Now number ${number(standing.rank)}, with ${reportScore(rules, standing)}`
      : "Not ranked now";
    this.element = h(
      "li",
      h("div", who, h("small", `${before} · Received ${moment(report.received)}`), reportFacts(report)),
      h("strong", reportScore(rules, report)),
      this.#actions,
    );
  }

  noteDecided() {
    if (!this.#isDecided) this.#show(h("span.tag", "Decided"));
  }

  #show(verdict) {
    this.#isDecided = true;
    fill(this.#actions, verdict);
    return verdict;
  }
}
