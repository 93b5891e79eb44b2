// The console: the sign-in, and the view that the address's fragment names.

import { empty, fill, h } from "../shared/dom.js";
import { boardsView } from "./boards.js";
import { digestFormView } from "./digest-form.js";
import { digestView, digestsView } from "./digests.js";
import { importView } from "./importing.js";
import { keysView } from "./keys.js";
import { playerView } from "./player.js";
import { reviewView } from "./reports.js";
import { newBoardView, rulesView } from "./rules.js";
import { key, signIn, signOut } from "./session.js";
import { standingsView } from "./standings.js";
import { place, withCode } from "./widgets.js";

// Each view, with the item of the menu that it belongs to. A view is async (place, signal) => elements.
const VIEWS = new Map([
  ["boards", [boardsView, "boards"]],
  ["new", [newBoardView, "boards"]],
  ["standings", [standingsView, "boards"]],
  ["player", [playerView, "boards"]],
  ["review", [reviewView, "boards"]],
  ["rules", [rulesView, "boards"]],
  ["import", [importView, "import"]],
  ["digests", [digestsView, "digests"]],
  ["digest", [digestView, "digests"]],
  ["digest-form", [digestFormView, "digests"]],
  ["keys", [keysView, "keys"]],
]);
const part = (id) => document.getElementById(id);

let showing = new AbortController();
let shownView;

async function show() {
  showing.abort();
  const { signal } = (showing = new AbortController());
  const main = part("view");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  part("gate").hidden = Boolean(key());
  part("console").hidden = !key();
  if (!key()) {
    main.replaceChildren();
    return part("key").focus();
  }
  const chosen = place();
  const [view, item] = VIEWS.get(chosen.view) ?? VIEWS.get("boards");
  for (const link of part("menu").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#view=${item}` ? "page" : null;
  }
  // Until the new view is in, a click must not reach what belongs to the old one.
  main.inert = true;
  const content = await view(chosen, signal).catch(failure);
  if (signal.aborted) return;
  fill(main, content).inert = false;
  document.title = `${main.querySelector("h1")?.textContent ?? "Console"} · Laurels`;
  if (view !== shownView) scrollTo(0, 0);
  shownView = view;
  main.focus({ preventScroll: true });
}

function failure(problem) {
  const title = { 403: "This key cannot do that", 404: "Not found" }[problem.status] ?? "That did not work";
  return h(
    "div.card",
    empty(title, h("p", withCode(problem.message)), h("button", { onclick: show }, "Try again")),
  );
}

part("sign-in").onsubmit = async (event) => {
  event.preventDefault();
  try {
    await signIn(part("key").value.trim());
    part("key").value = "";
    part("refusal").hidden = true;
    show();
  } catch (problem) {
    const reason =
      problem.status === 401 ? "This server does not know that key. Copy it again." : problem.message;
    fill(part("refusal"), withCode(reason)).hidden = false;
  }
};
part("sign-out").onclick = signOut;
addEventListener("hashchange", show);
show();
