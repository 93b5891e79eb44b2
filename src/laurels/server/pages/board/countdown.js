// The time left in a period.

import { fill, h } from "../shared/dom.js";
import { moment } from "../shared/words.js";

/** Keeps `element` counting down to the end of `period`, if it has one, until `signal` aborts. */
export function countDown(element, window, period, signal) {
  element.replaceChildren();
  if (!period?.end) return;
  const verb = window === "season" ? "Ends in" : /\dd$/.test(window) ? "Moves on in" : "Resets in";
  const tick = () => {
    const seconds = Math.ceil((new Date(period.end) - Date.now()) / 1000);
    if (seconds > 0) fill(element, h("small", verb), h("b", spelled(seconds)));
    else fill(element, h("small", "Ended"), moment(period.end));
  };
  tick();
  const timer = setInterval(tick, 1000);
  signal.addEventListener("abort", () => clearInterval(timer));
}

function spelled(seconds) {
  const days = Math.floor(seconds / 86_400);
  const clock = new Date(seconds * 1000).toISOString().slice(11, 19);
  return days ? `${days}d ${clock}` : clock;
}
