// Freezing what the public sees of a board, and lifting the freeze.

import { path } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { auditedAction, dialogAction } from "./dialogs.js";
import { can, edit, reload } from "./session.js";
import { card, field, toast, zonedMoment } from "./widgets.js";

export function freezeCard(rules) {
  const { freeze_at } = rules;
  if (!freeze_at && !can("admin")) return null;
  const words = freeze_at
    ? `The public sees only the scores received before ${freezeTime(rules)}. The console shows them all.`
    : "Hide the last scores from the public until you reveal the result.";
  const button = can("admin") && (freeze_at ? liftButton(rules) : freezeButton(rules));
  return card("Freeze", button, h("p.padded.faint", words));
}

/** A time without an offset is already in the board's zone. */
function freezeTime({ freeze_at, timezone }) {
  if (/T.*[Z+-]/i.test(freeze_at)) return zonedMoment(freeze_at, timezone);
  return `${freeze_at.replace("T", " ")} (${timezone})`;
}

async function setFreeze(board, freeze_at, reason) {
  await edit(path`v1/boards/${board}`, { freeze_at, reason });
  toast(freeze_at ? "The freeze is set." : "The freeze is lifted.");
  reload();
}

const freezeButton = ({ board, timezone }) =>
  dialogAction("button", "Freeze", () => {
    const time = h("input", { type: "datetime-local" });
    return {
      title: "Freeze the public standings",
      content: [
        h("p", "Scores still count, but the public, players and digests do not see them. Awards wait too."),
        field("From", time, `In ${timezone} time. Leave it empty to freeze now.`),
      ],
      work: () => setFreeze(board, time.value || "now"),
    };
  });

const liftButton = ({ board }) =>
  auditedAction("button", "Lift freeze", {
    title: "Reveal the standings?",
    consequence: "The public sees every score at once, and awards that are due are given.",
    verb: "Reveal",
    work: (reason) => setFreeze(board, null, reason),
  });
