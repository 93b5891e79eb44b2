// One act for one intent, however often its button is pressed.

export const newId = () => `console-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;

/**
 * Returns a handler that runs `work(id)`, and ignores presses until that is done.
 * `id` stays the same until the work succeeds, so the server can tell a retry from a new act.
 */
export function once(button, work, showProblem) {
  let id = newId();
  return async () => {
    if (button.ariaDisabled) return;
    // Unlike `disabled`, this leaves the keyboard's focus on the button.
    button.ariaDisabled = clickActed = true;
    try {
      await work(id);
      id = newId();
    } catch (problem) {
      showProblem(problem);
    }
    button.ariaDisabled = null;
  };
}

let clickActed = false;

function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

// An act can finish between the halves of a double click, and leave another button under the pointer.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && clickActed) swallow(event);
    else if (event.detail === 1) clickActed = Boolean(event.target.closest("dialog button"));
  },
  true,
);
// A key that is held down would press whatever gets the focus next.
addEventListener(
  "keydown",
  (event) => event.repeat && event.key === "Enter" && !event.target.matches("textarea") && swallow(event),
  true,
);
