// Webhooks: the list, and making, changing, replaying and deleting one.

import { noneIf, path } from "../shared/api.js";
import { bdi, empty, h } from "../shared/dom.js";
import { counted, number } from "../shared/words.js";
import { boardPicker } from "./board-picker.js";
import { deadLetters, pauseButton, queueCard, readDeliveries } from "./deliveries.js";
import { auditedAction, dialogAction } from "./dialogs.js";
import { gameSwitcher } from "./games.js";
import { change, edit, read, reload } from "./session.js";
import { action, field, heading, table, toast } from "./widgets.js";

const SECRET_BYTES = 32;
const EVENTS = {
  "period.ended": "A period ends, before its grace",
  "period.finished": "A period's results are final",
  "period.revised": "Final results are revised",
};

export async function webhooksView({ game }) {
  const [{ webhooks }, { boards }, deliveries] = await Promise.all([
    read("v1/webhooks", { game }),
    read("v1/boards"),
    readDeliveries(),
  ]);
  const offered = boards.filter((each) => !deliveries || each.game === (game ?? "default"));
  const row = (webhook) => [
    h("b", bdi(webhook.name)),
    [h("small.clipped", webhook.url), h("small.failure", webhook.disabled ?? webhook.error)],
    number(webhook.pending),
    deadLetters(webhook.dead),
    h(
      "div.actions",
      (webhook.dead > 0 || webhook.disabled) && replayButton(webhook, game),
      dialogAction("button.quiet", "Edit", () => editor(webhook, offered, game)),
      deleteButton(webhook, game),
    ),
  ];
  const about = "A webhook tells your back end that a period has ended, or that its results have changed.";
  return [
    heading(
      "Webhooks",
      about,
      deliveries && [gameSwitcher("webhooks", boards, game), pauseButton(deliveries)],
      dialogAction("button.primary", "New webhook", () => editor(null, offered, game)),
    ),
    deliveries && queueCard(deliveries),
    h(
      "section.card",
      webhooks.length
        ? table(["Name", "Address", "Waiting", "Dead letters", ""], webhooks.map(row))
        : empty("No webhooks yet"),
    ),
  ];
}

const newSecret = () =>
  `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(SECRET_BYTES))))}`;

function editor(webhook, boards, game) {
  const input = (value, properties) =>
    h("input", { value, required: true, autocomplete: "off", spellcheck: false, ...properties });
  const [name, url] = [input(webhook?.name ?? ""), input(webhook?.url ?? "", { type: "url" })];
  const secret = input(webhook ? "" : newSecret(), { required: !webhook });
  const wanted = webhook?.events ?? ["period.finished", "period.revised"];
  const boxes = Object.keys(EVENTS).map((value) =>
    h("input", { type: "checkbox", value, checked: wanted.includes(value) }),
  );
  const picker = boardPicker(boards, webhook?.boards, "Choose none for every board.");
  let freeName;

  async function work() {
    const route = path`v1/webhooks/${webhook?.name ?? name.value.trim()}`;
    const events = boxes.filter((box) => box.checked).map((box) => box.value);
    if (!events.length) throw new Error("Choose at least one event.");
    const chosen = picker.value();
    const settings = {
      url: url.value,
      secret: secret.value.trim() || undefined,
      events,
      boards: chosen.length ? chosen : null,
    };
    // A name is checked once, so that a retry does not trip over its own first try.
    if (
      !webhook &&
      freeName !== name.value &&
      (await read(route, { game }).catch(noneIf("webhook_not_found")))
    ) {
      throw new Error("There is a webhook with this name already. Choose another.");
    }
    freeName = name.value;
    await (webhook ? edit(route, settings, { game }) : change("PUT", route, settings, { game }));
    toast("The webhook is saved.");
    reload();
  }

  const secretHelp = webhook
    ? "Leave it empty to keep it."
    : "Copy it to your receiver now. It is not shown again.";
  return {
    title: webhook ? ["Edit ", bdi(webhook.name)] : "New webhook",
    verb: "Save webhook",
    work,
    content: [
      !webhook && field("Name", name),
      field("URL", url),
      field("Secret", secret, secretHelp),
      h(
        "div.field",
        { role: "group", ariaLabel: "Events" },
        h("span", "Events"),
        h(
          "div.picker",
          boxes.map((box) => h("label", box, EVENTS[box.value])),
        ),
      ),
      picker.element,
    ],
  };
}

const replayButton = ({ name }, game) =>
  action("button", "Replay", async () => {
    await change("POST", path`v1/webhooks/${name}/replay`, undefined, { game });
    toast("The dead letters are being sent again.");
    reload();
  });

const deleteButton = ({ name, pending, dead }, game) =>
  auditedAction("button.quiet.red", "Delete", {
    title: ["Delete ", bdi(name), "?"],
    consequence: `Its secret goes with it, and ${counted(pending + dead, "undelivered event")}, for good.`,
    async work(reason) {
      await change("DELETE", path`v1/webhooks/${name}`, undefined, { game, reason }).catch(
        noneIf("webhook_not_found"),
      );
      toast("The webhook is deleted.");
      reload();
    },
  });
