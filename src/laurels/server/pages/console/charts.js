// The spread of a board's scores, and one player's reports over time. Floats only place the marks.

import { bdi, h } from "../shared/dom.js";
import { counted, moment, nameOf, number, scoreOf, written } from "../shared/words.js";

export const BUCKETS = 40;

function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

const percent = (value, low, high) => `${high > low ? (100 * (value - low)) / (high - low) : 50}%`;

function chart(ariaLabel, [bottom, top], [left, right], marks) {
  return h(
    "figure.chart",
    { role: "img", ariaLabel },
    h("div.y", h("small", top), h("small", bottom)),
    marks,
    h("div.x", h("small", left), h("small", right)),
  );
}

/** `standing`, if given, is marked on it. */
export function distribution(buckets, format, standing) {
  const score = (value) => written(value, format);
  const most = Math.max(...buckets.map((bucket) => bucket.players));
  const [low, high] = [buckets[0].low, buckets.at(-1).high];
  const own = standing ? buckets.findLastIndex((bucket) => Number(bucket.low) <= Number(standing.score)) : -1;
  const bars = buckets.map(({ low, high, players }, index) => {
    const title = `${score(low)} to ${score(high)}: ${counted(players, "player")}`;
    const bar = styled(h("i"), { height: players ? `max(2px, ${percent(players, 0, most)})` : 0 });
    if (index !== own) return h("div", { title }, bar);
    const side = index < buckets.length / 2 ? "after" : "before";
    return h(
      "div.marked",
      { title },
      bar,
      h(`span.${side}`, bdi(nameOf(standing)), h("b", scoreOf(standing))),
    );
  });
  const label = `Players by score, from ${score(low)} to ${score(high)}`;
  return chart(label, ["0", number(most)], [low, high].map(score), h("div.plot.bars", bars));
}

export function timeline(reports, format) {
  const points = reports.map((report) => ({ ...report, time: new Date(report.at ?? report.received) }));
  const ends = (key) => {
    const sorted = points.map((point) => point[key]).sort((one, other) => one - other);
    return [sorted[0], sorted.at(-1)];
  };
  const [times, scores] = [ends("time"), ends("score")];
  const dots = points.map(({ time, score, status }) =>
    styled(h(`i.${status}`, { title: `${written(score, format)}, ${moment(time)}, ${status}` }), {
      left: percent(time, ...times),
      bottom: percent(score, ...scores.map(Number)),
    }),
  );
  return chart(
    "Reports over time",
    scores.map((score) => written(score, format)),
    times.map(moment),
    h("div.plot.dots", h("div", dots)),
  );
}
