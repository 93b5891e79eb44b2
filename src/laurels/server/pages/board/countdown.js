// The time left in a period, or until the next.

import { fill, h } from "../shared/dom.js";
import { moment } from "../shared/words.js";

/** Counts down to the end of `period` and then to the start of `next`. Either may be missing. */
export function countDown(element, window, [period, next], signal, onTick) {
  const verb = window === "season" ? "Ends in" : /\dd$/.test(window) ? "Moves on in" : "Resets in";
  const instants = [
    ["Starts in", period?.start],
    [verb, period?.end],
    [period ? "Next starts in" : "Starts in", next?.start],
  ];
  const tick = () => {
    const [words, at] = instants.find(([, at]) => at && new Date(at) > Date.now()) ?? [];
    if (at) fill(element, h("small", words), h("b", spelled(Math.ceil((new Date(at) - Date.now()) / 1000))));
    else fill(element, period?.end && [h("small", "Ended"), moment(period.end)]);
    onTick();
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
