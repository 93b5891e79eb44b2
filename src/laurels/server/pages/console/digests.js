// Digests: the list, and one digest's preview and sending.

import { noneIf, path } from "../shared/api.js";
import { bdi, empty, fill, h } from "../shared/dom.js";
import { capitalized, counted, nameOf, periodName, windowName } from "../shared/words.js";
import { pauseButton, queueCard, readDeliveries } from "./deliveries.js";
import { dialogAction } from "./dialogs.js";
import { gameSwitcher } from "./games.js";
import { runsCard } from "./runs.js";
import { change, read } from "./session.js";
import { action, card, field, heading, link, select, table, withCode, zonedMoment } from "./widgets.js";

const PREVIEWED = 6;

/** `rules` are its board's, which may have been deleted. */
function schedule({ at, on }, rules) {
  if (!at) return "Only when asked";
  const zone = rules?.local_days ? "each player's own time" : rules?.timezone;
  return `${on ? on.map(capitalized).join(", ") : "Every day"} at ${at}${zone ? ` (${zone})` : ""}`;
}

function scope({ window, period }, rules) {
  const name = window ?? rules?.windows[0];
  return name && `${windowName(name)}${name === "all" ? "" : `, ${period} period`}`;
}

export async function digestsView({ game }) {
  const [{ digests, paused }, { boards }, deliveries] = await Promise.all([
    read("v1/digests", { game }),
    read("v1/boards"),
    readDeliveries(),
  ]);
  const chooser = deliveries && gameSwitcher("digests", boards, game);
  const create = link("a.button.primary", { view: "digest-form", game }, "New digest");
  const about = "A digest tells every player their score and rank, by push or webhook.";
  const none = () => h("div.card", empty("No digests yet", h("p", about), create));
  if (!digests.length && !paused) return [heading("Digests", null, chooser), none()];

  const row = (digest) => {
    const rules = boards.find(({ board }) => board === digest.board);
    const next = digest.next_run ? h("time", zonedMoment(digest.next_run, rules?.timezone)) : "—";
    return [
      link("a", { view: "digest", name: digest.name, game }, h("b", bdi(digest.name))),
      h("div.named", bdi(digest.board), h("small", scope(digest, rules))),
      schedule(digest, rules),
      h("span.tag", digest.channel.type),
      digest.disabled ? h("span.tag.red", "Disabled") : next,
    ];
  };
  return [
    heading("Digests", about, chooser, deliveries && pauseButton(deliveries), create),
    deliveries && queueCard(deliveries),
    digests.length > 0 &&
      h(
        "section.card",
        table(["Name", "Board", "When", "Channel", "Next run"], digests.map(row), { stacksOnPhone: true }),
      ),
  ];
}

export async function digestView({ name, game }, signal) {
  const route = path`v1/digests/${name}`;
  const digest = await read(route, { game });
  const rules = await read(path`v1/boards/${digest.board}`).catch(noneIf("board_not_found"));
  const sendLate = (period) => dialogAction("button", "Send", () => sending(period));
  const [runs, refreshRuns] = await runsCard(name, game, rules?.timezone, sendLate, signal);
  const messages = h(
    "div.messages",
    h("p.faint", "See the first messages as they would be now. Nothing is sent."),
  );

  async function preview() {
    const run = await change("POST", `${route}/runs`, { dry_run: true }, { game });
    const bubble = (message) =>
      h("blockquote", h("small", "To ", bdi(nameOf(message))), h("p", { dir: "auto" }, message.text));
    const count = run.total
      ? `Up to ${counted(run.total, "player")} would get one.`
      : "Nobody has a score in this period.";
    fill(messages, run.messages?.slice(0, PREVIEWED).map(bubble), h("p.faint", `${count} Nothing was sent.`));
  }

  async function sending(chosen = "") {
    const { window, periods } = await read(path`v1/boards/${digest.board}/periods`, {
      window: digest.window,
    });
    const names = new Set([chosen, ...periods.map(({ period }) => period)].filter(Boolean));
    const others = [...names].map((period) => [period, periodName(window, period)]);
    const period = select([["", `The ${digest.period} one`], ...others], chosen);
    return {
      title: "Send this digest now?",
      verb: "Send",
      content: [
        h("p", "Everyone with a score on ", bdi(digest.board), " in the period gets a message."),
        window !== "all" && field("Period", period),
      ],
      async work(id) {
        await change("POST", `${route}/runs`, { id, period: period.value || null }, { game });
        await refreshRuns();
      },
    };
  }

  const note = [
    schedule(digest, rules),
    ", to the players of ",
    link("a", { view: "standings", board: digest.board }, bdi(digest.board)),
    `, by ${digest.channel.type}. `,
    rules && `Scores: ${scope(digest, rules)}.`,
  ];
  return [
    heading(
      name,
      note,
      link("a.button", { view: "digest-form", name, game }, "Edit"),
      dialogAction("button", "Send now", sending),
    ),
    digest.disabled && h("p.notice.red", withCode(digest.disabled)),
    card(
      "Message",
      action("button.primary", "Preview", preview),
      h("pre.template", { dir: "auto" }, digest.text.default ?? digest.text),
      messages,
    ),
    runs,
  ];
}
