// Dialogs that ask for something before an act.

import { h } from "../shared/dom.js";
import { action, field, form, modal } from "./widgets.js";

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

/** A button that says what will happen and asks why. `work(reason, id)` gives the reason to the audit trail. */
export function auditedAction(selector, label, { title, consequence, verb, work }) {
  return dialogAction(selector, label, () => {
    const reason = h("input", { maxLength: REASON_LENGTH, dir: "auto", autocomplete: "off" });
    return {
      title,
      verb,
      isGrave: true,
      content: [h("p", consequence), field("Reason", reason, "Optional. It is kept in the audit trail.")],
      work: (id) => work(reason.value.trim() || undefined, id),
    };
  });
}
