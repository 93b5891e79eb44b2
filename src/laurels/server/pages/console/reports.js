// Stored reports, and the review of those that are held.

import { path } from "../shared/api.js";
import { bdi, empty, h } from "../shared/dom.js";
import { moment, number, scoreOf } from "../shared/words.js";
import { boardFrame } from "./boards.js";
import { change, read, reload } from "./session.js";
import { action, confirmed, link, pager, table, toast } from "./widgets.js";

export const REPORT_ROWS = 25;
const TONES = { counted: "green", held: "gold", void: "red" };

export async function reviewView({ board, offset }) {
  const [[rules, frame], held] = await Promise.all([
    boardFrame(board, "review"),
    read(path`v1/boards/${board}/held`, { limit: REPORT_ROWS, offset }),
  ]);
  const rule =
    rules.review_beyond == null
      ? [
          "To hold suspicious scores until you approve them, set “Review beyond” in the ",
          link("a", { view: "rules", board }, "rules"),
          ".",
        ]
      : `A score better than ${number(rules.review_beyond)} waits here until you approve it.`;
  const row = (report) => [
    link("a", { view: "player", board, player: report.player }, bdi(report.player)),
    ...cellsOf(board, report),
  ];
  const listing = () => [
    table(["Player", "Score", "When", "Report", ""], held.scores.map(row)),
    pager(held.total, REPORT_ROWS),
  ];
  return [frame, h("section.card", held.total ? listing() : empty("Nothing to review", h("p", rule)))];
}

export function reportsTable(board, reports) {
  const row = (report) => [h(`span.tag.${TONES[report.status]}`, report.status), ...cellsOf(board, report)];
  return table(["Status", "Score", "When", "Report", ""], reports.map(row));
}

function cellsOf(board, { player, id, score, outcome, at, status, part, meta }) {
  const route = () => path`v1/boards/${board}/players/${player}/scores/${id}`;

  async function approve() {
    await change("POST", `${route()}/approve`);
    toast("The report now counts.");
    reload();
  }

  async function discard() {
    const consequence = [
      "The standings become what they would be without this ",
      scoreOf({ score, outcome }),
      " by ",
      bdi(player),
      ".",
    ];
    if (!(await confirmed("Void this report?", consequence, "Void"))) return;
    await change("DELETE", route());
    toast("The report is void.");
    reload();
  }

  async function restore() {
    await change("POST", `${route()}/restore`);
    toast("The void is undone.");
    reload();
  }

  return [
    h(status === "void" ? "s" : "b", scoreOf({ score, outcome })),
    at ? h("time", moment(at)) : h("span.faint", "No time"),
    h(
      "small.clipped",
      bdi(id),
      part && [" · ", bdi(part)],
      meta != null && [" · ", bdi(JSON.stringify(meta))],
    ),
    h(
      "div.actions",
      status === "held" && action("button", "Approve", approve),
      status === "void" ? action("button.quiet", "Restore", restore) : action("button.quiet.red", "Void", discard),
    ),
  ];
}
