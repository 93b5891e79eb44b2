// A stored report: what it holds, and voiding, restoring or approving it.

import { parseExact, path, send } from "../shared/api.js";
import { bdi, h } from "../shared/dom.js";
import { moment, number, written } from "../shared/words.js";
import { auditedAction } from "./dialogs.js";
import { parseAsWritten } from "./fields.js";
import { change, key } from "./session.js";
import { action } from "./widgets.js";

export const reportRoute = (board, { player, id }) => path`v1/boards/${board}/players/${player}/scores/${id}`;

/** A page of reports. Numbers in `meta` stay as written, so that it is shown unchanged. */
export async function readReports(route, query) {
  const text = await (await send("GET", route, { query, key: key() })).text();
  const [page, { scores }] = [parseExact(text), parseAsWritten(text)];
  return { ...page, scores: page.scores.map((report, index) => ({ ...report, meta: scores[index].meta })) };
}

/** A stored report has no `display`, so its score is spelled here as the board's entries are. */
export const reportScore = ({ format, unit }, { score, outcome }) =>
  score == null ? outcome : [written(score, format), unit].filter(Boolean).join(" ");

export const reportTime = ({ at }) => (at ? h("time", moment(at)) : h("span.faint", "No time"));

/** Everything that a report holds besides its score, uncut. */
export function reportFacts({ id, part, tiebreak, metrics, meta }) {
  const facts = [
    ["Id", id],
    part && ["Round", part],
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
