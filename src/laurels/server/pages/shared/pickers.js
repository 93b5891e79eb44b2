// The controls that choose one ranking of a board: its window, period and segment.

import { path, repeat } from "./api.js";
import { fill, h, isolated, switcher } from "./dom.js";
import { capitalized, periodName, segmentName, segmentParts, windowName } from "./words.js";

// Enough for every country.
const MOST_SEGMENTS = 300;
const EMPTY_SECONDS = 3;
const byName = new Intl.Collator([], { numeric: true }).compare;
/** The values last read for each list, so that a picker that is made again is whole at once. */
const knownValues = new Map();

const option = (value, label) => h("option", { value }, isolated(label));

/**
 * `outline` is the reply of /periods; `read` calls the API; `choose` gets the fields that changed.
 * With a `signal`, an empty list of segments is read again until it aborts.
 */
export function pickers(outline, chosen, read, choose, signal) {
  const windows = outline.windows.map((window) => [window, windowName(window)]);
  return [
    windows.length > 1 &&
      switcher("Window", windows, outline.window, (window) => choose({ window, period: "" })),
    outline.window !== "all" &&
      (outline.current || outline.periods.length > 0) &&
      periodPicker(outline, chosen.period ?? "", choose),
    outline.segments.length > 0 && segmentPicker(outline, chosen, read, choose, signal),
  ];
}

function periodPicker({ window, current, periods }, period, choose) {
  const others = periods.map((each) => each.period).filter((name) => name !== current?.period);
  return h(
    "select",
    { ariaLabel: "Period", value: period, onchange: ({ target }) => choose({ period: target.value }) },
    option("", current ? periodName(window, current.period) : "Now"),
    period && !others.includes(period) && option(period, period),
    others.map((name) => option(name, periodName(window, name))),
  );
}

function segmentPicker({ board, window, current, segments }, { period, segment = "" }, read, choose, signal) {
  const onchange = ({ target }) => choose({ segment: target.value });
  const select = h("select", { ariaLabel: "Segment", onchange }, option("", "Everyone"));
  const [chosenAttribute, chosenValue] = segmentParts(segment);

  for (const attribute of segments) {
    const group = select.appendChild(h("optgroup", { label: capitalized(attribute) }));
    const subject = JSON.stringify([board, window, period ?? current?.period, attribute]);
    const known = () => knownValues.get(subject) ?? [];
    // The flag is left out of the comparison, since flags sort by the country's code.
    const plainName = (value) => segmentName(attribute, value).replace(/^\p{RI}+\s/u, "");

    function list() {
      const values = [...new Set(attribute === chosenAttribute ? [...known(), chosenValue] : known())];
      const selected = select.value || segment;
      values.sort((one, other) => byName(plainName(one), plainName(other)));
      fill(
        group,
        values.map((value) => option(`${attribute}:${value}`, segmentName(attribute, value))),
      ).hidden = !values.length;
      select.value = selected;
    }

    async function refresh() {
      const route = path`v1/boards/${board}/segments/${attribute}`;
      // Whatever stops this read also stops the standings, which say why.
      const page = await read(route, { window, period, limit: MOST_SEGMENTS }).catch(() => null);
      if (page) knownValues.set(subject, page.entries.map((entry) => entry.segment).sort());
      if (listed !== (listed = JSON.stringify(known()))) list();
    }

    let listed = JSON.stringify(known());
    list();
    if (!period && !current) continue;
    select.addEventListener("focus", refresh);
    if (signal) repeat(EMPTY_SECONDS, signal, () => known().length || refresh());
    else refresh();
  }
  return select;
}
