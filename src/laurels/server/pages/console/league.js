// A board's league: its groups, and the division of a player's next seat.

import { noneIf, path } from "../shared/api.js";
import { bdi, empty, h } from "../shared/dom.js";
import { pickers } from "../shared/pickers.js";
import { counted, nameOf, number, rankOf, scoreOf } from "../shared/words.js";
import { boardFrame } from "./boards.js";
import { dialogAction } from "./dialogs.js";
import { memberRoute } from "./members.js";
import { playerCell } from "./profiles.js";
import { MOST_ROWS, can, change, read, reload } from "./session.js";
import { action, card, field, go, select, table, toast } from "./widgets.js";

const GROUPS = 6;
const ZONES = { promote: ["span.tag.green", "▲ Up"], demote: ["span.tag.red", "▼ Down"] };

const groupOf = (board, player, period) =>
  read(path`v1/boards/${board}/players/${player}/league`, { period }).catch(
    noneIf("no_league", "period_not_found"),
  );

/** No route lists the groups, so they are reached through the board's best players. */
export async function leagueView(chosen) {
  const { board, period } = chosen;
  const [[{ league }, frame], outline, top] = await Promise.all([
    boardFrame(board, "league"),
    read(path`v1/boards/${board}/periods`),
    read(path`v1/boards/${board}/top`, { period, limit: MOST_ROWS }).catch(noneIf("period_not_found")),
  ]);
  const unseen = new Set(top?.entries.map(({ player }) => player).filter(Boolean));
  const groups = h("div.cards.groups");
  const more = action("button", "More groups", showMore);

  async function showMore() {
    for (let asked = 0; asked < GROUPS && unseen.size; asked++) {
      const [player] = unseen;
      const page = await groupOf(board, player, period);
      if (!page) unseen.clear();
      for (const entry of [{ player }, ...(page?.entries ?? [])]) unseen.delete(entry.player);
      if (page?.group) groups.append(card(groupName(page), seatCount(page), groupTable(board, page)));
    }
    more.hidden = !unseen.size;
  }

  await showMore();
  const rule = league && [
    `Groups of ${number(league.size)}: ${number(league.promote)} up and ${number(league.demote)} down. `,
    "From the lowest division: ",
    league.divisions.map((each, index) => [index > 0 && ", ", bdi(each)]),
    ". A player's own page has their group, and moves them.",
  ];
  const periods = pickers({ ...outline, windows: [], segments: [] }, chosen, read, (changes) =>
    go({ ...chosen, ...changes }),
  );
  return [
    frame,
    h("div.toolbar", periods, h("p.faint", rule)),
    groups.childElementCount
      ? groups
      : h("div.card", empty("No groups in this period", h("p", "A player's first score seats them."))),
    h("div", more),
  ];
}

const groupName = ({ division, group }) => `${division}, group ${number(group)}`;
const seatCount = ({ seated }) => h("small", counted(seated, "player"));

function groupTable(board, { entries, period }) {
  const row = (entry) => [
    rankOf(entry),
    playerCell(board, entry, { period }),
    h("b", scoreOf(entry)),
    ZONES[entry.zone] && h(...ZONES[entry.zone]),
  ];
  return table(["Rank", "Player", "Score", "Move"], entries.map(row));
}

export async function seatCard(rules, profile) {
  const page = await groupOf(rules.board, profile.player);
  if (!page) return null;
  return card(
    "League",
    [
      page.group && h("small", bdi(groupName(page))),
      can("admin") && moveButton(rules, profile, page.division),
    ],
    page.group
      ? groupTable(rules.board, page)
      : h(
          "p.padded.faint",
          "No seat in this period yet. Their first score seats them in ",
          bdi(page.division),
          ".",
        ),
  );
}

const moveButton = ({ board, league }, profile, present) =>
  dialogAction("button.quiet", "Change division", () => {
    const division = select(
      league.divisions.map((each) => [each, each]),
      present,
    );
    return {
      title: ["Move ", bdi(nameOf(profile))],
      verb: "Move",
      content: [
        h(
          "p",
          "This chooses their next seat, in place of any promotion or demotion. A seat that they have now stays.",
        ),
        field("Division", division),
      ],
      async work() {
        await change("PUT", memberRoute(board, profile.player), { division: division.value });
        toast(["Their next seat is in ", bdi(division.value), "."]);
        reload();
      },
    };
  });
