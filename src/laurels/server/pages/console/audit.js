// The audit trail: which key changed what, and why.

import { bdi, empty, h } from "../shared/dom.js";
import { capitalized, moment } from "../shared/words.js";
import { boardFrame } from "./boards.js";
import { read } from "./session.js";
import { go, heading, link, table } from "./widgets.js";

const ROWS = 50;
const ACTIONS = {
  set_board: "Set rules",
  unban: "Lift ban",
  backfill: "Add past score",
  set_player: "Date attributes",
  run_digest: "Send digest",
};

export async function auditView(chosen) {
  const { board, player, game } = chosen;
  const offset = Number(chosen.offset ?? 0);
  const [{ entries }, { keys }, framed] = await Promise.all([
    // The trail has no total, so one more entry tells whether there is another page.
    read("v1/audit", { board, player, game, limit: ROWS + 1, offset }),
    read("v1/keys"),
    board && boardFrame(board, "audit"),
  ]);
  const keyNames = new Map(keys.map(({ id, name }) => [id, name ?? id]));
  const row = (entry) => [
    h("time", moment(entry.at)),
    h("b", ACTIONS[entry.action] ?? capitalized(entry.action.replaceAll("_", " "))),
    subject(entry, keyNames, board),
    entry.key ? bdi(keyNames.get(entry.key) ?? entry.key) : h("span.faint", "Local"),
    entry.reason && h("div.prose", { dir: "auto" }, entry.reason),
  ];
  const step = (text, enabled, to) =>
    h(
      "button.quiet",
      { disabled: !enabled, onclick: () => go({ ...chosen, offset: Math.max(0, to) || "" }) },
      text,
    );
  const hasOlder = entries.length > ROWS;
  const listing = [
    table(["When", "Act", "On", "Key", "Reason"], entries.slice(0, ROWS).map(row), { stacksOnPhone: true }),
    (offset > 0 || hasOlder) &&
      h(
        "footer.toolbar",
        step("← Newer", offset > 0, offset - ROWS),
        step("Older →", hasOlder, offset + ROWS),
      ),
  ];
  const note = ["Every admin change", game && [" in the game ", h("code", game)], ", newest first."];
  return [
    framed ? framed[1] : heading("Audit trail", note),
    playerFilter(chosen),
    h("section.card", entries.length ? listing : empty("Nothing is recorded")),
  ];
}

function subject({ board, player, report, name, game }, keyNames, shownBoard) {
  const parts = [
    board && board !== shownBoard && link("a", { view: "standings", board }, bdi(board)),
    player && (board ? link("a", { view: "player", board, player }, bdi(player)) : bdi(player)),
    name && bdi(keyNames.get(name) ?? name),
    game && game !== "default" && !shownBoard && h("span.tag", game),
  ];
  return h("div.named", h("div.toolbar", parts), report && h("small", bdi(report)));
}

function playerFilter(chosen) {
  const words = { placeholder: "Player id", ariaLabel: "Player id" };
  const input = h("input", { type: "search", value: chosen.player ?? "", ...words });
  const onsubmit = (event) => {
    event.preventDefault();
    go({ ...chosen, player: input.value.trim(), offset: "" });
  };
  return h("form.search", { onsubmit, role: "search" }, input, h("button", "Filter"));
}
