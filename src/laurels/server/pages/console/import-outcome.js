// What an import would do, asks, or has done.

import { bdi, fill, h } from "../shared/dom.js";
import { capitalized, counted, nameOf, number, rankOf, scoreOf } from "../shared/words.js";
import { ROLES } from "./import-columns.js";
import { RULE_LABELS, ruleWording } from "./rule-form.js";
import { card, figures, link, table, withCode } from "./widgets.js";

const LINES_A_CAUSE = 20;
const DIRECTIONS = { asc: "lower wins", desc: "higher wins" };

/** An answer is a button, or a menu if it needs a column. `choose` gets it, and that column's name. */
export function answerControls(answers = [], columns, choose) {
  const control = (answer) => {
    const label = answer.needs ? `${answer.label}…` : answer.label;
    if (!(answer.needs in ROLES))
      return h("button", { type: "button", onclick: () => choose(answer) }, label);
    const menu = h(
      "select",
      { ariaLabel: answer.label, onchange: () => choose(answer, menu.value) },
      h("option", { value: "", hidden: true }, label),
      columns.map(({ name }) => h("option", { value: name }, name)),
    );
    return menu;
  };
  return answers.length > 0 && h("div.toolbar.answers", answers.map(control));
}

/** In this file, `offer` makes the controls for a list of answers. */
export function questionCards({ code, message, question }, offer) {
  const { answers = [], skipped = 0, skipped_rows } = question ?? {};
  const again = ["unreachable", "overloaded", "unavailable"].includes(code) ? [{ label: "Try again" }] : [];
  return [
    card(
      answers.length ? "A question" : "This cannot be imported yet",
      null,
      h("div.question", h("p", { role: "alert" }, withCode(message)), offer([...answers, ...again])),
    ),
    skipped > 1 && badRowsCard({ skipped, skipped_rows }),
  ];
}

/** Returns the element, and the function that moves it on. */
export function progressBar() {
  const [label, bar] = [h("span"), h("progress", { ariaLabel: "Progress" })];
  const element = h("p.working", { hidden: true }, label, bar);
  const progress = ({ stage, done, total }) => {
    fill(label, capitalized(stage));
    if (total) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
  };
  return [element, progress];
}

function ruleInWords([rule, value]) {
  const words = (each) => (rule === "tiebreak" ? DIRECTIONS : ruleWording()[rule].choices)?.[each] ?? each;
  return [h("dt", RULE_LABELS[rule]), h("dd", bdi([value].flat().map(words).join(", ")))];
}

function counts({ rows, counted: stored, duplicate, held, skipped, voided }) {
  const all = {
    Rows: rows,
    Counted: stored,
    "Already there": duplicate,
    "Held for review": held,
    "Bad rows": skipped,
    Voided: voided,
  };
  return figures(
    Object.entries(all).map(([label, count], at) => (count > 0 || at < 2) && [label, number(count)]),
  );
}

function badRowsCard({ skipped, skipped_rows: rows }, offer, advice) {
  const linesOf = (same) => {
    const lines = same.slice(0, LINES_A_CAUSE).map(({ line }) => line).join(", ");
    return same.length > LINES_A_CAUSE ? `${lines} and ${number(same.length - LINES_A_CAUSE)} more` : lines;
  };
  const causes = [...Map.groupBy(rows, ({ detail }) => detail).values()];
  // An answer applies to the whole file, so it stands only beside the first row that it would mend.
  const offered = new Set();
  const isNew = ({ label }) => !offered.has(label) && offered.add(label);
  const why = ({ detail, answers }) => [withCode(detail), offer?.(answers?.filter(isNew))];
  const listing = table(
    ["Line", "What is wrong"],
    causes.map((same) => [linesOf(same), why(same[0])]),
  );
  listing.tabIndex = 0;
  const rest =
    skipped > rows.length && h("p.padded.faint", `And ${counted(skipped - rows.length, "more row")}.`);
  return card(counted(skipped, "bad row"), null, advice, h("div.bad-rows", listing), rest);
}

/** `leaveOut` is the tick box that lets the import go on without its bad rows. */
export function previewCards(result, leaveOut, offer) {
  const { board, created, notes, rules, standings, skipped } = result;
  const implied = Object.entries(rules).flatMap(ruleInWords);
  const note = ({ text, answers }) => h("li", withCode(text), offer(answers));
  const leaders = standings.map((entry) => [
    rankOf(entry),
    h(
      "span.clipped",
      bdi(nameOf(entry)),
      entry.name && entry.name !== entry.player && h("small", " ", bdi(entry.player)),
    ),
    scoreOf(entry) ?? "",
  ]);
  const advice = h(
    "div.question",
    h("p", "Correct the file and choose it again, or go on without them."),
    h("label.field.switch", leaveOut, h("span", "Leave out the bad rows")),
  );
  const target = [
    created ? "It will make the new board " : "It will go into the existing board ",
    h("b", bdi(board)),
  ];
  return [
    skipped > 0 && badRowsCard(result, offer, advice),
    h(
      "div.split",
      card("Standings by this file alone", null, table(["Rank", "Player", "Score"], leaders)),
      card(
        "Preview",
        null,
        h("p.padded", target, ". Nothing is stored yet."),
        counts(result),
        h("ul.choices", notes.map(note)),
        implied.length > 0 && h("dl.implied", implied),
      ),
    ),
  ];
}

export const importedCards = (result) => [
  card(
    "Imported",
    link("a.button.primary", { view: "standings", board: result.board }, "See the standings"),
    h("p.padded", result.created ? "Into the new board " : "Into ", h("b", bdi(result.board)), "."),
    counts(result),
  ),
  result.skipped > 0 && badRowsCard(result),
];
