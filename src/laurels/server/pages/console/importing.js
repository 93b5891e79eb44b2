// Importing a file of scores. Every choice is previewed, and nothing is stored until Import is pressed.

import { path } from "../shared/api.js";
import { bdi, fill, h, refill } from "../shared/dom.js";
import { counted, number } from "../shared/words.js";
import { openApi } from "./fields.js";
import { firstRows } from "./file-sample.js";
import { Columns } from "./import-columns.js";
import { Options } from "./import-options.js";
import { importedCards, previewCards, progressCard, questionCard } from "./import-outcome.js";
import { ROLES, questionIn, quotedIn } from "./import-questions.js";
import { TAKEN, Target } from "./import-target.js";
import { read } from "./session.js";
import { upload } from "./upload.js";
import { card, confirmed, form, heading } from "./widgets.js";

export async function importView({ board: opened }, signal) {
  const [api, { boards }] = await Promise.all([openApi(), read("v1/boards")]);
  const target = new Target(boards, opened);
  const options = new Options(api);
  const zone = dropZone(chooseFile);
  const [sample, outcome, destination] = [h("div"), h("div.stack.outcome"), h("p.destination")];
  const leaveOut = h("input", { type: "checkbox" });
  let file, columns, previewed, segments;
  let previewing = new AbortController();

  function chooseFile(chosen) {
    if (chosen.name !== file?.name) {
      columns = new Columns();
      options.reset();
      target.suggest(opened ?? chosen.name.replace(/(\.[a-z]\w*)(\.gz)?$/i, ""));
      sample.replaceChildren();
    }
    file = chosen;
    outcome.replaceChildren();
    preview();
  }

  function answer({ apart, ...answers }) {
    if (apart) answers.game = gameFor(target.makeNew());
    const those = (areRoles) =>
      Object.fromEntries(Object.entries(answers).filter(([name]) => name in ROLES === areRoles));
    Object.assign(columns.chosen, those(true));
    options.reset({ ...options.values, ...those(false) });
    outcome.focus({ preventScroll: true });
    preview();
  }

  /** The server makes segments of the groups only on a new board. */
  function segmentRule() {
    if (target.isNew) return {};
    const known = segments.flatMap((segment) => segment.toLowerCase().split("+"));
    const added = (columns.chosen.attr ?? []).filter((name) => !known.includes(name.toLowerCase()));
    return added.length ? { segments: [...segments, ...added] } : {};
  }

  const send = (more, progress, signal) =>
    upload(
      path`v1/boards/${target.board}/import`,
      { ...columns.chosen, ...options.query(segmentRule()), ...more },
      file,
      progress,
      signal,
    );

  async function dryRun(progress, signal) {
    target.check();
    if (!target.isNew) ({ segments } = await read(path`v1/boards/${target.board}`));
    if (columns.lacksPlayer && !options.values.as_player)
      throw new Error("Choose “Player” over the column that says who scored.");
    // With `skip_bad` the reply lists every bad row, where a refusal would name only the first.
    const result = await send({ dry_run: true, skip_bad: true }, progress, signal);
    if (target.isNew && !result.created) throw new Error(TAKEN);
    return result;
  }

  function preview() {
    if (!file) return;
    previewing.abort();
    previewing = new AbortController();
    previewed = showPreview(AbortSignal.any([signal, previewing.signal]));
  }

  /** Resolves to the dry run's result, or to nothing if it failed or was overtaken. */
  async function showPreview(signal) {
    const [waiting, progress] = progressCard();
    leaveOut.checked = false;
    editor.querySelector(".submit .notice").hidden = true;
    outcome.ariaBusy = true;
    if (!outcome.firstChild) fill(outcome, waiting);
    let problem;
    const result = await dryRun(progress, signal).catch((error) => void (problem = error));
    const messages = result?.choices ?? [problem.message];
    const [sheet = options.values.sheet] = quotedIn(/(?<=the xlsx sheet ).*/.exec(messages[0])?.[0] ?? "");
    const rows = await firstRows(file, { encoding: options.values.encoding, sheet });
    if (signal.aborted) return;
    columns.learn(messages, rows);
    if (problem && columns.forgetIfStale()) return showPreview(signal);
    fill(
      destination,
      result && [
        result.created ? "Into the new board " : "Into the existing board ",
        h("b", bdi(result.board)),
      ],
    );
    const menus = columns.table(preview);
    const scrolled = sample.querySelector(".scroller")?.scrollLeft ?? 0;
    refill(
      sample,
      menus &&
        card(
          "Columns",
          h("small", "Say what each one means. A group, such as a club, gets its own standings."),
          menus,
        ),
    );
    menus?.scrollTo(scrolled, 0);
    fill(outcome, result ? previewCards(result, leaveOut, answer) : questionCard(problem, answer)).ariaBusy =
      false;
    return result;
  }

  async function run() {
    if (!previewed) throw new Error("Choose a file first.");
    const result = await previewed;
    if (!result) throw new Error("Nothing was stored. See what the preview says above.");
    const skip_bad = result.skipped > 0;
    if (skip_bad && !leaveOut.checked)
      throw new Error("Correct the bad rows, or tick “Leave out the bad rows”.");
    const loss = lossBy(result, options.values.earlier);
    if (loss && !(await confirmed(...loss))) return;
    const [waiting, progress] = progressCard();
    outcome.after(waiting);
    const choices = [zone, target.element, sample, outcome, options.element];
    choices.forEach((each) => (each.inert = true));
    try {
      fill(outcome, importedCards(await send({ skip_bad }, progress)));
    } catch (problem) {
      throw Object.assign(problem, { message: questionIn(problem.message).text });
    } finally {
      waiting.remove();
      choices.forEach((each) => (each.inert = false));
    }
    previewed = null;
    sample.replaceChildren();
    destination.replaceChildren();
    target.remember();
    options.keepReading();
    outcome.querySelector("a").focus();
  }

  outcome.tabIndex = -1;
  // Enter in a field would otherwise import what has not been seen.
  options.element.onkeydown = target.element.onkeydown = (event) => {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    preview();
  };
  options.element.onchange = preview;
  target.element.onchange = ({ target: control }) => {
    if (control.matches("select")) options.keepReading();
    preview();
  };
  const editor = form("Import", run, h("div.card", zone, target.element), sample, outcome, options.element);
  editor.classList.add("long");
  editor.querySelector(".submit button").after(destination);
  return [
    heading("Import a file", "You see a preview first. Importing a file again counts nothing twice."),
    editor,
  ];
}

/** A game of its own. Its name allows fewer characters than a board's. */
const gameFor = (board) =>
  board
    .replace(/[^\w.]+/g, "-")
    .replace(/^[^a-z\d]+|-$/gi, "")
    .slice(0, 40) || `game-${Date.now()}`;

/** The question to ask, if the import would remove anything. */
function lossBy({ board, created, voided, rows }, earlier) {
  if (earlier === "replace" && !created) {
    const loss = `All that it has now goes for good, and is replaced by this file's ${counted(rows, "row")}.`;
    return [["Replace every report on ", bdi(board), "?"], loss, "Replace"];
  }
  return (
    voided > 0 && [
      "Replace the earlier import?",
      `Its ${counted(voided, "report")} will be voided.`,
      "Replace",
    ]
  );
}

function dropZone(chosen) {
  const title = h("b", "Drop a file here, or choose one");
  const note = h("small", "CSV, TSV, JSON lines, Parquet or xlsx, gzipped or not");
  // The input covers the zone unseen, so that the browser handles drops, clicks and the keyboard.
  const picker = h("input", { type: "file", ariaLabel: "File" });
  const zone = h("div.drop", title, note, picker);
  picker.ondragenter = () => zone.classList.add("over");
  picker.ondragleave = picker.ondrop = () => zone.classList.remove("over");
  picker.onchange = () => {
    const [file] = picker.files;
    if (!file) return;
    // Otherwise choosing the same file again, after correcting it, would be no change.
    picker.value = "";
    fill(title, bdi(file.name));
    fill(note, `${number(Math.ceil(file.size / 1000))} kB. Drop or choose a file to change it.`);
    chosen(file);
  };
  return zone;
}
