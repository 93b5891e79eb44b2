// Finding a player by name or id, as it is typed.

import { path } from "../shared/api.js";
import { bdi, fill, h } from "../shared/dom.js";
import { counted, nameOf, rankOf, scoreOf } from "../shared/words.js";
import { board, go, goToCard, part, read } from "./place.js";

const PAUSE_MS = 150;
const [FIRST_MATCHES, MOST_MATCHES] = [20, 500];
const FEW_PLAYERS = 10_000;
const [input, list] = [part("wanted"), part("matches")];

let ranking = {};
let asking = new AbortController();
let matches = [];
let active = -1;

export function searchIn({ window, period, segment }, { total, entries }) {
  // A player who has no name is shown by id. Searching ids is slow, so a large board of names is spared it.
  const in_ids = total <= FEW_PLAYERS || entries.some(({ player, name }) => player != null && !name);
  const before = JSON.stringify(ranking);
  ranking = { window, period, segment, in_ids };
  if (JSON.stringify(ranking) !== before && input.value) search();
}

/** Resolves to whether the list now answers what is in the box. */
async function search(pause = 0, limit = FIRST_MATCHES) {
  asking.abort();
  const { signal } = (asking = new AbortController());
  const q = input.value;
  activate(-1);
  if (!q.trim()) return void offer([]);
  await new Promise((resolve) => setTimeout(resolve, pause));
  try {
    const { entries } = await read(path`v1/boards/${board}/search`, { ...ranking, q, limit }, signal);
    offer(entries, wordsFor(entries.length, q.trim(), limit));
    return true;
  } catch (problem) {
    if (!signal.aborted) offer([], problem.message);
  }
}

function wordsFor(count, q, limit) {
  if (!count) return ["Nobody here matches “", bdi(q), "”."];
  if (count < limit) return counted(count, "player");
  const onclick = () => {
    input.focus();
    search(0, MOST_MATCHES);
  };
  return [`The first ${count} matches`, limit < MOST_MATCHES && h("button.quiet", { onclick }, "Show more")];
}

function offer(entries, words) {
  matches = entries;
  fill(list, entries.map(option)).hidden = !entries.length;
  input.ariaExpanded = entries.length > 0;
  fill(part("found"), words);
  activate(-1);
}

function option(entry, place) {
  const hasNamesake = matches.some((other) => other !== entry && nameOf(other) === nameOf(entry));
  const marks = hasNamesake ? [entry.player, ...Object.values(entry.attrs ?? {})] : [];
  return h(
    "li",
    { id: `match-${place}`, role: "option", onclick: () => choose(entry) },
    h("small", entry.rank ? `#${rankOf(entry)}` : rankOf(entry)),
    h("span.name", { dir: "auto" }, nameOf(entry)),
    h("b", scoreOf(entry)),
    hasNamesake &&
      h(
        "small.name",
        marks.map((mark, place) => [place > 0 && " · ", bdi(mark)]),
      ),
  );
}

function activate(place) {
  active = place;
  [...list.children].forEach((each, at) => (each.ariaSelected = at === place));
  if (place < 0) return input.removeAttribute("aria-activedescendant");
  input.setAttribute("aria-activedescendant", list.children[place].id);
  list.children[place].scrollIntoView({ block: "nearest" });
}

function close() {
  asking.abort();
  offer([]);
}

function choose({ player }) {
  input.value = "";
  close();
  go({ player });
  goToCard();
}

/** The one match that can be meant, if there is just one. */
function plainMatch() {
  const wanted = input.value.trim().toLowerCase();
  const exact = matches.filter(({ player, name }) =>
    [player, name].some((each) => each?.toLowerCase() === wanted),
  );
  return [matches, exact].find((each) => each.length === 1)?.[0];
}

input.oninput = () => search(PAUSE_MS);
input.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") close();
  if (!step || event.isComposing) return;
  event.preventDefault();
  if (!matches.length) search();
  else activate((Math.max(active, step < 0 ? 0 : -1) + step + matches.length) % matches.length);
};
part("search").onsubmit = async (event) => {
  event.preventDefault();
  const meant = matches[active] ?? ((await search()) && plainMatch());
  if (meant) choose(meant);
};
