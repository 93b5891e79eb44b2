// The public page of a board.

import { path, repeat } from "../shared/api.js";
import { refill } from "../shared/dom.js";
import { pickers } from "../shared/pickers.js";
import { showCard } from "./card.js";
import { needsDetails } from "../shared/columns.js";
import { Screen } from "./hall.js";
import { showHeading } from "./heading.js";
import { leadersOf, showNoSeason } from "./leaders.js";
import { isLeague, showLeague } from "./league.js";
import { follow, followGroup } from "./live.js";
import { showPager } from "./pager.js";
import { board, go, part, place, read } from "./place.js";
import { showProblem } from "./problems.js";
import { showRivals } from "./rivals.js";
import { searchIn } from "./search.js";

const RETRY_MS = 3000;
const OUTLINE_SECONDS = 10;

let showing = new AbortController();
let screen;

function restart() {
  showing.abort();
  // A browser allows six connections to a host, so tabs that nobody sees must not hold them.
  if (document.hidden) return;
  const { signal } = (showing = new AbortController());
  show(place(), signal).catch((problem) => {
    if (signal.aborted) return;
    showing.abort();
    const failed = (showing = new AbortController());
    showProblem(problem);
    // Nobody is there to reload a hall's screen. The spread keeps a crowd from returning at once.
    setTimeout(() => failed.signal.aborted || restart(), RETRY_MS * (1 + Math.random()));
  });
}

async function show(chosen, signal) {
  const { window, period, segment, player } = chosen;
  const readOutline = () => read(path`v1/boards/${board}/periods`, { window }, signal);
  const outline = await readOutline();
  restartOnChange(outline, readOutline, signal);
  const choose = (changes) => go({ ...changes, offset: "", by_offset: "" });
  refill(part("pickers"), pickers(outline, chosen, read, choose, signal));
  const showState = showHeading(outline, chosen, signal);
  if (!period && !outline.current) return showNoSeason(outline);

  const ranking = { window, period, segment, details: needsDetails(outline.scoring) || "" };
  const rows = screen.rows();
  const showLeaders = leadersOf(outline, ranking, rows, player, signal);
  let first;
  const showsGroup = screen.isHall && player && !segment && isLeague(outline);
  const source = showsGroup ? followGroup.bind(null, player) : follow;
  await source({ ...ranking, ...rows }, signal, (page) => {
    // The board has reset or frozen, so the outline is out of date.
    if (first && (first.period !== page.period || first.frozen !== page.frozen)) return restart();
    // The period is named, since with `local_days` the player's own day may not be the leaders'.
    if (!first) showSide(outline, chosen, { ...ranking, period: page.period }, signal);
    first ??= page;
    const listed = page.total + (page.unranked ?? 0);
    searchIn(ranking, page);
    showState(page);
    showLeaders(page);
    showPager(part("pager"), rows, listed, (offset) => go({ offset }));
    screen.turnWithin(listed, signal);
  });
}

function showSide(outline, chosen, ranking, signal) {
  document.body.classList.remove("bare");
  if (screen.isHall) return;
  showCard(outline, ranking, chosen.player, signal);
  showLeague(outline, ranking, chosen.player, signal);
  showRivals(outline, chosen, signal);
}

/** The stream tells of scores, but not of a new title, calendar or season. */
function restartOnChange(outline, readOutline, signal) {
  const compare = (latest) => JSON.stringify(latest) === JSON.stringify(outline) || restart();
  // The stream says what is wrong with the connection.
  const check = () => readOutline().then(compare, () => {});
  setTimeout(() => repeat(OUTLINE_SECONDS, signal, check), OUTLINE_SECONDS * 1000);
}

function arrive() {
  screen = new Screen(place(), restart);
  restart();
}
addEventListener("popstate", arrive);
addEventListener("resize", () => screen.isOutgrown() && arrive());
document.addEventListener("visibilitychange", restart);
arrive();
