// The public page of a board.

import { path } from "../shared/api.js";
import { bdi, empty, fill, h, refill } from "../shared/dom.js";
import { pickers } from "../shared/pickers.js";
import { Standings } from "../shared/standings.js";
import { counted, periodName, segmentName, segmentParts } from "../shared/words.js";
import { countDown } from "./countdown.js";
import { follow } from "./live.js";
import { showNeighbours } from "./neighbours.js";
import { board, go, place, playerLink, read } from "./place.js";
import { showRivals } from "./rivals.js";

const ROWS = 10;
const RETRY_MS = 3000;
const part = (id) => document.getElementById(id);

let showing = new AbortController();
let leaders = { entries: [] };

function restart() {
  showing.abort();
  // A browser allows six connections to a host, so tabs that nobody sees must not hold them.
  if (document.hidden) return;
  const { signal } = (showing = new AbortController());
  show(place(), signal).catch((problem) => {
    if (signal.aborted) return;
    showProblem(problem);
    // Nobody is there to reload a hall's screen. The spread keeps a crowd from returning at once.
    setTimeout(() => signal.aborted || restart(), RETRY_MS * (1 + Math.random()));
  });
}

async function show(chosen, signal) {
  const { window, period, segment, player, offset, limit = ROWS, theme = "", view = "" } = chosen;
  Object.assign(document.documentElement.dataset, { theme, view });
  document.documentElement.style.setProperty("--rows", limit);
  fill(part("hall"), view === "hall" ? "Leave big screen" : "Big screen");

  const outline = await read(path`v1/boards/${board}/periods`, { window });
  if (signal.aborted) return;
  const ranking = { window, period, segment };
  const known = period ? outline.periods.find((each) => each.period === period) : outline.current;
  document.title = part("title").textContent = outline.title;
  refill(
    part("pickers"),
    pickers(outline, chosen, read, (changes) => go({ ...changes, offset: "" })),
  );
  countDown(part("countdown"), outline.window, known, signal);
  part("neighbours").replaceChildren();
  showRivals(part("rivals"), outline, chosen, signal);

  let followed;
  await follow({ ...ranking, limit, offset }, signal, (page) => {
    // The period is named, since with `local_days` the player's own day may not be the leaders'.
    if (!followed) showNeighbours(part("neighbours"), player, { ...ranking, period: page.period }, signal);
    // The board has reset, so the pickers and the countdown are out of date.
    if ((followed ??= page.period) !== page.period) return restart();
    showHeading(page, segment);
    showPager(page.total + (page.unranked ?? 0), Number(offset ?? 0), Number(limit));
    showLeaders(page, JSON.stringify([page.window, page.period, segment, limit, offset]), player);
    part("aside").hidden = false;
  });
}

/** A table lasts as long as its `subject`, since only moves within one ranking mean anything. */
function showLeaders(page, subject, player) {
  const table = subject === leaders.subject ? leaders.table : new Standings("Standings", playerLink);
  leaders = { subject, table, entries: page.entries };
  if (!page.entries.length) fill(part("top"), nobody(page));
  else if (!table.element.isConnected) fill(part("top"), table.element);
  table.show(page.entries);
  table.mark(player);
}

function showStatus(text) {
  if (part("status").textContent !== text) fill(part("status"), text).className = text.toLowerCase();
}

function showHeading({ window, period, state, total, frozen }, segment) {
  showStatus(frozen ? "Frozen" : state === "finished" ? "Final" : "Live");
  const within = segment && [" · ", bdi(segmentName(...segmentParts(segment)))];
  fill(part("facts"), bdi(periodName(window, period)), within, " · ", counted(total, "player"));
}

function showPager(total, offset, limit) {
  const [earlier, later] = [offset > 0, offset + limit < total];
  const state = [earlier, later, offset, limit].join();
  // Made again at every update, a button would miss the click that spans one.
  if (part("pager").dataset.state === state) return;
  part("pager").dataset.state = state;
  const button = (text, enabled, to) =>
    h("button.quiet", { disabled: !enabled, onclick: () => go({ offset: Math.max(0, to) || "" }) }, text);
  const buttons = [button("← Higher", earlier, offset - limit), button("Lower →", later, offset + limit)];
  refill(part("pager"), (earlier || later) && buttons);
}

function nobody({ total, state }) {
  if (total) return empty("The board ends before this page");
  if (state === "finished") return empty("No scores in this period");
  return empty("No scores yet", h("p", "The first one will appear here as it comes in."));
}

function showProblem(problem) {
  if (!problem.status || problem.status >= 500) {
    showStatus("Reconnecting");
    if (!part("top").querySelector("table"))
      fill(part("top"), empty("No connection", h("p", problem.message)));
    return;
  }
  showStatus("");
  for (const id of ["facts", "countdown", "pager"]) part(id).replaceChildren();
  delete part("pager").dataset.state;
  part("aside").hidden = true;
  if (problem.code === "unauthorized" || problem.code === "board_not_found") {
    document.title = part("title").textContent = "Leaderboard";
    part("pickers").replaceChildren();
    fill(
      part("top"),
      empty("No public board here", h("p", "Check the address, or ask its owner to make it public.")),
    );
  } else {
    const home = location.search !== "" && h("a.button", { href: location.pathname }, "Show the board");
    fill(part("top"), empty("No standings to show", h("p", problem.message), home));
  }
}

part("search").onsubmit = (event) => {
  event.preventDefault();
  const wanted = part("wanted").value;
  // The server finds only ids, but a name that is on the screen will be typed too.
  const named = leaders.entries.find((entry) => entry.name?.toLowerCase() === wanted.toLowerCase());
  const isId = leaders.entries.some((entry) => entry.player === wanted);
  go({ player: isId || !named ? wanted : named.player });
};
part("hall").onclick = () => go({ view: place().view === "hall" ? "" : "hall" });

function arrive() {
  part("wanted").value = place().player ?? "";
  restart();
}
addEventListener("popstate", arrive);
document.addEventListener("visibilitychange", restart);
arrive();
