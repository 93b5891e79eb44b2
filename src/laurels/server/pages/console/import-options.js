// The options of an import, other than its columns.

import { fill, h } from "../shared/dom.js";
import { Fields, folded, suggestingControl } from "./fields.js";
import { RULE_LABELS, ruleWording } from "./rule-form.js";
import { dateControl, tiebreakControl } from "./rule-pickers.js";

const LABELS = {
  ...RULE_LABELS,
  earlier: "Earlier imports",
  rename: "Rename known players",
  count: "Score each row 1",
  as_player: "One player for every row",
  date: "Date for rows without one",
  date_format: "Date format",
  decimal_mark: "Decimal mark",
  encoding: "Encoding",
  sheet: "Sheet",
  verbatim: "Take rows as written",
  only_window: "Only this window",
};
// An import takes one of these at most, so they share a menu.
const EARLIER = {
  replace_import: "It corrects the earlier import",
  add: "It holds further results",
  replace: "It replaces the whole board",
};
const RULES = [
  "keep",
  "order",
  "ties",
  "format",
  "decimals",
  "sum_over",
  "best_parts",
  "game",
  "weights",
  "tiebreak",
  "segments",
];
const GROUPS = [
  ["Scoring", "Rules to set on the board", RULES],
  ["Earlier imports", "Corrections and further results", ["earlier", "rename", "date", "only_window"]],
  [
    "Reading the file",
    "Sheets, dates, decimals and encodings",
    ["sheet", "date_format", "decimal_mark", "encoding", "as_player", "count", "verbatim"],
  ],
];
const ENCODINGS = ["utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "gbk", "shift_jis"];
const DATE_FORMATS = ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"];

function wording() {
  const rules = ruleWording();
  for (const rule of RULES) rules[rule].choices &&= { ...rules[rule].choices, "": "Automatic" };
  return {
    ...rules,
    tiebreak: { ...rules.tiebreak, control: tiebreakControl },
    earlier: {
      help: "What this file is to the scores that the board has.",
      choices: { "": "Ask me", ...EARLIER },
    },
    date: { help: "Such rows otherwise count only for all time.", control: dateControl },
    verbatim: { help: "Keep spaces, and let NA or Total be a player, and 0:00 a time." },
    date_format: { control: (format) => suggestingControl(DATE_FORMATS, format) },
    encoding: { control: (encoding) => suggestingControl(ENCODINGS, encoding) },
    decimal_mark: { choices: { "": "Automatic", point: "Point: 1,234.5", comma: "Comma: 1.234,5" } },
  };
}

/** Folded cards of fields, which also hold each answer that was pressed, so that it can be taken back. */
export class Options {
  element = h("div.stack");
  #schema;
  #fields;
  #readable = {};

  constructor(api) {
    const { parameters } = api.paths["/v1/boards/{board}/import"].post;
    const own = parameters.map(({ name, schema, description }) => [name, { ...schema, description }]);
    // Without its default, a rule is sent only when chosen.
    const rules = RULES.map((rule) => [
      rule,
      { ...api.components.schemas.BoardRules.properties[rule], default: null },
    ]);
    this.#schema = {
      properties: { ...Object.fromEntries([...own, ...rules]), earlier: { enum: Object.keys(EARLIER) } },
    };
    this.reset();
  }

  reset(values = {}) {
    const wasOpen = [...this.element.children].map((card) => card.open);
    this.#fields = new Fields(this.#schema, values, LABELS, wording());
    const card = ([title, note, names], at) =>
      folded(title, note, wasOpen[at] || names.some((name) => values[name]), this.#fields.grid(names));
    fill(this.element, GROUPS.map(card));
  }

  /** As they were when all could last be read. It is `query` that refuses a half-filled field. */
  get values() {
    try {
      this.#readable = this.#fields.filled();
    } catch {}
    return this.#readable;
  }

  /** Takes an answer's options and rules. Null empties a field. */
  set(options) {
    const values = { ...this.values, ...options };
    if (options[values.earlier] === null) delete values.earlier;
    values.earlier = Object.keys(EARLIER).find((name) => options[name]) ?? values.earlier;
    this.reset(values);
  }

  /** Unfolds a field, and moves the focus to it. */
  show(name) {
    const field = this.element.querySelector(`[aria-label="${LABELS[name]}"]`);
    field.closest("details").open = true;
    (field.querySelector("input, button") ?? field).focus();
  }

  /** A message of the server's, with each option called what the page calls it. */
  reworded(message) {
    return this.#fields.reworded(message);
  }

  /** Forgets what was meant for one board or one import, and keeps how the file is read. */
  keepReading() {
    const [, , reading] = GROUPS.at(-1);
    this.reset(Object.fromEntries(Object.entries(this.values).filter(([name]) => reading.includes(name))));
  }

  query() {
    const { earlier, ...values } = this.#fields.filled();
    if (!values.segments?.length) delete values.segments; // An empty list would remove the board's own.
    const those = (areRules) =>
      Object.fromEntries(Object.entries(values).filter(([name]) => RULES.includes(name) === areRules));
    return {
      ...those(false),
      ...(earlier && { [earlier]: true }),
      rules: JSON.stringify(those(true)),
    };
  }
}
