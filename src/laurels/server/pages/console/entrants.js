// The players and rounds that a board already has, so that a slip of the keys does not make another.

import { noneIf, path } from "../shared/api.js";
import { bdi, h } from "../shared/dom.js";
import { MOST_ROWS, read } from "./session.js";
import { answerTo } from "./widgets.js";

// In a shorter name, one letter's difference is usually meant.
const FEWEST_LETTERS_FOR_TYPO = 6;
const NAMESAKES = 5;

/** The board's leaders and first members, each `{player, name}`, and the leaders' rounds. */
export async function entrantsOf({ board, windows, sum_over }) {
  const route = path`v1/boards/${board}`;
  const ranking = { window: windows.find((each) => each === "all"), details: sum_over === "part" || "" };
  const [top, { members }] = await Promise.all([
    read(`${route}/top`, { ...ranking, limit: MOST_ROWS }).catch(noneIf("period_not_found")),
    read(`${route}/members`, { limit: MOST_ROWS }),
  ]);
  const entries = top?.entries.filter(({ player }) => player != null) ?? [];
  return {
    players: [...new Map([...members, ...entries].map((each) => [each.player, each])).values()],
    rounds: [...new Set(entries.flatMap(({ parts }) => Object.keys(parts ?? {})))],
  };
}

/** A name without its case, accents, punctuation, article or leading zeros. */
function skeleton(name) {
  const plain = name.normalize("NFKD").toLowerCase().replace(/^the /, "");
  const numbers = plain.match(/\d+/g)?.map(BigInt).join() ?? "";
  return { letters: plain.replace(/[^\p{L}\p{So}]/gu, ""), numbers };
}

/** Whether at most one letter is added, dropped or changed, or two are swapped. */
function isTypo(one, other) {
  if (Math.min(one.length, other.length) < FEWEST_LETTERS_FOR_TYPO) return false;
  let at = 0;
  while (at < one.length && one[at] === other[at]) at++;
  const agree = (mine, theirs) => one.slice(at + mine) === other.slice(at + theirs);
  const isSwap = one[at] === other[at + 1] && one[at + 1] === other[at] && agree(2, 2);
  return agree(1, 1) || agree(1, 0) || agree(0, 1) || isSwap;
}

function areAlike(names, areClose) {
  const [one, other] = names.map(skeleton);
  return one.numbers === other.numbers && (one.letters === other.letters || areClose(one, other));
}

const isSameName = (...names) => areAlike(names, (one, other) => isTypo(one.letters, other.letters));

/** "2", "R2" and "Round 2" are one round. */
const isSameRound = (...names) =>
  areAlike(names, ({ letters: one, numbers }, { letters: other }) =>
    numbers ? one.startsWith(other) || other.startsWith(one) : isTypo(one, other),
  );

/** Resolves to `typed` or `existing`, or to "" if the person cancels. */
const askWhich = (noun, typed, existing, label = existing) =>
  answerTo(
    ["Did you mean ", bdi(label), "?"],
    ["“", bdi(typed), `” would be a new ${noun}, counted apart from “`, bdi(label), "”."],
    h("button", { value: typed }, `Make a new ${noun}`),
    h("button.primary", { value: existing, autofocus: true }, "Use ", bdi(label)),
  );

/** The id of the player who was meant, or "" to stop. */
export async function meantPlayer({ board, game }, { players }, typed) {
  const isKnown = (some) => some.some(({ player }) => player === typed);
  if (isKnown(players)) return typed;
  const { players: found } = await read("v1/players", { q: typed, board, game, limit: NAMESAKES });
  if (isKnown(found)) return typed;
  const twin = [...found, ...players].find(({ player, name }) =>
    [player, name].some((each) => each && isSameName(typed, each)),
  );
  if (!twin) return typed;
  return askWhich("player", typed, twin.player, twin.name ? `${twin.name} (${twin.player})` : twin.player);
}

/** The round that was meant, or "" to stop. */
export async function meantRound({ rounds }, typed) {
  const twin = !rounds.includes(typed) && rounds.find((each) => isSameRound(typed, each));
  return twin ? askWhich("round", typed, twin) : typed;
}
