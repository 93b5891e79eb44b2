// One player's reports: which is behind their standing, and which came too late.

import { path } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { capitalized, number, windowName } from "../shared/words.js";
import { timeline } from "./charts.js";
import {
  approveButton,
  readReports,
  reportFacts,
  reportScore,
  reportTime,
  restoreButton,
  voidButton,
} from "./reports.js";
import { correctButton } from "./score-forms.js";
import { MOST_ROWS, can, read, reload } from "./session.js";
import { card, link, pager, place, table, toast } from "./widgets.js";

const ROWS = 25;
const SEARCHED_REPORTS = 10_000;
const TONES = { counted: "green", held: "gold", void: "red" };

/** `exclusion` says why none of them counts, if the player is banned or disqualified. */
export async function reportsCard(rules, player, standing, offset, exclusion) {
  const route = path`v1/boards/${rules.board}/players/${player}/scores`;
  const [{ scores, total }, kept] = await Promise.all([
    readReports(route, { limit: ROWS, offset }),
    findKept(rules, route, standing),
  ]);
  if (!total) return card("Reports", null, h("p.padded.faint", "None on this board."));
  const row = (report) => [
    h(
      "div.toolbar",
      exclusion && report.status === "counted"
        ? h("span.tag.red", `Left out: ${exclusion}`)
        : statusTags(report),
      report.id === kept?.id && h("span.tag.kept", "Behind the standing"),
    ),
    h(report.status === "void" ? "s.amount" : "b.amount", reportScore(rules, report)),
    reportTime(report),
    reportFacts(report),
    h("div.actions", can("admin") && buttons(rules, report)),
  ];
  const toKept =
    kept &&
    !scores.some(({ id }) => id === kept.id) &&
    link("a", { ...place(), offset: kept.position }, "Go to the one behind the standing");
  const scored = scores.filter(({ score }) => score != null);
  return card(
    "Reports",
    [toKept, h("small", number(total))],
    scored.length > 1 && timeline(scored, rules.format),
    table(["Status", "Score", "When", "Report", ""], scores.map(row)),
    pager(total, ROWS),
  );
}

function buttons(rules, report) {
  const done = (words) => () => {
    toast(words);
    reload();
  };
  if (report.status === "void") return restoreButton(rules.board, report, done("The void is undone."));
  return [
    report.status === "held" && approveButton(rules.board, report, done("The report now counts.")),
    correctButton(rules, report),
    voidButton(rules, report, done("The report is void.")),
  ];
}

/** The id and position of the report that the standing keeps. A sum has none. */
async function findKept({ keep, sum_over }, route, standing) {
  if (!standing || keep === "sum" || sum_over) return null;
  const isKept = ({ status, score, at, received }) =>
    status === "counted" && score === standing.score && (at ?? received) === standing.at;
  for (let offset = 0; offset < SEARCHED_REPORTS; offset += MOST_ROWS) {
    const { scores, total } = await read(route, { limit: MOST_ROWS, offset });
    const index = scores.findLastIndex(isKept);
    if (index >= 0) return { id: scores[index].id, position: offset + index };
    if (offset + MOST_ROWS >= total) break;
  }
  return null;
}

const statusTags = ({ status, late = [], uncounted }) => [
  !(uncounted && status === "counted") && h(`span.tag.${TONES[status]}`, capitalized(status)),
  late.map((window) => h("span.tag.gold", `Too late for ${windowName(window).toLowerCase()}`)),
  uncounted && !late.length && h("span.tag.gold", "In no period"),
];
