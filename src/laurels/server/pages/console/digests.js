// Digests: the list, and one digest's preview, runs and dead letters.

import { noneIf, path, repeat } from "../shared/api.js";
import { bdi, empty, fill, h, refill, switcher } from "../shared/dom.js";
import { capitalized, counted, moment, nameOf, number } from "../shared/words.js";
import { change, read, reload } from "./session.js";
import { action, card, confirmed, figures, go, heading, link, table, toast, withCode } from "./widgets.js";

const REFRESH_SECONDS = 1;
const PREVIEWED = 6;

const schedule = ({ at, on }) =>
  at ? `${on ? on.map(capitalized).join(", ") : "Every day"} at ${at}` : "Only when asked";

export async function digestsView({ game }) {
  const [{ digests, paused }, { webhooks }, { boards }, deliveries] = await Promise.all([
    read("v1/digests", { game }),
    read("v1/webhooks", { game }),
    read("v1/boards"),
    // The queue is the whole server's, so a game's key does not see it.
    read("v1/deliveries").catch(noneIf("forbidden")),
  ]);
  const games = deliveries ? [...new Set(["default", ...boards.map((each) => each.game)])] : [];
  const chooser =
    games.length > 1 &&
    switcher(
      "Game",
      games.map((each) => [each, each]),
      game ?? "default",
      (chosen) => go({ view: "digests", game: chosen }),
    );
  const create = link("a.button.primary", { view: "digest-form", game }, "New digest");
  const about = "A digest tells every player their score and rank, by push or webhook.";
  if (!digests.length && !webhooks.length && !paused)
    return [
      heading("Digests", null, chooser),
      h("div.card", empty("No digests yet", h("p", about), create)),
    ];

  const toggle = action("button", paused ? "Resume deliveries" : "Pause deliveries", async () => {
    await change("POST", `v1/deliveries/${paused ? "resume" : "pause"}`);
    reload();
  });
  const row = (digest) => [
    link("a", { view: "digest", name: digest.name, game }, h("b", bdi(digest.name))),
    bdi(digest.board),
    schedule(digest),
    h("span.tag", digest.channel.type),
    digest.disabled
      ? h("span.tag.red", "Disabled")
      : digest.next_run
        ? h("time", moment(digest.next_run))
        : "—",
  ];
  const queue = deliveries && [
    ["Deliveries", paused ? "Paused" : "On"],
    ["Under way", number(deliveries.running)],
    ["Dead letters", number(deliveries.dead)],
  ];
  return [
    heading("Digests", about, chooser, deliveries && toggle, create),
    queue && h("section.card.tally", figures(queue)),
    digests.length > 0 &&
      h("section.card", table(["Name", "Board", "When", "Channel", "Next run"], digests.map(row))),
    webhooks.length > 0 &&
      card(
        "Webhooks",
        null,
        table(
          ["Name", "Address", "Waiting", "Dead letters", ""],
          webhooks.map((each) => webhookRow(each, game)),
        ),
      ),
  ];
}

function webhookRow({ name, url, pending, dead, error, disabled }, game) {
  async function replay() {
    await change("POST", path`v1/webhooks/${name}/replay`, undefined, { game });
    toast("The dead letters are being sent again.");
    reload();
  }

  return [
    h("b", bdi(name)),
    [h("small.clipped", url), h("small.failure", disabled ?? error)],
    number(pending),
    dead ? h("span.tag.red", number(dead)) : "0",
    h("div.actions", dead > 0 && action("button", "Replay", replay)),
  ];
}

export async function digestView({ name, game }, signal) {
  const route = path`v1/digests/${name}`;
  const digest = await read(route, { game });
  const [messages, runs] = [
    h("div.messages", h("p.faint", "See the first messages as they would be now. Nothing is sent.")),
    h("div"),
  ];

  async function preview() {
    const run = await change("POST", `${route}/runs`, { dry_run: true }, { game });
    const bubble = (message) =>
      h("blockquote", h("small", "To ", bdi(nameOf(message))), h("p", { dir: "auto" }, message.text));
    const count = run.total
      ? `Up to ${counted(run.total, "player")} would get one.`
      : "Nobody has a score in this period.";
    fill(messages, run.messages?.slice(0, PREVIEWED).map(bubble), h("p.faint", `${count} Nothing was sent.`));
  }

  async function start() {
    const consequence = ["Everyone with a score on ", bdi(digest.board), " in the period gets a message."];
    if (!(await confirmed("Send this digest now?", consequence, "Send"))) return;
    await change("POST", `${route}/runs`, {}, { game });
    await listRuns();
  }

  async function replay(id) {
    await change("POST", path`v1/digests/${name}/runs/${id}/replay`, undefined, { game });
    toast("The dead letters are being sent again.");
    await listRuns();
  }

  let shown;
  async function listRuns() {
    const reply = await read(`${route}/runs`, { game });
    if (shown === (shown = JSON.stringify(reply))) return;
    const rows = reply.runs.map((run) => runRow(run, replay));
    refill(
      runs,
      rows.length
        ? table(["Started", "Progress", "Sent", "Skipped", "Dead letters", ""], rows)
        : h("p.padded.faint", "It has not run yet."),
    );
  }

  await listRuns();
  repeat(REFRESH_SECONDS, signal, () =>
    listRuns().catch(({ message }) => signal.aborted || toast(message, "red")),
  );
  const note = [
    schedule(digest),
    ", to the players of ",
    link("a", { view: "standings", board: digest.board }, bdi(digest.board)),
    `, by ${digest.channel.type}`,
  ];
  return [
    heading(
      name,
      note,
      link("a.button", { view: "digest-form", name, game }, "Edit"),
      action("button", "Send now", start),
    ),
    digest.disabled && h("p.notice.red", withCode(digest.disabled)),
    card(
      "Message",
      action("button.primary", "Preview", preview),
      h("pre.template", { dir: "auto" }, digest.text.default ?? digest.text),
      messages,
    ),
    card("Runs", null, runs),
  ];
}

function runRow({ id, started, period, state, paused, total, sent, skipped, dead, error }, replay) {
  const done = state === "done";
  const bar = h("progress", { max: total || 1, value: sent + dead, ariaLabel: "Sent" });
  return [
    [h("time", moment(started)), h("small.clipped", bdi(period))],
    [
      done
        ? h(dead ? "span.tag.gold" : "span.tag.green", "Done")
        : [bar, paused && h("span.tag.gold", "Paused")],
      error && h("small.failure", error),
    ],
    done ? number(sent) : `${number(sent)} of ${number(total)}`,
    number(skipped),
    dead ? h("span.tag.red", number(dead)) : "0",
    h("div.actions", dead > 0 && action("button", "Replay", () => replay(id))),
  ];
}
