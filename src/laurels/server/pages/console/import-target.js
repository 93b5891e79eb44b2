// The board that a file goes into.

import { h } from "../shared/dom.js";
import { labelled } from "./fields.js";

export const TAKEN =
  "There is a board with this name already. Choose another name, or pick that board under “Into”.";

export class Target {
  #known;
  #menu = h("select", { onchange: () => this.#showName() }, h("option", { value: "" }, "A new board"));
  #name = h("input", { dir: "auto", autocomplete: "off" });
  #nameField = labelled("Name of the new board", {}, { element: this.#name });
  element = h("div.fields", labelled("Into", {}, { element: this.#menu }), this.#nameField);

  constructor(boards, opened = "") {
    this.#known = new Set(boards.map(({ board }) => board));
    for (const { board, title } of boards)
      this.#menu.append(h("option", { value: board }, title ? `${title} (${board})` : board));
    this.suggest(opened);
  }

  get isNew() {
    return !this.#menu.value;
  }

  get board() {
    return this.#menu.value || this.#name.value.trim();
  }

  #showName() {
    this.#nameField.hidden = !this.isNew;
  }

  suggest(board) {
    this.#menu.value = this.#known.has(board) ? board : "";
    this.#name.value = this.#unused(board);
    this.#showName();
  }

  #unused(board) {
    let name = board;
    for (let count = 2; this.#known.has(name); count++) name = `${board}-${count}`;
    return name;
  }

  /** Returns the new board's name. */
  makeNew() {
    this.suggest(this.#unused(this.board));
    return this.board;
  }

  /** After an import, the board exists. */
  remember() {
    const { board, isNew } = this;
    if (isNew) this.#menu.append(h("option", { value: board }, board));
    this.#known.add(board);
    this.suggest(board);
  }

  check() {
    if (!this.board) throw new Error("Give the new board a name.");
    if (this.isNew && this.#known.has(this.board)) throw new Error(TAKEN);
  }
}
