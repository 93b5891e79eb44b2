// Making a board, starting from what it is for.

import { noneIf, path } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { ruleForm, withImpliedRules } from "./rule-form.js";
import { daysAfter, wallClock } from "./rule-pickers.js";
import { change, read } from "./session.js";
import { form, go, heading } from "./widgets.js";

const IDENTITY = ["board", "title", "game", "public"];

/** Each purpose has its rules, and `asks` for those that most often differ. */
function purposes() {
  const { timeZone: timezone } = Intl.DateTimeFormat().resolvedOptions();
  const [today] = wallClock(new Date().toISOString(), timezone);
  return [
    {
      title: "High scores",
      note: "Each player's best score counts.",
      rules: { windows: ["all"], timezone },
      asks: ["keep", "order", "decimals", "windows"],
    },
    {
      title: "A race",
      note: "The fastest time wins.",
      rules: { windows: ["all"], timezone, order: "asc", format: "duration", decimals: 2, ties: "shared" },
      asks: ["decimals", "segments"],
    },
    {
      title: "A quiz with rounds",
      note: "Rounds add up. Enter one again to correct it.",
      rules: { windows: ["all"], timezone, keep: "latest", sum_over: "part", ties: "shared" },
      asks: ["decimals", "best_parts"],
    },
    {
      title: "A step challenge",
      note: "Each day's latest count adds up.",
      rules: {
        windows: ["all", "weekly", "daily"],
        timezone,
        keep: "latest",
        sum_over: "day",
        unit: "steps",
        min_score: 0,
      },
      asks: ["unit", "timezone", "teams", "windows"],
    },
    {
      title: "A weekly league",
      note: "Small groups, with promotion and demotion.",
      rules: {
        windows: ["weekly"],
        timezone,
        keep: "sum",
        league: { size: 30, divisions: ["Bronze", "Silver", "Gold"], promote: 7, demote: 5 },
      },
      asks: ["timezone", "week_start", "league"],
    },
    {
      title: "A timed event",
      note: "Scores count between two dates.",
      rules: {
        windows: ["season"],
        timezone,
        seasons: [{ name: "Event", start: today, end: daysAfter(today, 7) }],
      },
      asks: ["keep", "timezone", "max_attempts", "seasons"],
    },
  ];
}

export async function newBoardView() {
  const { boards } = await read("v1/boards");
  const games = [...new Set(boards.map(({ game }) => game))];
  const all = purposes();
  const cards = h("div.stack");
  let start, fields, unanswered;

  async function startFrom({ rules, asks }) {
    const typed = [...cards.querySelectorAll("input")].filter(({ name }) => IDENTITY.includes(name));
    const identity = typed.map(({ name, type, value, checked }) => [
      name,
      type === "checkbox" ? checked : value.trim() || null,
    ]);
    start = { ...rules, ...Object.fromEntries(identity) };
    const [made, content] = await ruleForm(start, [IDENTITY, asks], games);
    fields = made;
    fill(cards, content);
  }

  async function create() {
    const { board, game, ...rules } = withImpliedRules({}, { ...start, ...fields.changes() });
    if (!board) throw new Error("Give the board a name.");
    const route = path`v1/boards/${board}`;
    // The same request changes a board that exists. That may be this form's own, if a reply was lost.
    if (board !== unanswered && (await read(route).catch(noneIf("board_not_found")))) {
      throw new Error("There is a board with this name already. Choose another.");
    }
    await change("PUT", route, { ...rules, game: game ?? undefined }).catch((problem) => {
      if (!(problem.status < 500)) unanswered = board;
      throw Object.assign(problem, { message: fields.reworded(problem.message) });
    });
    go({ view: "standings", board });
  }

  const choices = all.map((purpose, at) =>
    h(
      "label.card",
      h("input", { type: "radio", name: "purpose", checked: at === 0, onchange: () => startFrom(purpose) }),
      h("b", purpose.title),
      h("small", purpose.note),
    ),
  );
  await startFrom(all[0]);
  const group = h("div.purposes", { role: "radiogroup", ariaLabel: "What it is for" }, choices);
  const editor = form("Create board", create, group, cards);
  editor.classList.add("long");
  return [
    heading("New board", "Choose what it is for, and name it. The rules can be changed later."),
    editor,
  ];
}
