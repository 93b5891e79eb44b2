// Finding a board's players: by name, and those who are members, disqualified or banned.

import { noneIf, path } from "../shared/api.js";
import { bdi, h } from "../shared/dom.js";
import { counted, nameOf, rankOf, scoreOf } from "../shared/words.js";
import { boardFrame } from "./boards.js";
import { disqualifiedOf, disqualifyButton, membersCard } from "./members.js";
import { banButton, playerCell, profileOf, profilesOf } from "./profiles.js";
import { MOST_ROWS, can, read } from "./session.js";
import { card, go, table } from "./widgets.js";

const SEARCH_ROWS = 20;
const EXCLUDED_ROWS = 200;
const SEARCHED_ENTRIES = 10_000;

export async function playersView({ board, q, window, period, segment, offset }) {
  const ranking = { window, period, segment };
  const [rules, frame] = await boardFrame(board, "players");
  const [members, excluded] = await Promise.all([membersCard(rules, offset), excludedOf(rules)]);
  return [
    frame,
    searchForm(board, ranking, q),
    q && (await foundCard(rules, ranking, q, excluded)),
    members,
    excludedCard(rules, excluded),
  ];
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

/** The server searches only the ranked, so an exact id and the excluded players are tried too. */
async function foundCard({ board, game }, ranking, q, excluded) {
  const page = await read(path`v1/boards/${board}/search`, { ...ranking, q }).catch(
    noneIf("period_not_found"),
  );
  const ranked = page?.entries ?? [];
  const exact = !ranked.some(({ player }) => player === q) && (await profileOf(q, game));
  const others = excluded.filter(
    (each) => each.player !== q && nameOf(each).toLowerCase().includes(q.toLowerCase()),
  );
  const row = (entry) => [
    playerCell(board, entry, ranking),
    entry.at ? rankOf(entry) : h("span.tag", entry.banned ? "Banned" : "Not ranked"),
    entry.at && h("b", scoreOf(entry)),
  ];
  const found = [exact, ...ranked, ...others].filter(Boolean);
  return card(
    "Found",
    ranked.length === SEARCH_ROWS && h("small", "The best matches. Type more to narrow them."),
    found.length
      ? table(["Player", "Rank", "Score"], found.map(row))
      : h("p.padded.faint", "Nobody ranked in this period is called “", bdi(q), "”, and nobody has that id."),
  );
}

/** The profiles of those who are disqualified here, or banned from the game. */
async function excludedOf({ board, game }) {
  const [members, banned] = await Promise.all([disqualifiedOf(board), can("game") ? everBanned(game) : []]);
  const disqualified = new Set(members.map(({ player }) => player));
  const profiles = await profilesOf([...new Set([...disqualified, ...banned])].slice(0, EXCLUDED_ROWS), game);
  return [...profiles.values()]
    .map((profile) => ({ ...profile, disqualified: disqualified.has(profile.player) }))
    .filter((profile) => profile.banned || profile.disqualified);
}

/** No route lists the banned, so they are looked for in the audit trail. */
async function everBanned(game) {
  const players = [];
  for (let offset = 0; offset < SEARCHED_ENTRIES; offset += MOST_ROWS) {
    const { entries } = await read("v1/audit", { game, limit: MOST_ROWS, offset });
    players.push(
      ...entries.filter(({ action, player }) => action === "ban" && player).map(({ player }) => player),
    );
    if (entries.length < MOST_ROWS) break;
  }
  return players;
}

function excludedCard(rules, excluded) {
  const row = (profile) => [
    playerCell(rules.board, profile),
    h(
      "div.toolbar",
      profile.banned && h("span.tag.red", "Banned"),
      profile.disqualified && h("span.tag.red", "Disqualified"),
    ),
    h(
      "div.actions",
      profile.disqualified && disqualifyButton(rules.board, profile, true),
      profile.banned && can("game") && banButton(rules, profile),
    ),
  ];
  const scope = can("game")
    ? "Those disqualified from this board, and the game's recent bans. Find any other by id."
    : "Those disqualified from this board. An admin key also lists the banned.";
  return card(
    "Banned and disqualified",
    h("small", counted(excluded.length, "player")),
    h("p.padded.faint", scope),
    excluded.length > 0 && table(["Player", "Status", ""], excluded.map(row)),
  );
}
