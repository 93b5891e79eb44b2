// One player's reports: which is behind their standing, and which came too late.

import { path } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { number, windowName } from "../shared/words.js";
import { timeline } from "./charts.js";
import { correctButton } from "./correction.js";
import {
  approveButton,
  readReports,
  reportFacts,
  reportScore,
  reportTime,
  restoreButton,
  voidButton,
} from "./reports.js";
import { MOST_ROWS, can, read, reload } from "./session.js";
import { card, link, pager, place, table, toast } from "./widgets.js";

const ROWS = 25;
const SEARCHED_REPORTS = 10_000;
const TONES = { counted: "green", held: "gold", void: "red" };
const FIXED_WINDOWS = ["daily", "weekly", "monthly", "yearly", "season"];

export async function reportsCard(rules, player, standing, offset) {
  const route = path`v1/boards/${rules.board}/players/${player}/scores`;
  const [{ scores, total }, kept, calendar] = await Promise.all([
    readReports(route, { limit: ROWS, offset }),
    findKept(rules, route, standing),
    calendarOf(rules),
  ]);
  if (!total) return card("Reports", null, h("p.padded.faint", "None on this board."));
  const row = (report) => [
    h(
      "div.toolbar",
      statusTags(rules, calendar, report),
      report.id === kept?.id && h("span.tag.kept", "Behind the standing"),
    ),
    h(report.status === "void" ? "s" : "b", reportScore(rules, report)),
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
    scored.length > 1 && timeline(scored),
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
    // An imported total for one window cannot be sent as a report.
    !report.only_window && correctButton(rules, report),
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

/** The periods of each window with fixed bounds. With `local_days` the bounds differ from player to player. */
function calendarOf({ board, windows, local_days }) {
  const fixed = local_days ? [] : windows.filter((window) => FIXED_WINDOWS.includes(window));
  return Promise.all(
    fixed.map((window) => read(path`v1/boards/${board}/periods`, { window, limit: MOST_ROWS })),
  );
}

function statusTags(rules, calendar, report) {
  const missed =
    report.status === "counted" && report.at ? calendar.map((each) => miss(rules, each, report)) : [];
  const tags = missed.filter(Boolean).map((words) => h("span.tag.gold", words));
  const countsSomewhere = tags.length < rules.windows.length;
  return [countsSomewhere && h(`span.tag.${TONES[report.status]}`, report.status), tags];
}

/** Why a report does not count in a window, if it does not. */
function miss({ grace }, { window, periods, total }, { at, received, backfill }) {
  const time = new Date(at);
  const period = periods.find(({ start, end }) => new Date(start) <= time && (!end || time < new Date(end)));
  if (!period) return window === "season" && periods.length === total && "Outside every season";
  const isLate = !backfill && period.end && new Date(received) - new Date(period.end) >= grace * 1000;
  return isLate && `Too late for ${windowName(window).toLowerCase()}`;
}
