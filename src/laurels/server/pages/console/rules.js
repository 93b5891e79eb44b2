// Changing a board's rules, and deleting it.

import { noneIf, path, send } from "../shared/api.js";
import { bdi } from "../shared/dom.js";
import { counted } from "../shared/words.js";
import { boardFrame } from "./boards.js";
import { draftOf, forgetDraft } from "./drafts.js";
import { parseAsWritten } from "./fields.js";
import { RULE_LABELS, ruleForm, withImpliedRules } from "./rule-form.js";
import { change, edit, key, read, reload } from "./session.js";
import { action, confirmed, form, go, toast } from "./widgets.js";

const draftName = (board) => `rules of ${board}`;

/** Changes to a deleted board can be neither saved nor discarded, so they must not hold the tab open. */
const forgettingIfGone = (board) => (problem) => {
  if (problem.status === 404) forgetDraft(draftName(board));
  throw problem;
};

export async function rulesView({ board }, signal) {
  const [rules, frame] = await boardFrame(board, "rules").catch(forgettingIfGone(board));
  return [frame, await draftOf(draftName(board), signal, () => rulesEditor(rules))];
}

async function rulesEditor(rules) {
  const { board } = rules;
  const route = path`v1/boards/${board}`;
  const tiers = await withRewardsAsWritten(route, rules.tiers);
  const [fields, cards] = await ruleForm({ ...rules, tiers }, [
    ["title", "public"],
    ["keep", "order", "windows"],
  ]);

  async function save() {
    const changes = withImpliedRules(rules, fields.changes());
    if (changes.seasons) changes.seasons.push(...removedSeasons(rules.seasons, changes.seasons));
    const put = (more) =>
      edit(route, { ...changes, ...more }).catch((problem) => {
        throw Object.assign(problem, { message: withLabels(fields.reworded(problem.message)) });
      });
    try {
      await put();
    } catch (problem) {
      if (problem.code !== "rewrite_required") throw problem;
      if (!(await confirmed(...rewriteQuestion(problem.message)))) return;
      await put({ rewrite: true });
    }
    forgetDraft(draftName(board));
    toast("The rules are saved.");
    reload();
  }

  async function remove() {
    const [{ reports, window, total }, top] = await Promise.all([
      read(`${route}/periods`, { limit: 1 }),
      read(`${route}/top`, { limit: 1 }).catch(noneIf("period_not_found")),
    ]);
    const loss = [
      `Its ${counted(reports, "report")} and all its standings go with it, for good.`,
      top?.total > 0 && ` It now ranks ${counted(top.total, "player")}.`,
      window !== "all" && total > 0 && ` It has results for ${counted(total, "period")}.`,
    ];
    if (!(await confirmed(["Delete ", bdi(board), "?"], loss, "Delete"))) return;
    await change("DELETE", route).catch(noneIf("board_not_found"));
    forgetDraft(draftName(board));
    go({ view: "boards" });
  }

  const editor = form("Save rules", () => save().catch(forgettingIfGone(board)), cards);
  editor.classList.add("long");
  editor.querySelector(".submit").append(action("button.quiet.red", "Delete board", remove));
  return { editor, fields };
}

/** Replies keep a number such as 2.0 as text, and a reward that was saved that way would change its type. */
async function withRewardsAsWritten(route, tiers) {
  if (!tiers.some(({ reward }) => reward != null)) return tiers;
  const written = parseAsWritten(await (await send("GET", route, { key: key() })).text()).tiers;
  return tiers.map((tier, at) => ({ ...tier, reward: written[at]?.reward }));
}

/** The list in "Changing keep, order could…" has no backticks. */
const withLabels = (message) =>
  message.replace(/(?<=^Changing (?:\w+, )*)\w+/g, (name) =>
    RULE_LABELS[name] ? `“${RULE_LABELS[name]}”` : name,
  );

function rewriteQuestion(message) {
  const cause = message.replace(/ (Send|To go ahead, send) it with .*/, "");
  if (message.includes("permanently remove")) return ["Remove stored data?", cause, "Remove"];
  const rewrite = `${cause} Every stored report will be counted again, in finished periods too.`;
  return ["Rewrite past rankings?", rewrite, "Rewrite"];
}

/** The server merges seasons by name, and removes one that has neither bound. */
const removedSeasons = (before, after) =>
  before
    .filter(({ name }) => !after.some((each) => each.name === name))
    .map(({ name }) => ({ name, start: null, end: null }));
