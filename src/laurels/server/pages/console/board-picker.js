// Choosing some boards from a list that may have many thousands.

import { bdi, fill, h } from "../shared/dom.js";
import { number } from "../shared/words.js";

const SHOWN = 24;

/** Returns {element, value}. The value is the chosen boards' names. */
export function boardPicker(boards, initial, help) {
  const chosen = new Set(initial);
  const titles = new Map([...chosen].map((board) => [board, null]));
  for (const { board, title } of boards) titles.set(board, title);
  const list = h("div.picker");

  const choice = ([board, title]) => {
    const onchange = ({ target }) => (target.checked ? chosen.add(board) : chosen.delete(board));
    const box = h("input", { type: "checkbox", checked: chosen.has(board), onchange });
    return h(
      "label",
      box,
      h("span", bdi(title ?? board), title && title !== board && h("small", " ", bdi(board))),
    );
  };
  function show(wanted) {
    const found = [...titles].filter((names) => names.join("\n").toLowerCase().includes(wanted));
    const shown = found.filter(([board], index) => index < SHOWN || chosen.has(board));
    const rest = found.length - shown.length;
    fill(list, shown.map(choice), rest > 0 && h("small", `${number(rest)} more. Type to narrow the list.`));
  }

  show("");
  const oninput = ({ target }) => show(target.value.toLowerCase());
  const filter = h("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter boards", oninput });
  const element = h(
    "div.field.wide",
    { role: "group", ariaLabel: "Boards" },
    h("span", "Boards"),
    h("small", help),
    titles.size > SHOWN && filter,
    list,
  );
  return { element, value: () => [...chosen] };
}
