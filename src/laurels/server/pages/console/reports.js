// A stored report: what it holds, and voiding, restoring or approving it.

import { parseExact, path, send } from "../shared/api.js";
import { bdi, h } from "../shared/dom.js";
import { moment, number, scoreOf } from "../shared/words.js";
import { auditedAction } from "./dialogs.js";
import { change, key } from "./session.js";
import { action } from "./widgets.js";

export const reportRoute = (board, { player, id }) => path`v1/boards/${board}/players/${player}/scores/${id}`;

/** A page of reports. Numbers in `meta` stay as written, so that it is shown and sent again unchanged. */
export async function readReports(route, query) {
  const text = await (await send("GET", route, { query, key: key() })).text();
  const asWritten = (_, value, context) =>
    typeof value === "number" && context ? JSON.rawJSON(context.source) : value;
  const [page, { scores }] = [parseExact(text), JSON.parse(text, asWritten)];
  return { ...page, scores: page.scores.map((report, index) => ({ ...report, meta: scores[index].meta })) };
}

const twoDigits = (count) => String(count).padStart(2, "0");

/** A stored report has no `display`, so its score is spelled here as the board's entries are. */
export function reportScore({ format, unit }, { score, outcome }) {
  if (score == null) return outcome;
  if (format === "percent") return `${number(score)}%`;
  const [, sign, whole, fraction = ""] = /^(-?)(\d+)(\.\d+)?$/.exec(score) ?? [];
  if (format !== "duration" || !whole) return [scoreOf({ score }), unit].filter(Boolean).join(" ");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${sign}${hours ? `${hours}:${twoDigits(minutes)}` : minutes}:${twoDigits(whole % 60)}${fraction}`;
}

export const reportTime = ({ at }) => (at ? h("time", moment(at)) : h("span.faint", "No time"));

/** Everything that a report holds besides its score, uncut. */
export function reportFacts({ id, part, tiebreak, metrics, meta }) {
  const facts = [
    ["Id", id],
    part && ["Part", part],
    tiebreak != null && ["Tiebreak", [tiebreak].flat().map(number).join(", ")],
    ...Object.entries(metrics ?? {}).map(([name, value]) => [name, number(value)]),
    meta != null && ["Meta", h("code", JSON.stringify(meta))],
  ];
  const fact = ([label, value]) => h("div", h("dt", bdi(label)), h("dd", bdi(value)));
  return h("dl.facts", facts.filter(Boolean).map(fact));
}

export const approveButton = (board, report, done) =>
  action("button", "Approve", async () =>
    done(await change("POST", `${reportRoute(board, report)}/approve`)),
  );

export const restoreButton = (board, report, done) =>
  action("button.quiet", "Restore", async () =>
    done(await change("POST", `${reportRoute(board, report)}/restore`)),
  );

export const voidButton = (rules, report, done) =>
  auditedAction("button.quiet.red", "Void", {
    title: "Void this report?",
    consequence: [
      `The standings become what they would be without this ${reportScore(rules, report)} by `,
      bdi(report.player),
      ". You can restore it on the player's page.",
    ],
    work: async (reason) =>
      done(await change("DELETE", reportRoute(rules.board, report), undefined, { reason })),
  });
