// Correcting one report. Reports never change, so a new one takes its time and the old one is voided.

import { noneIf, path } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { dialogAction } from "./dialogs.js";
import { reportRoute, reportScore } from "./reports.js";
import { change, reload } from "./session.js";
import { field, toast } from "./widgets.js";

export const correctButton = (rules, report) =>
  dialogAction("button.quiet", "Correct", () => {
    const input = (value) => h("input", { value: value ?? "", autocomplete: "off" });
    const typed = ({ value }) => value.trim() || undefined;
    const shown =
      rules.format === "duration" && report.score != null ? reportScore(rules, report) : report.score;
    const [score, outcome, reason] = [input(shown), input(report.outcome), input()];
    const tiebreak = input([report.tiebreak ?? []].flat().join(", "));
    const names = Object.keys({ ...rules.weights, ...report.metrics });
    const metrics = names.map((name) => [name, input(report.metrics?.[name])]);

    async function work(id) {
      const { player, at, part, meta } = report;
      const result = typed(outcome)
        ? { outcome: typed(outcome) }
        : {
            score: rules.weights ? undefined : typed(score),
            tiebreak: Array.isArray(rules.tiebreak) ? typed(tiebreak)?.split(/\s*,\s*/) : typed(tiebreak),
            metrics: names.length
              ? Object.fromEntries(metrics.map(([name, each]) => [name, typed(each)]))
              : undefined,
          };
      const right = { player, id, at, part, meta, ...result, backfill: true };
      await replace(rules.board, report, right, typed(reason) ?? "Corrected");
      toast("The score is corrected.");
      reload();
    }

    const timing = report.at ? "It keeps its time" : "It has no time, so it takes the present one";
    return {
      title: "Correct this score",
      work,
      content: [
        h(
          "p",
          `The ${reportScore(rules, report)} is voided, and this counts instead. `,
          timing,
          ", and counts in finished periods too.",
        ),
        !rules.weights && field("Score", score),
        metrics.map(([name, each]) => field(name, each)),
        rules.tiebreak && field("Tiebreak", tiebreak),
        field("Outcome", outcome, "In place of a score, such as DNF."),
        field("Reason", reason, "Optional. It is kept in the audit trail."),
      ],
    };
  });

/** Each step can be repeated. The new report goes first, so that a refusal of it changes nothing. */
async function replace(board, wrong, right, reason) {
  const submit = () => change("POST", path`v1/boards/${board}/scores`, right);
  const discard = () => change("DELETE", reportRoute(board, wrong), undefined, { reason });
  const { status } = await submit().catch(async (problem) => {
    if (problem.code !== "no_attempts_left") throw problem;
    await discard();
    return submit().catch(async (second) => {
      if (second.status < 500) await change("POST", `${reportRoute(board, wrong)}/restore`);
      throw second;
    });
  });
  // An admin has just typed it, so it needs no review. A duplicate may have been held the first time.
  if (status === "held" || status === "duplicate") {
    await change("POST", `${reportRoute(board, right)}/approve`).catch(noneIf("not_held"));
  }
  await discard();
}
