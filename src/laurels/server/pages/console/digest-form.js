// Making, changing and deleting a digest.

import { noneIf, path } from "../shared/api.js";
import { bdi, fill, h, switcher } from "../shared/dom.js";
import { Fields, folded, openApi } from "./fields.js";
import { change, edit, read } from "./session.js";
import { action, card, confirmed, form, go, heading } from "./widgets.js";

const CHANNELS = { webhook: "Webhook", fcm: "FCM", apns: "APNs", wechat: "WeChat" };
const BASICS = ["board", "window", "segment", "period", "at", "on", "text", "fallback_text"];
const LABELS = { at: "Time", on: "Weekdays", url: "URL", token_url: "Token URL" };

export async function digestFormView({ name, game }) {
  const [api, digest] = await Promise.all([openApi(), name && read(path`v1/digests/${name}`, { game })]);
  const { schemas } = api.components;
  const fields = new Fields({ ...schemas.Digest, required: ["name", "board"] }, digest, LABELS);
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
  const note =
    "The text may name {score}, {name}, {rank}, {total}, {friend_rank}, {movement}, {leader}, {streak}, {division}, {title} and {period}.";
  return [heading(name ?? "New digest", note), editor];
}
