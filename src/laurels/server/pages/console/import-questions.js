// An import's messages advise flags. This turns them into plain words, and answers that can be pressed.

import { capitalized } from "../shared/words.js";
import { RULE_LABELS, ruleWording } from "./rule-form.js";

/** What each column menu offers, by the import's name for it. */
export const ROLES = {
  player: "Player",
  name: "Name",
  score: "Score",
  parts: "Round score",
  part: "Round name",
  rank: "Rank",
  at: "Date or time",
  id: "Report id",
  attr: "Group",
  meta: "Detail",
  tiebreak_col: "Tiebreak",
};
export const OPTION_LABELS = {
  earlier: "Earlier imports",
  rename: "Rename known players",
  count: "Score each row 1",
  as_player: "One player for every row",
  date: "Date for rows without one",
  date_format: "Date format",
  decimal_mark: "Decimal mark",
  encoding: "Encoding",
  sheet: "Sheet",
  verbatim: "Take ids as written",
  only_window: "Only this window",
};
export const EARLIER = {
  replace_import: "It corrects the earlier import",
  add: "It holds further results",
  replace: "Replace the whole board",
};
const LABELS = { ...RULE_LABELS, ...ROLES, ...OPTION_LABELS, ...EARLIER, skip_bad: "Leave out the bad rows" };
const NO_COLUMN = { at: "times", id: "report ids", rank: "ranks", tiebreak_col: "tiebreaks" };
const RULES_WITH_ANSWERS = ["keep", "order", "ties", "format", "sum_over"];
const ENCODINGS = {
  cp1252: "It is Excel's CSV, in a Western language",
  "utf-16": "It is Excel's Unicode Text",
};

/** Text as Python quotes it. */
export const QUOTED = String.raw`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`;
const ESCAPES = { n: "\n", r: "\r", t: "\t" };
const unescaped = (escape, hex, letter) =>
  hex ? String.fromCodePoint(parseInt(hex.slice(1), 16)) : (ESCAPES[letter] ?? letter);
export const quotedIn = (text) =>
  (text.match(new RegExp(QUOTED, "g")) ?? []).map((each) =>
    each.slice(1, -1).replace(/\\(?:(x..|u.{4}|U.{8})|(.))/g, unescaped),
  );

// A flag's value is quoted for a shell, or is one word that does not go on with the sentence.
const PROSE = "or|one|the|to|too|is|cannot|names|gives|changes|picks|leaves|stores";
const VALUE = String.raw`'(?:'"'"'|[^'])*'|(?!--|(?:${PROSE})\b)[\w@%+=:,./-]*[\w%]`;
const SWITCHES = "replace-import|replace|add|rename|verbatim|count|skip-bad";
// Quoted cells are matched too, so that one which looks like a flag is passed over.
const FLAGS = new RegExp(
  String.raw`(?<!\w)(?:${QUOTED})|(?<verb>\b[Pp]ass )?--(?:(?<alone>${SWITCHES})\b|(?<name>[a-z][a-z-]*)(?: (?<value>${VALUE}))?)(?<joined>(?: --player (?:${VALUE}))*)`,
  "g",
);
const unquoted = (value) => value?.replace(/^'(.*)'$/s, "$1").replaceAll(`'"'"'`, "'");

/** [label, the options that it sets], if the flag is a whole answer. */
function answerFor(name, value, joined = []) {
  if (name in EARLIER) return [EARLIER[name], { earlier: name }];
  if (["rename", "verbatim", "count"].includes(name)) return [LABELS[name], { [name]: true }];
  if (name === "game") return ["They are other people", { apart: true }];
  if (value === "" && name in NO_COLUMN) return [`Ignore the ${NO_COLUMN[name]}`, { [name]: "" }];
  if (!value || name === "parts") return null;
  if (joined.length) return [`Player: ${value} with ${joined.join(" and ")}`, { player: [value, ...joined] }];
  if (name in ROLES) return [`${ROLES[name]}: ${value}`, { [name]: [value] }];
  if (name === "decimal_mark") return [`Decimal ${value}`, { decimal_mark: value }];
  if (name === "decimals" && value !== "0") return [`Decimals: ${value}`, { decimals: Number(value) }];
  if (name === "tiebreak")
    return [`${value.startsWith("asc") ? "Lower" : "Higher"} tiebreaks win`, { tiebreak: value.split(",") }];
  if (RULES_WITH_ANSWERS.includes(name)) return [ruleWording()[name].choices[value], { [name]: value }];
  return null;
}

/** "order asc; ties shared" in the words of the rules' form. */
const rulesInWords = (list) =>
  list.replace(/(\w+) ([^;]+)/g, (_, rule, value) => {
    const words =
      ruleWording()[rule]?.choices?.[value] ??
      value.replaceAll("desc", "higher wins").replaceAll("asc", "lower wins");
    return `${LABELS[rule] ?? rule} “${rule === "segments" ? value : words}”`;
  });

/** Returns {text, answers}. Each answer is [label, the options that it sets]. */
export function questionIn(message) {
  const answers = new Map();
  const offer = (label, options) => answers.set(label, options);
  if (/^The file is not \S+ text/.test(message)) {
    for (const [encoding, label] of Object.entries(ENCODINGS)) offer(label, { encoding });
    const text =
      "The file's letters cannot be read. Say how it was saved, name its “Encoding” below, or save it as CSV UTF-8.";
    return { text, answers: [...answers] };
  }
  const [formats] = /(?<=Pass --date-format: ).*/.exec(message) ?? [""];
  for (const [, date_format, order] of formats.matchAll(/'([^']+)' for (\w+ first)/g))
    offer(capitalized(order), { date_format });
  if (formats) offer(...answerFor("at", ""));
  for (const sheet of quotedIn(/(?<=--sheet one of ).*/.exec(message)?.[0] ?? ""))
    offer(`Sheet: ${sheet}`, { sheet });

  const plain = message
    .replace(/(?<=^(?:From the file, the new board|The board now) has: ).*(?=\.$)/, rulesInWords)
    .replace(/Pass --date-format: .*/, "Which comes first?")
    .replace(/Send it with `rewrite`.*/, "Change that in the board's rules, or choose --replace.");
  const text = plain.replace(FLAGS, (whole, ...rest) => {
    const { verb, alone, name: spelled = alone, value, joined } = rest.at(-1);
    if (!spelled) return whole;
    const name = spelled.replaceAll("-", "_");
    const answer = answerFor(name, unquoted(value), joined.split(" --player ").slice(1).map(unquoted));
    if (answer) offer(...answer);
    const words = `“${answer?.[0] ?? LABELS[name] ?? capitalized(spelled)}”`;
    return `${verb?.replace("Pass", "Choose").replace("pass", "choose") ?? ""}${words}`;
  });
  return { text, answers: [...answers] };
}
