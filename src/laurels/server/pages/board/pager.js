// The buttons that move a list up and down.

import { h, refill } from "../shared/dom.js";

export function showPager(element, { offset, limit }, total, goTo) {
  const [earlier, later] = [offset > 0, offset + limit < total];
  const state = [earlier, later, offset, limit].join();
  // Made again at every update, a button would miss the click that spans one.
  if (element.dataset.state === state) return;
  element.dataset.state = state;
  // A button that is really disabled would drop the keyboard's focus at the last page.
  const button = (text, enabled, to) =>
    h(
      "button.quiet",
      { ariaDisabled: !enabled, onclick: () => enabled && goTo(Math.max(0, to) || "") },
      text,
    );
  const buttons = [button("← Higher", earlier, offset - limit), button("Lower →", later, offset + limit)];
  refill(element, (earlier || later) && buttons);
}
