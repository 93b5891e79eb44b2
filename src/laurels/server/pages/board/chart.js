// A line of one player's rank, period by period.

import { path } from "../shared/api.js";
import { bdi, fill, h } from "../shared/dom.js";
import { number, periodName } from "../shared/words.js";
import { board, read } from "./place.js";

const PERIODS = 20;
const [WIDTH, HEIGHT, MARGIN] = [300, 80, 6];

/** Returns a function that takes the player's standing in the ranking, to keep that point up to date. */
export function rankChart(element, outline, { period, segment }, player, signal) {
  // All time is a single period, so another window stands in for it.
  const window = [outline.window, ...outline.windows].find((each) => each !== "all");
  if (!window) return () => {};
  const isSameRanking = window === outline.window && !segment;
  let history;

  return async (own, total) => {
    history ??= read(path`v1/boards/${board}/players/${player}/history`, { window, limit: PERIODS }, signal);
    // The card is of use without its chart, and its next update asks again.
    const reply = await history.catch(() => (history = null));
    if (!reply) return;
    const points = reply.entries.toReversed().map((point) => ({
      ...point,
      ...(isSameRanking && own && point.period === period && { rank: own.rank, total }),
      name: periodName(window, point.period),
    }));
    element.hidden = points.length < 2;
    if (element.hidden || element.dataset.drawn === JSON.stringify(points)) return;
    element.dataset.drawn = JSON.stringify(points);
    fill(element, h("figcaption", segment ? "Overall rank over time" : "Rank over time"), drawing(points));
  };
}

function drawing(points) {
  const ranks = points.map((point) => point.rank);
  const [best, worst] = [Math.min(...ranks), Math.max(...ranks)];
  const along = (share, length) => MARGIN + share * (length - 2 * MARGIN);
  const spots = points.map(({ rank }, place) => ({
    cx: along(place / (points.length - 1), WIDTH),
    cy: along(best === worst ? 0.5 : (rank - best) / (worst - best), HEIGHT),
  }));
  const told = points.map(({ name, rank, total }) => `${name}: #${number(rank)} of ${number(total)}`);
  return [
    h(
      "div.ranks",
      [...new Set([best, worst])].map((rank) => h("small", `#${number(rank)}`)),
    ),
    shape(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": told.join("; ") },
      shape("polyline", { points: spots.map(({ cx, cy }) => `${cx},${cy}`).join(" ") }),
      spots.map((spot, place) => shape("circle", { ...spot, r: 3.5 }, shape("title", {}, told[place]))),
    ),
    h(
      "div.periods",
      [points[0], points.at(-1)].map(({ name }) => h("small", bdi(name))),
    ),
  ];
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}
