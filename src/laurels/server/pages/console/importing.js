// Importing a file of scores.

import { path } from "../shared/api.js";
import { bdi, fill, h } from "../shared/dom.js";
import { capitalized, counted, number } from "../shared/words.js";
import { Fields, folded, openApi } from "./fields.js";
import { read } from "./session.js";
import { upload } from "./upload.js";
import { card, confirmed, figures, form, heading, link, table, withCode } from "./widgets.js";

const COLUMNS = "player name score rank at id attr meta part parts tiebreak_col count as_player".split(" ");
const ANSWERS = ["replace_import", "add", "rename", "only_window"];
const LABELS = {
  at: "Time",
  id: "Report id",
  attr: "Attributes",
  tiebreak_col: "Tiebreak",
  count: "Count rows",
  skip_bad: "Skip bad rows",
  replace: "Replace the board",
  replace_import: "Replace an earlier import",
  add: "Add to earlier imports",
  dry_run: "Preview only",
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
  const basics = fields.grid("board", "game", "keep", "order", "dry_run", "skip_bad", "replace");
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
    const replaces = options.replace && !options.dry_run;
    if (replaces && !(await confirmed(question, "The board becomes this file, for good.", "Replace"))) return;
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
      folded("Earlier imports", "Corrections and further results", false, fields.grid(ANSWERS)),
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

function summary({ board, created, rows, counted: stored, duplicate, held, skipped, ...more }) {
  const { skipped_rows, choices, voided, dry_run, standings } = more;
  const counts = {
    Rows: rows,
    Counted: stored,
    "Already there": duplicate,
    "Held for review": held,
    Skipped: skipped,
    ...(voided && { Voided: voided }),
  };
  const first = standings.map(({ rank, player, name, score, display, outcome }) => [
    String(rank ?? ""),
    bdi(name ?? player),
    String(outcome ?? display ?? score ?? ""),
  ]);
  const bad = skipped_rows.map(({ line, detail }) => [number(line), withCode(detail)]);
  return card(
    dry_run ? "Preview: nothing was stored" : created ? "Imported into a new board" : "Imported",
    !dry_run && link("a.button.primary", { view: "standings", board }, "See the standings"),
    figures(Object.entries(counts).map(([label, count]) => [label, number(count)])),
    h(
      "ul.choices",
      choices.map((choice) => h("li", withCode(choice))),
    ),
    dry_run && table(["Rank", "Player", "Score"], first),
    skipped > 0 && table(["Line", "Why it was skipped"], bad),
    skipped > bad.length && h("p.padded.faint", `And ${counted(skipped - bad.length, "more row")}.`),
  );
}
