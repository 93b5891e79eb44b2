// Making a board, changing its rules and deleting it.

import { noneIf, path } from "../shared/api.js";
import { bdi, h } from "../shared/dom.js";
import { boardFrame } from "./boards.js";
import { Fields, folded, openApi } from "./fields.js";
import { change, edit, read, reload } from "./session.js";
import { action, confirmed, form, go, heading, toast } from "./widgets.js";

const BASICS = ["title", "keep", "order", "decimals", "windows", "segments", "show", "public"];
const GROUPS = [
  [
    "Scoring",
    "Units, ties, parts, weights and tiers",
    ["format", "unit", "ties", "tiebreak", "sum_over", "best_parts", "qualify", "weights", "tiers"],
  ],
  ["Awards", "When the tiers' rewards are given", ["settle_after"]],
  [
    "Calendar",
    "When periods begin and end",
    ["timezone", "day_start", "week_start", "grace", "local_days", "seasons"],
  ],
  [
    "Fair play",
    "What is refused or held for review",
    ["min_score", "max_score", "review_beyond", "max_per_hour"],
  ],
  [
    "Event",
    "Members, attempts, teams, a schedule and a freeze",
    ["entry", "max_members", "max_attempts", "freeze_at", "teams", "schedule"],
  ],
  ["League", "Small groups with promotion and demotion", ["league"]],
  ["Storage", "How long reports are kept", ["retain_days", "history"]],
];
const LABELS = {
  board: "Name",
  timezone: "Time zone",
  min_score: "Lowest score",
  max_score: "Highest score",
  max_per_hour: "Reports an hour",
  max_members: "Most members",
  max_attempts: "Attempts in a period",
  retain_days: "Days to keep reports",
  history: "Players kept in old periods",
};

async function ruleFields(rules, first = []) {
  const schema = structuredClone((await openApi()).components.schemas.BoardRules);
  schema.properties.board.description = "What addresses and commands call it. It cannot be changed.";
  if (!rules.board) delete schema.properties.edition;
  // Left empty, it is the key's game.
  delete schema.properties.game.default;
  const fields = new Fields({ ...schema, required: ["board"] }, rules, LABELS);
  const cards = [
    h("div.card", fields.grid(first, BASICS)),
    GROUPS.map(([title, note, names]) => folded(title, note, false, fields.grid(names))),
  ];
  const rest = fields.rest("board", "game");
  return [
    fields,
    [cards, rest.length > 0 && folded("More", "The remaining rules", false, fields.grid(rest))],
  ];
}

export async function newBoardView() {
  const [fields, cards] = await ruleFields({ windows: ["all"] }, ["board", "game"]);

  async function create() {
    const { board, ...rules } = fields.changes();
    if (!board) throw new Error("Give the board a name.");
    const route = path`v1/boards/${board}`;
    // The same request changes a board that exists.
    if (await read(route).catch(noneIf("board_not_found"))) {
      throw new Error("There is a board with this name already. Choose another.");
    }
    await change("PUT", route, rules);
    go({ view: "standings", board });
  }

  return [
    heading("New board", "Only the name is needed. The rules can be changed later."),
    form("Create board", create, cards),
  ];
}

export async function rulesView({ board }) {
  const [rules, frame] = await boardFrame(board, "rules");
  const [fields, cards] = await ruleFields(rules);
  const route = path`v1/boards/${board}`;

  async function save() {
    const changes = fields.changes();
    if (changes.seasons) changes.seasons.push(...removedSeasons(rules.seasons, changes.seasons));
    try {
      await edit(route, changes);
    } catch (problem) {
      if (problem.code !== "rewrite_required") throw problem;
      const cause = problem.message.replace(/ (Send|To go ahead, send) it with .*/, "");
      const recount = "Every stored report will be counted again, in finished periods too.";
      const question = problem.message.includes("permanently remove")
        ? ["Remove stored data?", cause, "Remove"]
        : ["Rewrite past rankings?", `${cause} ${recount}`, "Rewrite"];
      if (!(await confirmed(...question))) return;
      await edit(route, { ...changes, rewrite: true });
    }
    toast("The rules are saved.");
    reload();
  }

  async function remove() {
    if (!(await confirmed(["Delete ", bdi(board), "?"], "All its reports go with it, for good.", "Delete")))
      return;
    await change("DELETE", route);
    go({ view: "boards" });
  }

  const editor = form("Save rules", save, cards);
  editor.querySelector(".submit").append(action("button.quiet.red", "Delete board", remove));
  return [frame, editor];
}

/** The server merges seasons by name, and removes one that has neither bound. */
const removedSeasons = (before, after) =>
  before
    .filter(({ name }) => !after.some((each) => each.name === name))
    .map(({ name }) => ({ name, start: null, end: null }));
