// Guild against guild.

import { path, repeat } from "../shared/api.js";
import { bdi, fill, h, refill, switcher } from "../shared/dom.js";
import { capitalized, counted, number, scoreOf, segmentName } from "../shared/words.js";
import { showPager } from "./pager.js";
import { board, countIn, go, linkTo, part, read } from "./place.js";

const SHOWN = 8;
const REFRESH_SECONDS = 5;
const COMBINES = [
  ["sum", "Total"],
  ["mean", "Average"],
];

const [heading, list, pager] = [h("header.toolbar"), h("ol"), h("footer.toolbar.pager")];

export function showRivals({ window, segments, scoring }, chosen, signal) {
  const { period, segment, by, combine, best } = chosen;
  const element = part("rivals");
  const rows = { offset: countIn(chosen.by_offset, 0), limit: SHOWN };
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
        // A long bar would make the slowest team look the best.
        scoring.order === "desc" && bar,
      ),
    );
  }

  async function refresh() {
    const route = path`v1/boards/${board}/segments/${attribute}`;
    const page = await read(route, { window, period, combine, best, ...rows }, signal);
    const longest = Math.max(...page.entries.map((entry) => Math.abs(entry.score)));
    element.hidden = !page.total && segments.length === 1;
    if (!heading.isConnected) fill(element, heading, list, pager);
    refill(
      heading,
      segments.length > 1
        ? switcher("Attribute", attributes, attribute, (by) => go({ by, by_offset: "" }))
        : h("h2", "By ", bdi(attribute)),
      switcher("Combine", COMBINES, page.combine, (combine) => go({ combine, by_offset: "" })),
    );
    refill(
      list,
      page.entries.map((entry) => row(entry, longest)),
    );
    showPager(pager, rows, page.total, (by_offset) => go({ by_offset }));
  }

  // The leaders say what is wrong with a ranking or the connection.
  repeat(REFRESH_SECONDS, signal, () => refresh().catch(() => signal.aborted || (element.hidden = true)));
}
