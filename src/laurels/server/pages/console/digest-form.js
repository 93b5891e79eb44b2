// Making, changing and deleting a digest.

import { noneIf, path } from "../shared/api.js";
import { bdi, fill, h, switcher } from "../shared/dom.js";
import { capitalized, windowName } from "../shared/words.js";
import { Fields, WEEK, folded, menuControl, openApi } from "./fields.js";
import { change, edit, ownKey, read } from "./session.js";
import { action, card, confirmed, form, go, heading } from "./widgets.js";

const CHANNELS = { webhook: "Webhook", fcm: "FCM", apns: "APNs", wechat: "WeChat" };
const BASICS = ["board", "window", "segment", "period", "at", "on", "text", "fallback_text"];
const TEXT_FIELDS =
  "score, name, rank, total, friend_rank, movement, leader, streak, division, title, period";
const LABELS = { at: "Time", on: "Weekdays", url: "URL", token_url: "Token URL" };

function wordingFor(boards) {
  const menu = (blank, values, label) => (value) =>
    menuControl(
      [["", blank], ...[...new Set([...values, value])].filter(Boolean).map((each) => [each, label(each)])],
      value,
    );
  const titles = new Map(boards.map(({ board, title }) => [board, title ? `${title} (${board})` : board]));
  const windows = boards.flatMap((each) => each.windows);
  return {
    board: { control: menu("—", titles.keys(), (board) => titles.get(board) ?? board) },
    window: { control: menu("The board's first", windows, windowName), help: "One that the board has." },
    period: {
      help: "Whose scores it tells.",
      choices: { current: "The one under way", previous: "The one before" },
    },
    at: { help: "In the board's time zone. Empty: it is sent only when you ask." },
    on: { control: weekdaysControl, help: "Tick none for every day." },
    text: {
      help: `It may name ${TEXT_FIELDS.replace(/\w+/g, "{$&}")}. For languages, write {"default": "…", "zh": "…"}.`,
    },
    fallback_text: { help: "For a player who lacks something that the text names, such as a name." },
  };
}

function weekdaysControl(days) {
  const boxes = WEEK.map((value) => h("input", { type: "checkbox", value, checked: days?.includes(value) }));
  const value = () => {
    const ticked = WEEK.filter((_, at) => boxes[at].checked);
    return ticked.length ? ticked : null;
  };
  const labels = boxes.map((box) => h("label", box, capitalized(box.value)));
  return { element: h("div.ticks", labels), value, isGroup: true };
}

export async function digestFormView({ name, game }) {
  const [api, digest, { boards }] = await Promise.all([
    openApi(),
    name && read(path`v1/digests/${name}`, { game }),
    read("v1/boards", { game: game ?? ownKey().game ?? "default" }),
  ]);
  const { schemas } = api.components;
  const fields = new Fields(
    { ...schemas.Digest, required: ["name", "board"] },
    digest,
    LABELS,
    wordingFor(boards),
  );
  const channelPart = h("div");
  let type, channel, freeName;

  function chooseChannel(chosen) {
    type = chosen;
    const schema = Object.values(schemas).find((each) => each.properties?.type?.enum?.[0] === type);
    const kept = digest?.channel.type === type;
    // Secrets are never read back, so a channel that is left alone cannot require them.
    channel = new Fields(
      { ...schema, required: kept ? [] : schema.required },
      kept ? digest.channel : {},
      LABELS,
    );
    const note = kept && h("p.padded.faint", "To change any of these, give the secret again.");
    const choices = switcher("Channel", Object.entries(CHANNELS), type, chooseChannel);
    fill(channelPart, card("Channel", choices, note, channel.grid(channel.rest("type"))));
  }

  async function save() {
    const { name: chosen = name, ...changes } = fields.changes();
    const route = path`v1/digests/${chosen}`;
    // A name is checked once, so that a retry does not trip over its own first try.
    if (!digest && freeName !== chosen && (await read(route, { game }).catch(noneIf("digest_not_found")))) {
      throw new Error("There is a digest with this name already. Choose another.");
    }
    freeName = chosen;
    if (Object.keys(channel.changes()).length) changes.channel = { ...channel.filled(), type };
    await (digest ? edit(route, changes, { game }) : change("PUT", route, changes, { game }));
    go({ view: "digest", name: chosen, game });
  }

  async function remove() {
    if (
      !(await confirmed(
        ["Delete ", bdi(name), "?"],
        "Its runs go with it, and whatever they have not sent.",
        "Delete",
      ))
    )
      return;
    await change("DELETE", path`v1/digests/${name}`, undefined, { game }).catch(noneIf("digest_not_found"));
    go({ view: "digests", game });
  }

  chooseChannel(digest?.channel.type ?? "webhook");
  const editor = form(
    "Save digest",
    save,
    h("div.card", fields.grid(digest ? [] : "name", BASICS)),
    channelPart,
    folded(
      "Delivery",
      "Pace, retries and extra fields",
      false,
      fields.grid(fields.rest("name", "channel", "next_run", "disabled")),
    ),
  );
  if (digest) editor.querySelector(".submit").append(action("button.quiet.red", "Delete digest", remove));
  return [heading(name ?? "New digest"), editor];
}
