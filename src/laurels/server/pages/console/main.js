// The console: the sign-in, and the view that the address's fragment names.

import { empty, fill, h } from "../shared/dom.js";
import { auditView } from "./audit.js";
import { awardsView } from "./awards.js";
import { boardsView } from "./boards.js";
import { digestFormView } from "./digest-form.js";
import { digestView, digestsView } from "./digests.js";
import { gamesView } from "./games.js";
import { importView } from "./importing.js";
import { keysView } from "./keys.js";
import { leagueView } from "./league.js";
import { newBoardView } from "./new-board.js";
import { playerView } from "./player.js";
import { playersView } from "./players.js";
import { reviewView } from "./review.js";
import { rulesView } from "./rules.js";
import { WAY_BACK, can, key, learnOwnKey, signIn, signOut } from "./session.js";
import { standingsView } from "./standings.js";
import { teamsView } from "./teams.js";
import { webhooksView } from "./webhooks.js";
import { link, place, withCode } from "./widgets.js";

// Each view, with the item of the menu that it belongs to, and what a key must be able to do to open it.
// A view is async (place, signal) => elements.
const VIEWS = new Map([
  ["boards", [boardsView, "boards"]],
  ["new", [newBoardView, "boards", "admin"]],
  ["standings", [standingsView, "boards"]],
  ["player", [playerView, "boards"]],
  ["players", [playersView, "boards"]],
  ["teams", [teamsView, "boards"]],
  ["league", [leagueView, "boards"]],
  ["awards", [awardsView, "boards"]],
  ["review", [reviewView, "boards"]],
  ["rules", [rulesView, "boards", "admin"]],
  ["import", [importView, "import", "admin"]],
  ["digests", [digestsView, "digests", "game"]],
  ["digest", [digestView, "digests", "game"]],
  ["digest-form", [digestFormView, "digests", "game"]],
  ["keys", [keysView, "keys", "game"]],
  ["webhooks", [webhooksView, "webhooks", "game"]],
  ["games", [gamesView, "games", "game"]],
  ["audit", [auditView, "audit", "game"]],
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
  const [view, item, level] = VIEWS.get(chosen.view) ?? VIEWS.get("boards");
  // Until the new view is in, a click must not reach what belongs to the old one.
  main.inert = true;
  const content = await learnOwnKey()
    .then(() => (isOpen(level) ? view(chosen, signal) : closed()))
    .catch(failure);
  if (signal.aborted) return;
  markMenu(item);
  fill(main, content).inert = false;
  document.title = `${main.querySelector("h1")?.textContent ?? "Console"} · Laurels`;
  if (view !== shownView) scrollTo(0, 0);
  shownView = view;
  const wanted = main.querySelector("[autofocus]");
  (wanted ?? main).focus({ preventScroll: !wanted });
}

const isOpen = (level) => !level || can(level);

function markMenu(current) {
  for (const entry of part("menu").querySelectorAll("[href^='#view=']")) {
    const item = entry.hash.replace("#view=", "");
    entry.ariaCurrent = item === current ? "page" : null;
    entry.hidden = !isOpen(VIEWS.get(item)[2]);
  }
}

function closed() {
  const advice = h("p", "Sign in with an admin key that is not limited to some boards.");
  return h("div.card", empty("This key cannot do that", advice, link("a.button", {}, "Boards")));
}

function failure(problem) {
  const title = { 403: "This key cannot do that", 404: "Not found" }[problem.status] ?? "That did not work";
  return h(
    "div.card",
    empty(title, h("p", withCode(problem.message)), h("button", { onclick: show }, "Try again")),
  );
}

const IF_LOST = `If it was revoked, use another. ${WAY_BACK}`;
const refuse = (reason) => (fill(part("refusal"), withCode(reason)).hidden = false);

part("sign-in").onsubmit = async (event) => {
  event.preventDefault();
  try {
    await signIn(part("key").value.trim());
    part("key").value = "";
    part("refusal").hidden = true;
    show();
  } catch (problem) {
    refuse(
      problem.status === 401
        ? `This server does not know that key. Copy it again. ${IF_LOST}`
        : problem.message,
    );
  }
};
part("sign-out").onclick = signOut;
addEventListener("keyrefused", () => refuse(`The key that you signed in with no longer works. ${IF_LOST}`));
addEventListener("hashchange", show);
show();
