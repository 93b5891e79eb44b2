// The pieces that the console's views are built from.

import { queryOf, repeat } from "../shared/api.js";
import { bdi, fill, h } from "../shared/dom.js";
import { number } from "../shared/words.js";
import { once } from "./intent.js";

const TOAST_MS = 6000;

export const place = () =>
  Object.fromEntries([...new URLSearchParams(location.hash.slice(1))].filter(([, value]) => value));
export const hrefOf = (fields) => `#${queryOf(fields)}`;
export const go = (fields) => void (location.hash = hrefOf(fields));
export const link = (selector, fields, ...children) => h(selector, { href: hrefOf(fields) }, children);

/** The server writes the names of fields between backticks. */
export const withCode = (text) =>
  text.split("`").map((piece, index) => (index % 2 ? h("code", piece) : piece));

export const heading = (title, note, ...actions) =>
  h(
    "header.heading",
    h("hgroup", h("h1", bdi(title)), note && h("p.faint", note)),
    h("div.toolbar", actions),
  );

export const card = (title, actions, ...content) =>
  h("section.card", { ariaLabel: title }, h("header.toolbar", h("h2", title), actions), content);

export const figures = (pairs) =>
  h(
    "dl.figures",
    pairs.filter(Boolean).map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );

export const field = (label, control, help) =>
  h("label.field", h("span", label), Object.assign(control, { ariaLabel: label }), help && h("small", help));

export const textInput = (value) => h("input", { value: value ?? "", dir: "auto", autocomplete: "off" });
export const typedIn = ({ value }) => value.trim() || undefined;

/** `choices` are [value, label]. */
export const select = (choices, value) =>
  h(
    "select",
    { value },
    choices.map(([each, label]) => h("option", { value: each }, label)),
  );

/** The ids in a text area, one on each line. Spaces around one are dropped, unless it is among `known`. */
export function linesOf({ value }, known = []) {
  const exact = new Set(known);
  return [...new Set(value.split("\n").map((line) => (exact.has(line) ? line : line.trim())))].filter(
    Boolean,
  );
}

/** A time as a board's rules write one: on the 24-hour clock, in its zone. */
export function zonedMoment(at, timeZone = "UTC") {
  const style = { dateStyle: "medium", timeStyle: "short", hourCycle: "h23", timeZone };
  return `${new Date(at).toLocaleString([], style)} (${timeZone})`;
}

/** Each row is a list of cells, under `columns`. The column of buttons has the name "". */
export function table(columns, rows, { stacksOnPhone = columns.includes("") } = {}) {
  const cellOf = (content, index) => {
    const cell = h("td", content);
    cell.dataset.label = columns[index];
    return cell;
  };
  const head = h(
    "thead",
    h(
      "tr",
      columns.map((column) => h("th", column || h("span.unseen", "Actions"))),
    ),
  );
  const body = h(
    "tbody",
    rows.map((cells) => h("tr", cells.map(cellOf))),
  );
  return h("div.scroller", h(stacksOnPhone ? "table.listing.stacking" : "table.listing", head, body));
}

/** Moves the view's `offset` through `total` rows. */
export function pager(total, limit) {
  const offset = Number(place().offset ?? 0);
  const step = (text, enabled, to) =>
    h(
      "button.quiet",
      { disabled: !enabled, onclick: () => go({ ...place(), offset: Math.max(0, to) || "" }) },
      text,
    );
  const range = `${number(Math.min(total, offset + 1))} to ${number(Math.min(total, offset + limit))}`;
  return (
    (offset > 0 || total > limit) &&
    h(
      "footer.toolbar",
      step("← Previous", offset > 0, offset - limit),
      h("small", `${range} of ${number(total)}`),
      step("Next →", offset + limit < total, offset + limit),
    )
  );
}

let toastTimer;

export function toast(words, tone = "") {
  const element = Object.assign(fill(document.getElementById("toast"), words), { className: tone });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), TOAST_MS);
}

/** Runs `refresh` now, and then every few seconds until `signal` aborts. A later failure is a toast. */
export async function keepFresh(seconds, signal, refresh) {
  const again = () => refresh().catch(({ message }) => signal.aborted || toast(withCode(message), "red"));
  await refresh();
  setTimeout(() => repeat(seconds, signal, again), seconds * 1000);
}

/** A button that does `work(id)` once for each intent, and says why if that fails. See `once`. */
export function action(selector, label, work) {
  const button = h(selector, { type: "button" }, label);
  button.onclick = once(button, work, (problem) => toast(withCode(problem.message), "red"));
  return button;
}

/** A form that does `work(id)` once for each intent, and shows a refusal beside its button. */
export function form(label, work, ...content) {
  const refusal = h("p.notice.red", { role: "alert", hidden: true });
  const button = h("button.primary", label);
  const element = h("form.stack", content, h("div.submit", button, refusal));
  const submit = once(button, work, (problem) => (fill(refusal, withCode(problem.message)).hidden = false));
  element.onsubmit = (event) => {
    event.preventDefault();
    refusal.hidden = true;
    submit();
  };
  // A browser cannot point at a field that is folded away.
  element.addEventListener(
    "invalid",
    ({ target }) => target.closest("details")?.toggleAttribute("open", true),
    true,
  );
  return element;
}

/** Shows a modal dialog until it is closed, or the view changes. */
export function modal(title, ...content) {
  const dialog = h("dialog.card", h("h2", title), content);
  dialog.ariaLabel = dialog.firstChild.textContent;
  dialog.addEventListener("close", () => dialog.remove());
  document.body.appendChild(dialog).showModal();
  return dialog;
}

/** Resolves to the `value` of the button that the person pressed, or to "" if they cancel. */
export function answerTo(question, consequence, ...buttons) {
  const answers = [h("button", "Cancel"), ...buttons];
  for (const button of answers) button.onclick = () => dialog.close(button.value);
  const dialog = modal(question, h("p", consequence), h("div.toolbar", answers));
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

/** Resolves to whether the person pressed the button named `verb`. */
export const confirmed = (question, consequence, verb) =>
  answerTo(question, consequence, h("button.danger", { value: "yes" }, verb)).then(Boolean);
