// A table of standings that shows how its rows move from one update to the next.

import { fill, h } from "./dom.js";
import { nameOf, number, rankOf, scoreOf } from "./words.js";

const MOVE_SHOWN_MS = 12_000;
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const letters = new Intl.Segmenter();

export function avatar(entry) {
  const [first] = letters.segment(entry.player == null ? "?" : nameOf(entry));
  const element = h("span.avatar", { ariaHidden: true }, first.segment.toUpperCase());
  const hue = [...(entry.player ?? "")].reduce(
    (sum, each) => (sum * 131 + each.codePointAt(0) * 47) % 360,
    0,
  );
  element.style.setProperty("--hue", hue);
  return element;
}

export class Standings {
  #rows = new Map();
  #body = h("tbody");
  #link;

  /** `link(player)` gives the properties of the link on a player's name. */
  constructor(label, link) {
    this.#link = link;
    const head = h("tr", h("th.rank", "Rank"), h("th.who", "Player"), h("th.score", "Score"));
    this.element = h("table.standings", { ariaLabel: label }, h("thead", head), this.#body);
  }

  show(entries) {
    const before = this.#rows;
    const tops = new Map([...before.values()].map((row) => [row, row.element.offsetTop]));
    const focused = document.activeElement;
    this.#rows = new Map();
    entries.forEach((entry, position) => {
      // An id holds no control character, so this is nobody's.
      const key = entry.player ?? `\n${position}`;
      const row = before.get(key) ?? new Row(entry.player == null ? null : this.#link(entry.player));
      row.show(entry, before.size > 0);
      this.#rows.set(key, row);
    });
    for (const [key, row] of before) if (!this.#rows.has(key)) row.element.remove();
    [...this.#rows.values()].forEach(({ element }, position) => {
      const there = this.#body.children[position];
      if (there !== element) this.#body.insertBefore(element, there ?? null);
    });
    if (this.#body.contains(focused)) focused.focus({ preventScroll: true });
    if (before.size && !calm.matches) for (const row of this.#rows.values()) row.slideFrom(tops.get(row));
  }

  mark(player) {
    for (const [key, row] of this.#rows) row.element.ariaCurrent = key === player ? "true" : null;
  }
}

class Row {
  #entry;
  #fading;
  #rank = h("b");
  #avatar = h("span");
  #name = h("bdi");
  #tier = h("bdi.tag");
  #move = h("span.move");
  #score = h("td.score");

  constructor(link) {
    const name = link ? h("a.name", link, this.#name) : h("span.name.faint", this.#name);
    const who = h("div", this.#avatar, name, this.#tier, this.#move);
    this.element = h("tr", h("td.rank", this.#rank), h("td.who", who), this.#score);
  }

  show(entry, isUpdate) {
    const before = this.#entry;
    this.#entry = entry;
    if (!before || before.name !== entry.name) {
      fill(this.#avatar, avatar(entry));
      fill(this.#name, nameOf(entry)).title = entry.player ?? "";
    }
    fill(this.#rank, rankOf(entry));
    fill(this.#tier, entry.tier).hidden = !entry.tier;
    const tiebreaks = [entry.tiebreak ?? []].flat().map((each) => h("small", number(each)));
    fill(this.#score, scoreOf(entry), tiebreaks);
    if (entry.rank && entry.rank <= 3) this.element.dataset.rank = entry.rank;
    else delete this.element.dataset.rank;
    if (!isUpdate || entry.player == null || !entry.rank) return;
    if (!before?.rank) return this.#showMove("new", "new", "New here");
    const places = number(Math.abs(before.rank - entry.rank));
    if (entry.rank < before.rank) this.#showMove("up", `▲ ${places}`, `Up ${places}`);
    if (entry.rank > before.rank) this.#showMove("down", `▼ ${places}`, `Down ${places}`);
    if (entry.score !== before.score) this.#score.animate({ color: ["var(--green)", "var(--ink)"] }, 2500);
  }

  #showMove(kind, text, ariaLabel) {
    Object.assign(fill(this.#move, text), { className: `move ${kind}`, role: "img", ariaLabel });
    clearTimeout(this.#fading);
    this.#fading = setTimeout(() => this.#move.replaceChildren(), MOVE_SHOWN_MS);
  }

  slideFrom(top) {
    const timing = { duration: 450, easing: "cubic-bezier(.2, .8, .2, 1)" };
    const distance = top - this.element.offsetTop;
    if (top === undefined) this.element.animate({ opacity: [0, 1] }, timing);
    else if (distance) this.element.animate({ translate: [`0 ${distance}px`, "0 0"] }, timing);
  }
}
