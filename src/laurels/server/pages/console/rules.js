// Changing a board's rules, and deleting it.

import { path, send } from "../shared/api.js";
import { bdi } from "../shared/dom.js";
import { boardFrame } from "./boards.js";
import { parseAsWritten } from "./fields.js";
import { RULE_LABELS, ruleForm, withImpliedRules } from "./rule-form.js";
import { change, edit, key, reload } from "./session.js";
import { action, confirmed, form, go, toast } from "./widgets.js";

export async function rulesView({ board }) {
  const [rules, frame] = await boardFrame(board, "rules");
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
    toast("The rules are saved.");
    reload();
  }

  async function remove() {
    const loss = "All its reports and standings go with it, in every period, for good.";
    if (!(await confirmed(["Delete ", bdi(board), "?"], loss, "Delete"))) return;
    await change("DELETE", route);
    go({ view: "boards" });
  }

  const editor = form("Save rules", save, cards);
  editor.classList.add("long");
  editor.querySelector(".submit").append(action("button.quiet.red", "Delete board", remove));
  return [frame, editor];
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
