// The main table.

import { path, repeat } from "../shared/api.js";
import { empty, fill, h } from "../shared/dom.js";
import { Standings } from "../shared/standings.js";
import { moment } from "../shared/words.js";
import { zoneColumn } from "../shared/zones.js";
import { columnsOf, gapColumn } from "../shared/columns.js";
import { movementSince } from "./movement.js";
import { board, part, playerLink, read } from "./place.js";

const LEADER_SECONDS = 5;

let kept = {};

/** Returns a function that shows each page of the ranking. */
export function leadersOf(outline, ranking, rows, player, signal) {
  const { scoring } = outline;
  const hasGaps = scoring.order === "asc";
  let page, leader, movement;

  function draw() {
    if (!page || signal.aborted) return;
    // A table lasts as long as its subject, since only moves within one ranking mean anything.
    const subject = JSON.stringify([page.window, page.period, page.group, ranking.segment, rows, scoring]);
    if (subject !== kept.subject) kept = { subject, table: new Standings("Standings", playerLink, scoring) };
    const { table } = kept;
    if (!page.entries.length) fill(part("top"), nobody(page));
    else if (!table.element.isConnected) fill(part("top"), table.element);
    const gaps = hasGaps && gapColumn(rows.offset ? leader : page.entries[0], scoring);
    // A group's ranks do not compare with the whole board's.
    const columns = page.group
      ? [zoneColumn(page)]
      : [movement?.column, ...columnsOf(page.entries, scoring), gaps];
    table.show(page.entries, columns.filter(Boolean));
    table.mark(player);
  }

  async function readLeader() {
    [leader] = (await read(path`v1/boards/${board}/top`, { ...ranking, limit: 1 }, signal)).entries;
    draw();
  }
  // These only add to the table. The stream says what is wrong with the ranking or the connection.
  if (hasGaps && rows.offset) repeat(LEADER_SECONDS, signal, () => readLeader().catch(() => {}));

  return (latest) => {
    page = latest;
    movement ??= movementSince(outline, page.period, ranking.segment);
    draw();
    movement?.learn(page.entries).then((isNews) => isNews && draw());
  };
}

/** Shows a message alone, without the cards that need a ranking. */
export function showInstead(message) {
  document.body.classList.add("bare");
  fill(part("top"), message);
}

export function showNoSeason({ upcoming }) {
  const when = upcoming ? `The first season starts on ${moment(upcoming.start)}.` : "Come back soon.";
  showInstead(empty("Not started yet", h("p", when)));
}

function nobody({ total, unranked, state, frozen }) {
  if (total || unranked) return empty("The board ends before this page");
  if (frozen) return empty("No scores came before the freeze");
  if (state === "finished") return empty("No scores in this period");
  return empty("No scores yet", h("p", "The first one will appear here as it comes in."));
}
