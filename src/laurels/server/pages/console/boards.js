// The list of boards, and the heading that all views of one board share.

import { address, path } from "../shared/api.js";
import { bdi, empty, fill, h } from "../shared/dom.js";
import { Standings } from "../shared/standings.js";
import { counted, number, windowName } from "../shared/words.js";
import { can, read } from "./session.js";
import { heading, hrefOf, link } from "./widgets.js";

// Each card costs a read, and there may be many thousands of boards.
const CARDS = 24;
const LEADERS = 3;

export const playerLink = (board, ranking) => (player) => ({
  href: hrefOf({ view: "player", board, player, ...ranking }),
});

export async function boardsView() {
  const { boards } = await read("v1/boards");
  const actions = can("admin") && [
    link("a.button", { view: "import" }, "Import a file"),
    link("a.button.primary", { view: "new" }, "New board"),
  ];
  if (!boards.length) {
    const advice = h("p", "Make one and send it scores, or start from a spreadsheet that you already have.");
    return [heading("Boards"), h("div.card", empty("No boards yet", advice, h("div.toolbar", actions)))];
  }
  const cards = new Map();
  const grid = h("div.cards");
  const more = h("p.faint");
  const list = (wanted) => {
    const found = boards.filter(({ board, title, game }) =>
      `${board}\n${title ?? ""}\n${game === "default" ? "" : game}`.toLowerCase().includes(wanted),
    );
    fill(
      grid,
      found.slice(0, CARDS).map((rules) => cards.get(rules) ?? cards.set(rules, boardCard(rules)).get(rules)),
    );
    fill(
      more,
      found.length > CARDS && `${number(found.length - CARDS)} more. Type to narrow the list.`,
      !found.length && "No board matches.",
    );
  };
  list("");
  const oninput = ({ target }) => list(target.value.toLowerCase());
  const filter = h("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter boards", oninput });
  return [
    heading("Boards", counted(boards.length, "board"), boards.length > 1 && filter, actions),
    grid,
    more,
  ];
}

function boardCard(rules) {
  const { board } = rules;
  const note = h("small", windowName(rules.windows[0]));
  const leaders = h("div.leaders");
  const showLeaders = ({ total, entries }) => {
    const table = new Standings("Leaders", playerLink(board), rules);
    table.show(entries);
    note.append(` · ${counted(total, "player")}`);
    fill(leaders, entries.length ? table.element : h("p.faint", "No scores yet"));
  };
  read(path`v1/boards/${board}/top`, { limit: LEADERS }).then(showLeaders, ({ message }) =>
    fill(leaders, h("p.faint", message)),
  );
  const title = h(
    "div.toolbar",
    h("h2", bdi(rules.title ?? board)),
    rules.game !== "default" && h("span.tag", rules.game),
    rules.public && h("span.tag.green", "Public"),
  );
  return h("section.card.compact", link("a", { view: "standings", board }, title, note), leaders);
}

function whatCounts({ keep, sum_over }) {
  if (keep === "sum") return "keeps the sum of scores";
  return sum_over ? `adds up each ${sum_over === "part" ? "round" : "day"}'s ${keep} score` : `keeps the ${keep} score`;
}

/** Returns the board's rules, and its heading with the tab `current` marked. */
export async function boardFrame(board, current) {
  const [rules, held] = await Promise.all([
    read(path`v1/boards/${board}`),
    read(path`v1/boards/${board}/held`, { limit: 1 }),
  ]);
  const tab = (view, ...label) =>
    h("a", { href: hrefOf({ view, board }), ariaCurrent: view === current ? "page" : null }, label);
  const tabs = h(
    "nav.tabs",
    { ariaLabel: "Board" },
    tab("standings", "Standings"),
    tab("review", "Review", h("span.tag.gold", { hidden: !held.total }, number(held.total))),
    tab("players", "Players"),
    rules.segments.length > 0 && tab("teams", "Teams"),
    rules.league && tab("league", "League"),
    rules.tiers.some(({ reward }) => reward != null) && tab("awards", "Awards"),
    can("game") && tab("audit", "Audit"),
    can("admin") && tab("rules", "Rules"),
  );
  const note = [
    h("code", bdi(board)),
    ` ${whatCounts(rules)}`,
    rules.order === "asc" && ", lowest first",
    rules.game !== "default" && [", in the game ", h("code", rules.game)],
    rules.freeze_at && [" ", h("span.tag.gold", "Freeze set")],
  ];
  const actions = [
    can("admin") && link("a.button", { view: "import", board }, "Import a file"),
    rules.public && h("a.button", { href: address(path`b/${board}`), target: "_blank" }, "Public page"),
  ];
  return [rules, [heading(rules.title ?? board, note, actions), tabs]];
}
