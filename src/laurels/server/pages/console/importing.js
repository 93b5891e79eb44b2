// Importing a file of scores.

import { path } from "../shared/api.js";
import { bdi, fill, h } from "../shared/dom.js";
import { capitalized, counted, number } from "../shared/words.js";
import { Fields, folded, openApi } from "./fields.js";
import { read } from "./session.js";
import { upload } from "./upload.js";
import { card, confirmed, figures, form, heading, link, table, withCode } from "./widgets.js";

const COLUMNS = ["player", "score", "at", "id", "name", "attr", "meta", "part", "tiebreak_col", "count"];
const LABELS = {
  at: "Time",
  id: "Report id",
  attr: "Attributes",
  tiebreak_col: "Tiebreak",
  count: "Count rows",
  skip_bad: "Skip bad rows",
  replace: "Replace the board",
};

export async function importView({ board }) {
  const [api, { boards }] = await Promise.all([openApi(), read("v1/boards")]);
  const parameters = api.paths["/v1/boards/{board}/import"].post.parameters.filter((each) => each.schema);
  const properties = Object.fromEntries(
    parameters.map(({ name, schema, description }) => [name, { ...schema, description }]),
  );
  properties.board.description = "One that exists, or a name for a new one.";
  for (const rule of ["keep", "order", "game"]) {
    // Without its default, a rule is sent only when chosen.
    properties[rule] = { ...api.components.schemas.BoardRules.properties[rule], default: null };
  }
  const fields = new Fields({ properties, required: ["board"] }, { board }, LABELS);
  const basics = fields.grid("board", "game", "keep", "order", "skip_bad", "replace");
  const name = basics.querySelector("input");
  name.setAttribute("list", "known-boards");
  const known = h(
    "datalist",
    { id: "known-boards" },
    boards.map((each) => h("option", { value: each.board })),
  );

  const outcome = h("div", { role: "status" });
  const [zone, picker] = dropZone((file) => {
    name.value ||= file.name.split(".")[0];
    outcome.replaceChildren();
  });

  async function run() {
    const { board, keep, order, game, ...options } = fields.filled();
    options.rules = JSON.stringify({ keep, order, game });
    const question = ["Replace every report on ", bdi(board), "?"];
    if (options.replace && !(await confirmed(question, "The board becomes this file, for good.", "Replace")))
      return;
    const [label, bar] = [h("span", "Sending"), h("progress", { ariaLabel: "Import" })];
    fill(outcome, h("div.card.padded.stack", label, bar)).scrollIntoView({ block: "nearest" });
    const progress = ({ stage, done, total }) => {
      fill(label, capitalized(stage));
      if (total) Object.assign(bar, { max: total, value: done });
      else bar.removeAttribute("value");
    };
    try {
      const result = await upload(path`v1/boards/${board}/import`, options, picker.files[0], progress);
      fill(
        outcome,
        summary({ ...result, choices: result.choices.map((each) => withLabels(each, properties)) }),
      );
      outcome.scrollIntoView({ block: "nearest" });
    } catch (problem) {
      outcome.replaceChildren();
      throw new Error(withLabels(problem.message, properties));
    }
  }

  return [
    heading(
      "Import a file",
      "Columns are found by their usual names. Importing a file again counts nothing twice.",
    ),
    form(
      "Import",
      run,
      h("div.card", zone, basics, known),
      folded("Columns", "If the usual names are not enough", false, fields.grid(COLUMNS)),
      folded("Spelling", "Dates, decimals and encodings", false, fields.grid(fields.rest())),
    ),
    outcome,
  ];
}

/** The importer's advice names the command line's flags. Here those are fields. */
const withLabels = (text, properties) =>
  text.replace(/--([a-z][a-z-]*)/g, (flag, spelled) => {
    const name = spelled.replaceAll("-", "_");
    return Object.hasOwn(properties, name)
      ? `“${LABELS[name] ?? capitalized(spelled.replaceAll("-", " "))}”`
      : flag;
  });

function dropZone(chosen) {
  const [title, note] = [
    h("b", "Drop a file here, or choose one"),
    h("small", "CSV, TSV, JSON lines, Parquet or xlsx, gzipped or not"),
  ];
  // The input covers the zone unseen, so that the browser handles drops, clicks and the keyboard.
  const picker = h("input", { type: "file", required: true, ariaLabel: "File" });
  const zone = h("div.drop", title, note, picker);
  picker.ondragenter = () => zone.classList.add("over");
  picker.ondragleave = picker.ondrop = () => zone.classList.remove("over");
  picker.onchange = () => {
    const [file] = picker.files;
    fill(title, file ? bdi(file.name) : "Drop a file here, or choose one");
    fill(note, file && `${number(Math.ceil(file.size / 1000))} kB`);
    if (file) chosen(file);
  };
  return [zone, picker];
}

function summary({ board, created, rows, counted: stored, duplicate, held, skipped, skipped_rows, choices }) {
  const counts = {
    Rows: rows,
    Counted: stored,
    "Already there": duplicate,
    "Held for review": held,
    Skipped: skipped,
  };
  const bad = skipped_rows.map(({ line, detail }) => [number(line), withCode(detail)]);
  return card(
    created ? "Imported into a new board" : "Imported",
    link("a.button.primary", { view: "standings", board }, "See the standings"),
    figures(Object.entries(counts).map(([label, count]) => [label, number(count)])),
    h(
      "ul.choices",
      choices.map((choice) => h("li", withCode(choice))),
    ),
    skipped > 0 && table(["Line", "Why it was skipped"], bad),
    skipped > bad.length && h("p.padded.faint", `And ${counted(skipped - bad.length, "more row")}.`),
  );
}
