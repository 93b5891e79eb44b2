// How many rows fill the screen, and the big screen that turns its own pages.

import { path } from "../shared/api.js";
import { fill, h, refill } from "../shared/dom.js";
import { number } from "../shared/words.js";
import { addressWith, board, countIn, go, part } from "./place.js";

const ROWS = 10;
// A stream carries no more, and the back of a hall could not read more.
const [MOST_ROWS, MOST_HALL_ROWS] = [100, 25];
const [LEAST_ROW_PIXELS, SHARE_FOR_ROWS] = [26, 0.7];
const TURN_SECONDS = 10;

const rowsThatFit = () =>
  Math.max(1, Math.min(MOST_HALL_ROWS, Math.floor((innerHeight * SHARE_FOR_ROWS) / LEAST_ROW_PIXELS)));

export class Screen {
  #first;
  #wanted;
  #limit;
  #seconds;
  #onTurn;
  #turns = 0;
  #pages = 1;
  #timed;
  #count = h("small");

  constructor({ view = "", theme = "", offset, limit, cycle, qr }, onTurn) {
    this.isHall = view === "hall";
    this.#first = countIn(offset, 0);
    this.#wanted = countIn(limit, ROWS);
    this.#limit = this.#fitting();
    this.#seconds = countIn(cycle, 0);
    this.#onTurn = onTurn;
    Object.assign(document.documentElement.dataset, { theme, view });
    document.documentElement.style.setProperty("--rows", this.#limit);
    refill(part("foot"), controls(this.isHall, this.#seconds > 0));
    part("code").hidden = !this.isHall || qr === "off";
    fill(part("code"), !part("code").hidden && code(this.#count));
  }

  #fitting() {
    return Math.min(this.#wanted, this.isHall ? rowsThatFit() : MOST_ROWS);
  }

  isOutgrown() {
    return this.#limit !== this.#fitting();
  }

  rows() {
    return { offset: this.#first + this.#turns * this.#limit, limit: this.#limit };
  }

  /** Pages through all of the `listed` players with `cycle`, and otherwise through the wanted rows. */
  turnWithin(listed, signal) {
    if (!this.isHall) return;
    const field = Math.min(listed - this.#first, this.#seconds ? Infinity : this.#wanted);
    this.#pages = Math.max(1, Math.ceil(field / this.#limit));
    fill(this.#count, this.#pages > 1 && `Page ${number(this.#turns + 1)} of ${number(this.#pages)}`);
    if (this.#timed === signal || (this.#pages === 1 && !this.#turns)) return;
    this.#timed = signal;
    setTimeout(() => signal.aborted || this.#turn(), (this.#seconds || TURN_SECONDS) * 1000);
  }

  #turn() {
    this.#turns = this.#turns + 1 < this.#pages ? this.#turns + 1 : 0;
    this.#onTurn();
  }
}

function controls(isHall, isCycling) {
  const button = (text, changes) => h("button.quiet", { onclick: () => go(changes) }, text);
  if (!isHall) return button("Big screen", { view: "hall", offset: "" });
  return [
    button("Leave big screen", { view: "", cycle: "" }),
    isCycling
      ? button("Stop paging", { cycle: "" })
      : button("Page through everyone", { cycle: TURN_SECONDS }),
    /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname) &&
      h(
        "small",
        "Phones cannot reach this address. For the code to work, open the page by its network address.",
      ),
  ];
}

/** The code opens the same ranking as an ordinary page. */
function code(count) {
  const url = addressWith({ view: "", theme: "", limit: "", offset: "", cycle: "", player: "" });
  const image = h("img", {
    src: `${path`./${board}/qr.svg`}?${new URLSearchParams({ url })}`,
    alt: `QR code for ${url}`,
    onerror: () => (part("code").hidden = true),
  });
  const address = h("small", url.host, h("wbr"), url.pathname);
  return [image, h("figcaption", h("b", "Find your place"), address, count)];
}
