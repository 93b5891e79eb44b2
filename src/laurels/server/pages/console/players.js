// Finding a board's players: by name, and those who are members, disqualified or banned.

import { noneIf, path } from "../shared/api.js";
import { bdi, h } from "../shared/dom.js";
import { counted, number, rankOf, scoreOf } from "../shared/words.js";
import { boardFrame } from "./boards.js";
import { disqualifiedOf, disqualifyButton, membersCard } from "./members.js";
import { banButton, playerCell, profilesOf } from "./profiles.js";
import { MOST_ROWS, can, ownKey, read } from "./session.js";
import { card, go, table } from "./widgets.js";

const FOUND_ROWS = 50;

export async function playersView({ board, q, window, period, segment, offset }) {
  const ranking = { window, period, segment };
  const [rules, frame] = await boardFrame(board, "players");
  const cards = await Promise.all([
    q && foundCard(rules, ranking, q),
    membersCard(rules, offset),
    excludedCard(rules),
  ]);
  return [frame, searchForm(board, ranking, q), cards];
}

export function searchForm(board, ranking, value = "") {
  const words = { placeholder: "Name or id", ariaLabel: "Name or id" };
  const input = h("input", { type: "search", required: true, dir: "auto", value, ...words });
  const onsubmit = (event) => {
    event.preventDefault();
    go({ view: "players", board, q: input.value.trim(), ...ranking });
  };
  return h("form.search", { onsubmit, role: "search" }, input, h("button", "Find"));
}

/** Those in the ranking, and then the board's other players: the banned, and those with no score in it. */
async function foundCard({ board, game }, ranking, q) {
  const query = { q, limit: FOUND_ROWS };
  const [page, { players }] = await Promise.all([
    read(path`v1/boards/${board}/search`, { ...ranking, ...query, in_ids: true }).catch(
      noneIf("period_not_found"),
    ),
    read("v1/players", { ...query, board, game }),
  ]);
  const listed = page?.entries ?? [];
  const others = players.filter(({ player }) => !listed.some((entry) => entry.player === player));
  // A full page may have left out players who are ranked.
  const isFull = listed.length === FOUND_ROWS;
  const row = (entry) => [
    playerCell(board, entry, ranking),
    entry.at
      ? rankOf(entry)
      : entry.banned
        ? h("span.tag.red", "Banned")
        : !isFull && h("span.tag", "Not ranked"),
    entry.at && h("b.amount", scoreOf(entry)),
  ];
  const found = [...listed, ...others];
  return card(
    "Found",
    (isFull || players.length === FOUND_ROWS) && h("small", "There may be more. Type more to narrow them."),
    found.length
      ? table(["Player", "Rank", "Score"], found.map(row))
      : h("p.padded.faint", "Nobody on this board has the name or id “", bdi(q), "”."),
  );
}

/** Those who are disqualified here, or banned from the game. A key for some boards cannot list the banned. */
async function excludedCard(rules) {
  const { board, game } = rules;
  const seesBans = !ownKey().boards;
  const [members, banned] = await Promise.all([
    disqualifiedOf(board),
    seesBans ? read("v1/players", { banned: true, game, limit: MOST_ROWS }) : { players: [] },
  ]);
  const disqualified = new Set(members.map(({ player }) => player));
  const profiles = await profilesOf([...disqualified], game);
  for (const profile of banned.players) profiles.set(profile.player, profile);
  const row = (profile) => [
    playerCell(board, profile),
    h(
      "div.toolbar",
      profile.banned && h("span.tag.red", "Banned"),
      disqualified.has(profile.player) && h("span.tag.red", "Disqualified"),
    ),
    h(
      "div.actions",
      disqualified.has(profile.player) && disqualifyButton(board, profile, true),
      profile.banned && can("game") && banButton(rules, profile),
    ),
  ];
  const scope = [
    seesBans
      ? "Those disqualified from this board, or banned from its game."
      : "Those disqualified from this board.",
    [members, banned.players].some(({ length }) => length === MOST_ROWS) &&
      ` Only the first ${number(MOST_ROWS)} of each are listed. Find the others by name.`,
  ];
  return card(
    "Banned and disqualified",
    h("small", counted(profiles.size, "player")),
    h("p.padded.faint", scope),
    profiles.size > 0 && table(["Player", "Status", ""], [...profiles.values()].map(row)),
  );
}
