// What the public is told when there is nothing to show.

import { empty, fill, h } from "../shared/dom.js";
import { showStatus, showTitle } from "./heading.js";
import { showInstead } from "./leaders.js";
import { part } from "./place.js";

export function showProblem({ status, code, message }) {
  if (!status || status >= 500) {
    showStatus("Reconnecting");
    if (!part("top").querySelector("table")) showInstead(empty("No connection", h("p", message)));
    return;
  }
  showStatus("");
  for (const id of ["facts", "countdown"]) fill(part(id));
  part("notice").hidden = true;
  if (code === "unauthorized" || code === "board_not_found") {
    showTitle("Leaderboard");
    for (const id of ["pickers", "card", "matches", "league", "rivals"]) fill(part(id));
    showInstead(
      empty("No public board here", h("p", "Check the address, or ask its owner to make it public.")),
    );
  } else {
    const home = location.search !== "" && h("a.button", { href: location.pathname }, "Show the board");
    showInstead(empty("No standings to show", h("p", causeIn(code, message)), home));
  }
}

/** A refusal goes on to a remedy, which only the board's owner could apply. */
const causeIn = (code, message) =>
  code === "compacted" ? "Only the overall leaders of this period were kept." : message.split(/(?<=\.) /)[0];
