// Dialogs that ask for something before an act.

import { h } from "../shared/dom.js";
import { action, field, form, modal, textInput, typedIn } from "./widgets.js";

const REASON_LENGTH = 1000;

/**
 * A button that opens a form in a dialog. `describe()` gives its {title, verb, content, work}.
 * The dialog stays open until `work(id)` succeeds, and a retry has the same id even if it was closed between.
 */
export function dialogAction(selector, label, describe) {
  let unfinishedId;
  return action(selector, label, async () => {
    const { title, verb = label, content, work, isGrave } = await describe();
    const submit = async (id) => {
      await work((unfinishedId ??= id));
      unfinishedId = undefined;
      dialog.close();
    };
    const editor = form(verb, submit, content);
    const button = editor.querySelector(".submit button");
    if (isGrave) button.className = "danger";
    button.before(h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"));
    const dialog = modal(title, editor);
  });
}

/** Returns the field, and a function that reads it. */
export function reasonField() {
  const input = Object.assign(textInput(), { maxLength: REASON_LENGTH });
  return [field("Reason", input, "Optional. It is kept in the audit trail."), () => typedIn(input)];
}

/** A button that says what will happen and asks why. `work(reason, id)` gives the reason to the audit trail. */
export function auditedAction(selector, label, { title, consequence, verb, work }) {
  return dialogAction(selector, label, () => {
    const [reason, why] = reasonField();
    return {
      title,
      verb,
      isGrave: true,
      content: [h("p", consequence), reason],
      work: (id) => work(why(), id),
    };
  });
}
