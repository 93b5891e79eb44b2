// A file's first rows, with a menu over each column for what it means.

import { bdi, h } from "../shared/dom.js";
import { QUOTED, ROLES, quotedIn } from "./import-questions.js";

const SHOWN_ROWS = 5;
const MENU = { ignore: "Ignore", ...ROLES, joined: "Player, joined on" };
// The server finds these by their names, and has no way to be told otherwise.
const FIXED = {
  outcome: "Outcome",
  metrics: "Metric",
  status: "Status",
  received: "Received",
  only_window: "Window",
};
const SERVER_ROLES = { time: "at", "report id": "id", tiebreak: "tiebreak_col", attrs: "attr" };
const SEVERAL = ["name", "parts", "attr", "meta", "tiebreak_col"];
// These are looked for by their usual names, unless the import is told that there is no such column.
const FOUND_UNASKED = ["name", "score", "part", "rank", "at", "id", "tiebreak_col"];
// For a column that is ignored before any reading has said what it is.
const LIKELY = {
  id: /^(report.?)?id$/i,
  at: /date|stamp|\bat$|^(day|when|ts)$/i,
  rank: /^(rank|place|pos)/i,
};

const tidy = (name) => name.trim().replace(/\s+/g, " ");

/** What is known of a file's columns, and what the person has said about them. */
export class Columns {
  #rows = [];
  #names = [];
  #found = null;
  /** The import's options that name columns. */
  chosen = {};

  /** `messages` are an import's choices, or its refusal. `rows` are the file's first. */
  learn(messages, rows) {
    const after = (start) => messages.find((each) => each.includes(start))?.split(start)[1] ?? "";
    const uses = after("Columns: ").matchAll(
      new RegExp(`(?:^|, )(.+?) from ((?:(?:${QUOTED})(?: \\+ )?)+)`, "g"),
    );
    const found = [...uses].map(([, field, names]) => [
      SERVER_ROLES[field.split(".")[0]] ?? field.split(".")[0],
      quotedIn(names).map(tidy),
    ]);
    const listed = quotedIn(after("Columns not used: ") || after("The file's header has ")).map(tidy);
    const told = [...found.flatMap(([, names]) => names), ...listed];
    const known = told.length ? told : this.#names;
    const fit = (row) =>
      row.filter((cell) => (known.length ? known.includes(tidy(cell)) : cell.trim())).length;
    const best = Math.max(1, ...rows.map(fit));
    const at = rows.findIndex((row) => fit(row) === best);
    const header = rows[at]?.map(tidy) ?? [];
    // Messages cut long names short.
    const whole = (name) =>
      header.find((each) => name.endsWith("…") && each.startsWith(name.slice(0, -1))) ?? name;
    this.#names = [...new Set([...header, ...known.map(whole)])].filter(Boolean);
    const body = at < 0 ? [] : rows.slice(at + 1).filter((row) => row.some(Boolean));
    this.#rows = body
      .slice(0, SHOWN_ROWS)
      .map((row) => this.#names.map((name) => row[header.indexOf(name)] ?? ""));
    if (!found.length) return;
    this.#found = {};
    for (const [role, names] of found) (this.#found[role] ??= []).push(...names.map(whole));
    // The menus now show what the server did, even where that is not what was asked.
    for (const role of Object.keys(this.chosen)) this.#assign(role, this.#found[role] ?? []);
  }

  #of(role) {
    return [this.chosen[role] ?? this.#found?.[role] ?? []].flat().filter(Boolean);
  }

  #assign(role, names) {
    this.chosen[role] = names.length || !FOUND_UNASKED.includes(role) ? names : "";
  }

  #roleOf(name) {
    if (this.#of("player").indexOf(name) > 0) return "joined";
    const role = Object.keys({ ...ROLES, ...FIXED }).find((role) => this.#of(role).includes(name));
    return role ?? (this.#found ? "ignore" : "");
  }

  /** Forgets the choices if they name a column that has gone, as on another sheet. Says whether it did. */
  forgetIfStale() {
    const isStale = Object.values(this.chosen)
      .flat()
      .some((name) => name && !this.#names.includes(tidy(name)));
    if (isStale) [this.chosen, this.#found] = [{}, null];
    return isStale;
  }

  /** Whether the person took the players' column away, and has not yet named another. */
  get lacksPlayer() {
    return this.chosen.player?.length === 0;
  }

  #choose(name, role) {
    const old = Object.keys(ROLES).filter((each) => this.#of(each).includes(name));
    const likely = Object.keys(LIKELY).filter(
      (each) => !this.#found && !this.chosen[each] && LIKELY[each].test(name),
    );
    for (const each of [...old, ...likely])
      this.#assign(
        each,
        this.#of(each).filter((other) => other !== name),
      );
    if (role === "joined") this.#assign("player", [...this.#of("player"), name]);
    else if (role in ROLES) this.#assign(role, SEVERAL.includes(role) ? [...this.#of(role), name] : [name]);
    // Rounds side by side cannot go with one column of scores.
    if (role === "parts") Object.assign(this.chosen, { score: "", part: "" });
    if (role === "score" || role === "part") this.chosen.parts = [];
  }

  /** Null if nothing is known. `changed` is called after each choice. */
  table(changed) {
    if (!this.#names.length) return null;
    const roles = this.#names.map((name) => this.#roleOf(name));
    const menu = (name, role) => {
      const choices = { ...(!(role in MENU) && { [role]: FIXED[role] ?? "Automatic" }), ...MENU };
      const onchange = ({ target }) => {
        this.#choose(name, target.value);
        changed();
      };
      return h(
        role && role !== "ignore" ? "select.used" : "select",
        { value: role, ariaLabel: `Column ${name}`, onchange },
        Object.entries(choices).map(([value, label]) => h("option", { value }, label)),
      );
    };
    const head = this.#names.map((name, at) => h("th", { title: name }, menu(name, roles[at]), bdi(name)));
    const cells = (row) => row.map((cell, at) => h(roles[at] === "ignore" ? "td.unused" : "td", bdi(cell)));
    const body = this.#rows.map((row) => h("tr", cells(row)));
    return h(
      "div.scroller.sample",
      h("table.listing", { ariaLabel: "First rows" }, h("thead", h("tr", head)), h("tbody", body)),
    );
  }
}
