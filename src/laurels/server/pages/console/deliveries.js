// The queue that digests and webhooks share.

import { h } from "../shared/dom.js";
import { number } from "../shared/words.js";
import { can, change, read, reload } from "./session.js";
import { action, figures } from "./widgets.js";

/** Null for a game's key, since the queue is the whole server's. */
export const readDeliveries = () => (can("server") ? read("v1/deliveries") : null);

export const pauseButton = ({ paused }) =>
  action("button", paused ? "Resume deliveries" : "Pause deliveries", async () => {
    await change("POST", `v1/deliveries/${paused ? "resume" : "pause"}`);
    reload();
  });

export const queueCard = ({ paused, running, dead }) =>
  h(
    "section.card.tally",
    figures([
      ["Deliveries", paused ? "Paused" : "On"],
      ["Under way", number(running)],
      ["Dead letters", number(dead)],
    ]),
  );

export const deadLetters = (count) => (count ? h("span.tag.red", number(count)) : "0");
