// A file's first rows, with a menu over each column for what it means.

import { bdi, h } from "../shared/dom.js";

/** What each menu offers, by the import's option for it. */
export const ROLES = {
  ignore: "Ignore",
  player: "Player",
  name: "Name",
  score: "Score",
  parts: "Round score",
  part: "Round name",
  rank: "Rank",
  outcome: "Status",
  at: "Date or time",
  id: "Report id",
  attr: "Group",
  meta: "Detail",
  tiebreak_col: "Tiebreak",
};
const MENU = { ...ROLES, joined: "Player, joined on" };
// These are shown, but cannot be chosen. The server finds them by their names.
const SHOWN_ONLY = {
  "": "Automatic",
  metrics: "Metric",
  status: "Report status",
  received: "Received",
  only_window: "Window",
};
const SEVERAL = ["ignore", "parts", "attr", "meta"];
// Naming one of these ends the server's own search, so those that it had found are named too.
const JOINED = { joined: "player", name: "name", tiebreak_col: "tiebreak_col" };

/** A file's columns as the server last read them, and what the person has said about them. */
export class Columns {
  list = [];
  /** The import's options that name columns. Each is a list, and [""] means that there is no such column. */
  chosen = {};

  /** Forgets the choices if they name a column that has gone, as on another sheet. Says whether it did. */
  forgetIfStale() {
    const isGone = (name) => name && !this.list.some((column) => column.name === name);
    const isStale = Object.values(this.chosen).flat().some(isGone);
    if (isStale) this.chosen = {};
    return isStale;
  }

  /** Takes an answer's option. Null leaves the role to the server again. */
  set(role, names) {
    const chosen = [names ?? []].flat();
    if (this.chosen.ignore) this.chosen.ignore = this.chosen.ignore.filter((name) => !chosen.includes(name));
    this.chosen[role] = chosen;
  }

  #of(role) {
    const found = this.list.filter((column) => column.role === role).map(({ name }) => name);
    return this.chosen[role]?.length ? this.chosen[role].filter(Boolean) : found;
  }

  choose(name, choice) {
    const role = JOINED[choice] ?? choice;
    const others = choice in JOINED ? this.#of(role) : SEVERAL.includes(role) && this.chosen[role];
    for (const [each, names] of Object.entries(this.chosen))
      this.chosen[each] = names.filter((other) => other !== name);
    if (role in ROLES) this.chosen[role] = [...new Set([...(others || []), name])];
    // Rounds side by side cannot go with one column of scores.
    if (role === "parts") Object.assign(this.chosen, { score: [], part: [] });
    if (role === "score" || role === "part") this.chosen.parts = [];
  }

  #choiceOf({ name, role }) {
    const choice = Object.keys(this.chosen).find((each) => this.chosen[each].includes(name)) ?? role;
    return choice === "player" && this.#of("player").indexOf(name) > 0 ? "joined" : choice;
  }

  /**
   * Null if nothing is known. Until the reading `isSettled`, the server may yet find a use for any column.
   * `changed` is called after each choice.
   */
  table(isSettled, changed) {
    if (!this.list.length) return null;
    const choices = this.list.map((column) => this.#choiceOf(column) ?? (isSettled ? "ignore" : ""));
    const menu = (name, value) => {
      const onchange = ({ target }) => {
        this.choose(name, target.value);
        changed();
      };
      const offered = { ...(value in SHOWN_ONLY && { [value]: SHOWN_ONLY[value] }), ...MENU };
      return h(
        value && value !== "ignore" ? "select.used" : "select",
        { value, ariaLabel: `Column ${name}`, onchange },
        Object.entries(offered).map(([value, label]) => h("option", { value }, label)),
      );
    };
    const head = this.list.map(({ name, heading }, at) => {
      const number = name !== heading && h("small", ` ${name}`);
      return h("th", { title: heading }, menu(name, choices[at]), bdi(heading), number);
    });
    const cellsOf = (row) =>
      this.list.map(({ cells }, at) =>
        h(choices[at] === "ignore" ? "td.unused" : "td", { title: cells[row] }, bdi(cells[row])),
      );
    const rows = this.list[0].cells.map((_, row) => h("tr", cellsOf(row)));
    return h(
      "div.scroller.sample",
      h("table.listing", { ariaLabel: "First rows" }, h("thead", h("tr", head)), h("tbody", rows)),
    );
  }
}
