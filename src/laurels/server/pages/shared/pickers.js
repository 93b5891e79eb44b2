// The controls that choose one ranking of a board: its window, period and segment.

import { path } from "./api.js";
import { h, isolated, switcher } from "./dom.js";
import { capitalized, periodName, segmentName, segmentParts, windowName } from "./words.js";

const option = (value, label) => h("option", { value }, isolated(label));

/** `outline` is the reply of /periods; `read` calls the API; `choose` gets the fields that changed. */
export function pickers(outline, chosen, read, choose) {
  const windows = outline.windows.map((window) => [window, windowName(window)]);
  return [
    windows.length > 1 &&
      switcher("Window", windows, outline.window, (window) => choose({ window, period: "" })),
    outline.window !== "all" && periodPicker(outline, chosen.period ?? "", choose),
    outline.segments.length > 0 && segmentPicker(outline, chosen, read, choose),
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

function segmentPicker({ board, window, segments }, { period, segment = "" }, read, choose) {
  const select = h(
    "select",
    { ariaLabel: "Segment", value: segment, onchange: ({ target }) => choose({ segment: target.value }) },
    option("", "Everyone"),
    segment && option(segment, segmentName(...segmentParts(segment))),
  );
  for (const attribute of segments) {
    const group = select.appendChild(h("optgroup", { label: capitalized(attribute) }));
    const list = ({ entries }) => {
      const values = entries.map((entry) => entry.segment).sort(new Intl.Collator().compare);
      const others = values.filter((value) => `${attribute}:${value}` !== segment);
      group.append(...others.map((value) => option(`${attribute}:${value}`, segmentName(attribute, value))));
    };
    // Whatever stops this read also stops the standings, which say why.
    read(path`v1/boards/${board}/segments/${attribute}`, { window, period }).then(list, () => group.remove());
  }
  return select;
}
