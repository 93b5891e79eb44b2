// A league's group, with its promotion and relegation zones.

import { noneIf, path, repeat } from "../shared/api.js";
import { bdi, fill, h } from "../shared/dom.js";
import { Standings } from "../shared/standings.js";
import { capitalized, number } from "../shared/words.js";
import { zoneColumn, zoneKey } from "../shared/zones.js";
import { board, part, playerLink, read } from "./place.js";

const REFRESH_SECONDS = 3;

export const isLeague = ({ window, windows, scoring }) => scoring.league && window === windows[0];

export const groupName = ({ division, group }) => `${capitalized(division)} · Group ${number(group)}`;

/** Null if the player has no seat. */
export async function readGroup(player, period, signal) {
  const route = path`v1/boards/${board}/players/${player}/league`;
  const page = await read(route, { period }, signal).catch(noneIf("no_league"));
  return page?.group ? page : null;
}

/** The group of `player`, or else that of the board's leader. */
export function showLeague(outline, { period }, player, signal) {
  const element = part("league");
  if (!isLeague(outline)) return void (element.hidden = true);
  const key = h("footer.toolbar");
  let table, subject;

  async function leader() {
    const { entries } = await read(path`v1/boards/${board}/top`, { period }, signal);
    return entries.find((entry) => entry.player != null)?.player;
  }

  async function refresh() {
    const member = player ?? (await leader());
    const page = member && (await readGroup(member, period, signal));
    element.hidden = !page;
    if (element.hidden) return;
    if (subject !== page.group) {
      [subject, table] = [page.group, new Standings("Group", playerLink, outline.scoring)];
      const name = h("h2", bdi(groupName(page)));
      const heading = h("header.toolbar", name, !player && h("small", "The leader’s group"));
      fill(element, heading, table.element, key);
    }
    fill(key, zoneKey(page));
    table.show(page.entries, [zoneColumn(page)].filter(Boolean));
    table.mark(player);
  }

  // The leaders say what is wrong with a ranking or the connection.
  repeat(REFRESH_SECONDS, signal, () => refresh().catch(() => {}));
}
