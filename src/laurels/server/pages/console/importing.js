// Importing a file of scores. Every choice is previewed, and nothing is stored until Import is pressed.

import { path } from "../shared/api.js";
import { bdi, fill, h, refill } from "../shared/dom.js";
import { counted, number } from "../shared/words.js";
import { openApi } from "./fields.js";
import { Columns, ROLES } from "./import-columns.js";
import { Options } from "./import-options.js";
import { answerControls, importedCards, previewCards, progressBar, questionCards } from "./import-outcome.js";
import { TAKEN, Target } from "./import-target.js";
import { read } from "./session.js";
import { Upload } from "./upload.js";
import { card, confirmed, form, heading } from "./widgets.js";

// An overtaken preview may run this much longer. The server takes only a few imports at once.
const OVERTAKEN_MS = 1000;

export async function importView({ board: opened }, signal) {
  const [api, { boards }] = await Promise.all([openApi(), read("v1/boards")]);
  const target = new Target(boards, opened);
  const options = new Options(api);
  const zone = dropZone(chooseFile);
  const [sample, outcome, destination] = [h("div"), h("div.stack.outcome"), h("p.destination")];
  const leaveOut = h("input", { type: "checkbox" });
  const [working, progress] = progressBar();
  let upload, columns, previewed, running;
  let [choosing, previewing] = [new AbortController(), new AbortController()];

  function chooseFile(file) {
    if (file.name !== upload?.file.name) {
      columns = new Columns();
      options.reset();
      target.suggest(opened ?? file.name.replace(/(\.[a-z]\w*)(\.gz)?$/i, ""));
      sample.replaceChildren();
    }
    choosing.abort();
    choosing = new AbortController();
    upload = new Upload(file, progress, choosing.signal);
    outcome.replaceChildren();
    preview();
  }

  function answer({ options: { rules, ...given } = {}, needs }, column) {
    if (needs === "game") given.game = gameFor(target.makeNew());
    for (const role of Object.keys(given).filter((name) => name in ROLES)) columns.set(role, given[role]);
    if (column) columns.choose(column, needs);
    options.set({ ...given, ...rules });
    if (needs && !column && needs !== "game") return options.show(needs);
    outcome.focus({ preventScroll: true });
    preview();
  }

  const offer = (answers) => answerControls(answers, columns.list, answer);

  function send(more, signal) {
    const query = { ...columns.chosen, ...options.query(), ...more };
    return upload.send(path`v1/boards/${target.board}/import`, query, signal);
  }

  /** One at a time, so that a quick run of choices makes one more preview, not one each. */
  async function dryRun(signal) {
    await running?.catch(() => {});
    signal.throwIfAborted();
    target.check();
    const stop = new AbortController();
    signal.addEventListener("abort", () => setTimeout(() => stop.abort(), OVERTAKEN_MS));
    // With `skip_bad` the reply lists every bad row, where a refusal would stop at the first.
    const result = await (running = send({ dry_run: true, skip_bad: true }, stop.signal));
    if (target.isNew && !result.created) throw new Error(TAKEN);
    return result;
  }

  function preview() {
    if (!upload) return;
    previewing.abort();
    previewing = new AbortController();
    previewed = showPreview(AbortSignal.any([signal, previewing.signal]));
  }

  function showOutcome() {
    outcome.focus({ preventScroll: true });
    outcome.scrollIntoView();
  }

  function setBusy(isBusy) {
    [outcome.ariaBusy, working.hidden, destination.hidden] = [isBusy, !isBusy, isBusy];
  }

  /** Resolves to the dry run's result, or to nothing if it failed or was overtaken. */
  async function showPreview(signal) {
    leaveOut.checked = false;
    editor.querySelector(".submit .notice").hidden = true;
    setBusy(true);
    let problem;
    const result = await dryRun(signal).catch((error) => void (problem = error));
    if (signal.aborted) return;
    columns.list = (result ?? problem.question)?.columns ?? columns.list;
    if (problem && columns.forgetIfStale()) return showPreview(signal);
    const into = result?.created ? "Into the new board " : "Into the existing board ";
    // The question may be below the screen, while this line is always in view.
    const label = problem?.question?.answers ? "Go to the question" : "See what is wrong";
    const toProblem = h("button.quiet", { type: "button", onclick: showOutcome }, label);
    fill(destination, result ? [into, h("b", bdi(result.board))] : toProblem);
    const menus = columns.table(Boolean(result), preview);
    const scrolled = sample.querySelector(".scroller")?.scrollLeft ?? 0;
    const help = h("small", "Say what each one means. A group, such as a club, gets its own standings.");
    refill(sample, menus && card(counted(columns.list.length, "column"), help, menus));
    menus?.scrollTo(scrolled, 0);
    const cards = result ? previewCards(result, leaveOut, offer) : questionCards(inPageWords(problem), offer);
    fill(outcome, cards);
    setBusy(false);
    return result;
  }

  const inPageWords = (problem) =>
    Object.assign(problem, { message: options.reworded(problem.question?.text ?? problem.message) });

  async function run() {
    if (!previewed) throw new Error("Choose a file first.");
    const result = await previewed;
    if (!result) throw new Error("Nothing was stored. See what the preview says above.");
    const skip_bad = result.skipped > 0;
    if (skip_bad && !leaveOut.checked)
      throw new Error("Correct the bad rows, or tick “Leave out the bad rows”.");
    const loss = lossBy(result, options.values.earlier);
    if (loss && !(await confirmed(...loss))) return;
    setBusy(true);
    const choices = [zone, target.element, sample, outcome, options.element];
    choices.forEach((each) => (each.inert = true));
    try {
      fill(outcome, importedCards(await send({ skip_bad })));
    } catch (problem) {
      throw inPageWords(problem);
    } finally {
      setBusy(false);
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
  editor.querySelector(".submit button").after(destination, working);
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

const sizeOf = ({ size }) =>
  size < 1e6 ? `${number(Math.ceil(size / 1e3))} kB` : `${number((size / 1e6).toFixed(1))} MB`;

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
    zone.classList.add("filled");
    fill(title, bdi(file.name));
    fill(note, `${sizeOf(file)}. Drop or choose another.`);
    chosen(file);
  };
  return zone;
}
