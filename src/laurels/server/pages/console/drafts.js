// Forms with unsaved changes, kept while the person looks at other views.

import { h } from "../shared/dom.js";
import { key, reload } from "./session.js";
import { action, toast } from "./widgets.js";

const drafts = new Map();

function isChanged({ fields }) {
  try {
    return Object.keys(fields.changes()).length > 0;
  } catch {
    return true; // A field is half typed.
  }
}

export const forgetDraft = (name) => drafts.delete(name);

/** The form `name` as it was left, or a new one. `build()` gives its `{editor, fields}`. */
export async function draftOf(name, signal, build) {
  const left = drafts.get(name);
  const isResumed = left?.owner === key() && isChanged(left);
  const draft = isResumed ? left : { ...(await build()), owner: key() };
  if (signal.aborted) return null;
  drafts.set(name, draft);
  signal.addEventListener("abort", () => {
    if (!drafts.has(name) || !key() || !isChanged(draft)) forgetDraft(name);
    else toast("Your changes are not saved yet. They are kept until you go back to them.");
  });
  const discard = action("button.quiet", "Discard changes", () => {
    forgetDraft(name);
    reload();
  });
  return [isResumed && h("div.notice.toolbar", "These changes are not saved yet.", discard), draft.editor];
}

addEventListener("beforeunload", (event) => [...drafts.values()].some(isChanged) && event.preventDefault());
