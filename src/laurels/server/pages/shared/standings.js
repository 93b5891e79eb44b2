// A table of standings that shows how its rows move from one update to the next.

import { fill, h } from "./dom.js";
import { nameOf, number, rankOf, scoreOf } from "./words.js";

const MOVE_SHOWN_MS = 12_000;
// The kinds of column that give way to a cut name, in order, each if names have fewer ems than this.
const GIVING_WAY = { attribute: 16, detail: 12, gap: 12, movement: 7 };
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

/** An arrow from one rank to another. `from` is null for a player who had none. */
export function moveMark(from, to) {
  const mark = (kind, text, ariaLabel) => h(`span.move.${kind}`, { role: "img", ariaLabel }, text);
  if (!from) return mark("new", "new", "New here");
  const places = number(Math.abs(from - to));
  if (from === to) return mark("still", "–", "No change");
  return to < from
    ? mark("up", `▲ ${places}`, `Up ${places}`)
    : mark("down", `▼ ${places}`, `Down ${places}`);
}

/** Replaces the cells that a row has besides its rank, player and score. */
function setCells(row, columns, cellOf) {
  for (const cell of row.querySelectorAll(":scope > :not(.rank, .who, .score)")) cell.remove();
  const [, who, score] = row.children;
  for (const column of columns) {
    if (column.kind === "movement") who.before(cellOf(column));
    else if (column.kind === "gap") score.after(cellOf(column));
    else score.before(cellOf(column));
  }
}

export class Standings {
  #rows = new Map();
  #body = h("tbody");
  #head;
  #link;
  #unit;

  /** `link(player)` gives the properties of the link on a player's name. The last is the board's rules. */
  constructor(label, link, { format, unit } = {}) {
    [this.#link, this.#unit] = [link, unit];
    const score = h("th.score", format === "duration" ? "Time" : "Score");
    this.#head = h("tr", h("th.rank", "Rank"), h("th.who", "Player"), score);
    this.element = h("table.standings", { ariaLabel: label }, h("thead", this.#head), this.#body);
    new ResizeObserver(() => requestAnimationFrame(() => this.#fit())).observe(this.element);
  }

  /** Each of `columns` is `{kind, title, cell(entry)}`. Its kind is its class, and decides where it goes. */
  show(entries, columns = []) {
    setCells(this.#head, columns, ({ kind, title }) => h(`th.${kind}`, title));
    const before = this.#rows;
    const tops = new Map([...before.values()].map((row) => [row, row.element.offsetTop]));
    const focused = document.activeElement;
    this.#rows = new Map();
    entries.forEach((entry, position) => {
      // An id holds no control character, so this is nobody's.
      const key = entry.player ?? `\n${position}`;
      const row = before.get(key) ?? new Row(entry.player == null ? null : this.#link(entry.player));
      row.show(entry, before.size > 0, columns, this.#unit);
      this.#rows.set(key, row);
    });
    for (const [key, row] of before) if (!this.#rows.has(key)) row.element.remove();
    [...this.#rows.values()].forEach(({ element }, position) => {
      const there = this.#body.children[position];
      if (there !== element) this.#body.insertBefore(element, there ?? null);
    });
    this.#fit();
    if (this.#body.contains(focused)) focused.focus({ preventScroll: true });
    if (before.size && !calm.matches) for (const row of this.#rows.values()) row.slideFrom(tops.get(row));
  }

  #fit() {
    if (!this.element.isConnected || this.#head.children.length === 3) return;
    const names = [...this.#body.querySelectorAll(".name")];
    const em = parseFloat(getComputedStyle(this.element).fontSize);
    this.element.dataset.without = "";
    for (const [kind, ems] of Object.entries(GIVING_WAY)) {
      const isCut = names.some((name) => name.scrollWidth > name.clientWidth);
      if (isCut && this.#body.querySelector(".who").offsetWidth < ems * em)
        this.element.dataset.without += ` ${kind}`;
    }
  }

  mark(player) {
    for (const [key, row] of this.#rows) row.element.ariaCurrent = key === player ? "true" : null;
  }
}

const directionOf = (text) => (h("bdi", text).matches(":dir(rtl)") ? "rtl" : "ltr");

const withUnit = (score, unit) =>
  unit && score.endsWith(` ${unit}`) ? [score.slice(0, -unit.length), h("bdi.unit", unit)] : score;

class Row {
  #entry;
  #fading;
  #rank = h("b");
  #avatar = h("span");
  #label;
  #name = h("bdi");
  #tier = h("bdi.tag");
  #move = h("span");
  #score = h("td.score");

  constructor(link) {
    this.#label = link ? h("a.name", link, this.#name) : h("span.name.faint", this.#name);
    const who = h("div", this.#avatar, h("span.label", this.#label, this.#tier), this.#move);
    this.element = h("tr", h("td.rank", this.#rank), h("td.who", who), this.#score);
  }

  show(entry, isUpdate, columns, unit) {
    const before = this.#entry;
    this.#entry = entry;
    if (!before || before.name !== entry.name) {
      fill(this.#avatar, avatar(entry));
      fill(this.#name, nameOf(entry)).title = entry.player ?? "";
      // The link is what gets cut, so it must run the same way as the name.
      this.#label.dir = directionOf(nameOf(entry));
    }
    fill(this.#rank, rankOf(entry));
    fill(this.#tier, entry.tier).hidden = !entry.tier;
    const tiebreaks = [entry.tiebreak ?? []].flat().map((each) => h("small", number(each)));
    fill(this.#score, withUnit(scoreOf(entry), unit), tiebreaks);
    setCells(this.element, columns, ({ kind, cell }) => h(`td.${kind}`, cell(entry)));
    // Shown under the score where the column has no room.
    this.#score.dataset.gap = this.element.querySelector(".gap")?.textContent ?? "";
    this.element.dataset.zone = entry.zone ?? "";
    if (entry.rank && entry.rank <= 3) this.element.dataset.rank = entry.rank;
    else delete this.element.dataset.rank;
    if (!isUpdate || entry.player == null || !entry.rank) return;
    if (before && entry.score !== before.score)
      this.#score.animate({ color: ["var(--green)", "var(--ink)"] }, 2500);
    // Two arrows in a row, each since another time, could not be told apart.
    if (entry.rank === before?.rank || columns.some(({ kind }) => kind === "movement")) return;
    fill(this.#move, moveMark(before?.rank, entry.rank));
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
