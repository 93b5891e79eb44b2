// Guild against guild.

import { path, repeat } from "../shared/api.js";
import { bdi, h, refill, switcher } from "../shared/dom.js";
import { capitalized, counted, number, scoreOf, segmentName } from "../shared/words.js";
import { board, go, linkTo, read } from "./place.js";

const SHOWN = 8;
const REFRESH_SECONDS = 5;
const COMBINES = [
  ["sum", "Total"],
  ["mean", "Average"],
];

export function showRivals(element, { window, segments }, { period, segment, by, combine }, signal) {
  if (!segments.length) return void (element.hidden = true);
  const attribute = segments.includes(by) ? by : segments[0];
  const attributes = segments.map((name) => [name, bdi(capitalized(name))]);

  function row(entry, longest) {
    const own = `${attribute}:${entry.segment}`;
    const bar = h("span.bar");
    bar.style.width = `${(100 * Math.abs(entry.score)) / longest || 0}%`;
    const link = linkTo({ segment: own === segment ? "" : own, offset: "" });
    return h(
      "li",
      h(
        "a",
        { ...link, title: counted(entry.players, "player"), ariaCurrent: own === segment },
        h("small", number(entry.rank)),
        bdi(segmentName(attribute, entry.segment)),
        h("b", scoreOf(entry)),
        bar,
      ),
    );
  }

  async function refresh() {
    const route = path`v1/boards/${board}/segments/${attribute}`;
    const { entries, combine: used } = await read(route, { window, period, combine, limit: SHOWN });
    if (signal.aborted) return;
    const longest = Math.max(...entries.map((entry) => Math.abs(entry.score)));
    element.hidden = !entries.length && segments.length === 1;
    refill(
      element,
      h(
        "header.toolbar",
        segments.length > 1
          ? switcher("Attribute", attributes, attribute, (by) => go({ by }))
          : h("h2", "By ", bdi(attribute)),
        switcher("Combine", COMBINES, used, (combine) => go({ combine })),
      ),
      h(
        "ol",
        entries.map((entry) => row(entry, longest)),
      ),
    );
  }

  // The leaders say what is wrong with a ranking or the connection.
  repeat(REFRESH_SECONDS, signal, () => refresh().catch(() => signal.aborted || (element.hidden = true)));
}
