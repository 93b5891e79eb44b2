// What an import would do, asks, or has done.

import { bdi, fill, h } from "../shared/dom.js";
import { capitalized, counted, nameOf, number, rankOf, scoreOf } from "../shared/words.js";
import { EARLIER, questionIn } from "./import-questions.js";
import { card, figures, link, table, withCode } from "./widgets.js";

// Rows that clash with stored ones carry no advice of their own.
const CONFLICT_ANSWERS = [
  [EARLIER.replace, { earlier: "replace" }],
  ["Ignore the report ids", { id: "" }],
];

const buttons = (answers, choose) =>
  answers.length > 0 &&
  h(
    "div.toolbar",
    [...new Map(answers)].map(([label, options]) =>
      h("button", { type: "button", onclick: () => choose(options) }, label),
    ),
  );

/** `choose` gets the options of the answer that is pressed. */
export function questionCard({ code, message }, choose) {
  const { text, answers } = questionIn(message);
  if (code === "conflict" && !answers.length) answers.push(...CONFLICT_ANSWERS);
  if (code === "unreachable" || code === "overloaded") answers.push(["Try again", {}]);
  return card(
    answers.length ? "A question" : "This cannot be imported yet",
    null,
    h("div.question", h("p", { role: "alert" }, withCode(text)), buttons(answers, choose)),
  );
}

/** Returns the card, and the function that moves it on. */
export function progressCard() {
  const [label, bar] = [h("span", "Sending"), h("progress", { ariaLabel: "Progress" })];
  const progress = ({ stage, done, total }) => {
    fill(label, capitalized(stage));
    if (total) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
  };
  return [h("div.card.padded.stack", label, bar), progress];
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

function badRowsCard({ skipped, skipped_rows: rows }, ...more) {
  const listing = table(
    ["Line", "What is wrong"],
    rows.map(({ line, detail }) => [number(line), withCode(questionIn(detail).text)]),
  );
  listing.tabIndex = 0;
  const rest =
    skipped > rows.length && h("p.padded.faint", `And ${counted(skipped - rows.length, "more row")}.`);
  return card(counted(skipped, "bad row"), null, more, h("div.bad-rows", listing), rest);
}

/** `leaveOut` is the tick box that lets the import go on without its bad rows. */
export function previewCards(result, leaveOut, choose) {
  const { board, created, choices, standings, skipped, skipped_rows: badRows } = result;
  // The menus show the columns.
  const notes = choices.filter((choice) => !choice.startsWith("Columns")).map(questionIn);
  const note = ({ text, answers }) =>
    h(
      "li",
      withCode(text),
      buttons(
        answers.filter(([, { earlier }]) => !(created && earlier)),
        choose,
      ),
    );
  const remedies = badRows.flatMap(({ code, detail }) =>
    code === "conflict" ? CONFLICT_ANSWERS : questionIn(detail).answers,
  );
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
    buttons(remedies, choose),
    h("label.field.switch", leaveOut, h("span", "Leave out the bad rows")),
  );
  const target = [
    created ? "It will make the new board " : "It will go into the existing board ",
    h("b", bdi(board)),
  ];
  return [
    skipped > 0 && badRowsCard(result, advice),
    h(
      "div.split",
      card("Standings by this file alone", null, table(["Rank", "Player", "Score"], leaders)),
      card(
        "Preview",
        null,
        h("p.padded", target, ". Nothing is stored yet."),
        counts(result),
        h("ul.choices", notes.map(note)),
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
