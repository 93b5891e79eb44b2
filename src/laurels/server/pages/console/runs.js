// A digest's runs, with the true state of each and its dead letters.

import { path } from "../shared/api.js";
import { bdi, h, refill } from "../shared/dom.js";
import { number } from "../shared/words.js";
import { deadLetters } from "./deliveries.js";
import { MOST_ROWS, change, read } from "./session.js";
import { action, card, keepFresh, table, toast, withCode, zonedMoment } from "./widgets.js";

const ROWS = 20;
const REFRESH_SECONDS = 1;

/** Returns the card, and a function that refreshes it. `sendButton(period)` makes up for a missed run. */
export async function runsCard(name, game, timezone, sendButton, signal) {
  const content = h("div");
  let [limit, shown] = [ROWS, null];

  async function replay(id) {
    await change("POST", path`v1/digests/${name}/runs/${id}/replay`, undefined, { game });
    toast("The dead letters are being sent again.");
    await refresh();
  }

  async function refresh() {
    const { runs } = await read(path`v1/digests/${name}/runs`, {
      game,
      limit: Math.min(MOST_ROWS, limit + 1),
    });
    if (shown === (shown = JSON.stringify([limit, runs]))) return;
    const rows = runs.slice(0, limit).map((run) => runRow(run, timezone, replay, sendButton));
    const older = action("button.quiet", "Show older runs", () =>
      refresh((limit = Math.min(MOST_ROWS, limit * 5))),
    );
    refill(
      content,
      rows.length
        ? table(["Started", "State", "Sent", "Skipped", "Dead letters", ""], rows)
        : h("p.padded.faint", "It has not run yet."),
      runs.length > limit && h("div.foot", h("footer.toolbar", older)),
    );
  }

  await keepFresh(REFRESH_SECONDS, signal, refresh);
  return [card("Runs", null, content), refresh];
}

function runRow(run, timezone, replay, sendButton) {
  const { id, started, period, state, total, sent, skipped, dead } = run;
  return [
    [h("time", zonedMoment(started, timezone)), h("small.clipped", bdi(period))],
    stateOf(run),
    state === "running" ? `${number(sent)} of ${number(total)}` : number(sent),
    number(skipped),
    deadLetters(dead),
    h(
      "div.actions",
      dead > 0 && action("button", "Replay", () => replay(id)),
      state === "missed" && period !== "" && sendButton(period),
    ),
  ];
}

function stateOf({ state, paused, total, sent, dead, error }) {
  // `error` is the latest failure, and stays after a retry has succeeded.
  const failure = error && h("small.failure", withCode(error));
  if (state === "missed") return [h("span.tag.red", "Missed"), failure];
  if (state === "running") {
    const bar = h("progress", { max: total || 1, value: sent + dead, ariaLabel: "Sent" });
    return [bar, paused && h("span.tag.gold", "Paused"), failure];
  }
  if (dead) return [sent ? h("span.tag.gold", "Partly sent") : h("span.tag.red", "Failed"), failure];
  return sent ? h("span.tag.green", "Done") : h("span.tag", "Nobody to tell");
}
