// A digest's runs, with the true state of each and its dead letters.

import { path } from "../shared/api.js";
import { bdi, h, refill } from "../shared/dom.js";
import { number } from "../shared/words.js";
import { deadLetters } from "./deliveries.js";
import { MOST_ROWS, change, read } from "./session.js";
import { action, card, keepFresh, table, toast, withCode, zonedMoment } from "./widgets.js";

const ROWS = 20;
const REFRESH_SECONDS = 1;
const HOUR_MS = 3_600_000;

/** Returns the card, and a function that refreshes it. */
export async function runsCard(digest, game, timezone, signal) {
  const { name } = digest;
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
    const rows = runs.slice(0, limit).map((run) => runRow(run, timezone, replay));
    const older = action("button.quiet", "Show older runs", () =>
      refresh((limit = Math.min(MOST_ROWS, limit * 5))),
    );
    refill(
      content,
      overdueNotice(digest, runs, timezone),
      rows.length
        ? table(["Started", "State", "Sent", "Skipped", "Dead letters", ""], rows)
        : h("p.padded.faint", "It has not run yet."),
      runs.length > limit && h("div.foot", h("footer.toolbar", older)),
    );
  }

  await keepFresh(REFRESH_SECONDS, signal, refresh);
  return [card("Runs", null, content), refresh];
}

/** The server keeps no record of a run that it missed, but a silence longer than the schedule shows one. */
function overdueNotice({ at, on, expires }, runs, timezone) {
  const last = runs.find((run) => run.scheduled);
  // One more hour, for a day on which the clocks change.
  const longestMs = ((on ? 7 * 24 : 24) + 1) * HOUR_MS + expires * 1000;
  if (!at || !last || Date.now() - new Date(last.started) <= longestMs) return null;
  return h(
    "p.notice.red.inset",
    `No scheduled run has started since ${zonedMoment(last.started, timezone)}. A run is missed if the server is `,
    "down or paused at its time. To make up for one, press “Send now” and choose its period.",
  );
}

function runRow(run, timezone, replay) {
  const { id, started, period, state, total, sent, skipped, dead } = run;
  return [
    [h("time", zonedMoment(started, timezone)), h("small.clipped", bdi(period))],
    stateOf(run),
    state === "done" ? number(sent) : `${number(sent)} of ${number(total)}`,
    number(skipped),
    deadLetters(dead),
    h("div.actions", dead > 0 && action("button", "Replay", () => replay(id))),
  ];
}

function stateOf({ state, paused, total, sent, dead, error }) {
  // `error` is the latest failure, and stays after a retry has succeeded.
  const failure = error && h("small.failure", withCode(error));
  if (state !== "done") {
    const bar = h("progress", { max: total || 1, value: sent + dead, ariaLabel: "Sent" });
    return [bar, paused && h("span.tag.gold", "Paused"), failure];
  }
  if (dead) return [sent ? h("span.tag.gold", "Partly sent") : h("span.tag.red", "Failed"), failure];
  return sent ? h("span.tag.green", "Done") : h("span.tag", "Nobody to tell");
}
