// A board's league: its groups, and the division of a player's next seat.

import { noneIf, path } from "../shared/api.js";
import { bdi, empty, h } from "../shared/dom.js";
import { pickers } from "../shared/pickers.js";
import { Standings } from "../shared/standings.js";
import { counted, nameOf, number } from "../shared/words.js";
import { zoneColumn, zoneKey } from "../shared/zones.js";
import { boardFrame, playerLink } from "./boards.js";
import { dialogAction } from "./dialogs.js";
import { memberRoute } from "./members.js";
import { can, change, read, reload } from "./session.js";
import { card, field, go, pager, select, toast } from "./widgets.js";

const GROUPS = 6;

const noLeague = noneIf("no_league", "period_not_found");

export async function leagueView(chosen) {
  const { board, period, division = "", offset } = chosen;
  const [[rules, frame], outline, listed] = await Promise.all([
    boardFrame(board, "league"),
    read(path`v1/boards/${board}/periods`),
    read(path`v1/boards/${board}/groups`, { period, division, limit: GROUPS, offset }).catch(noLeague),
  ]);
  const { league } = rules;
  const choose = (changes) => go({ ...chosen, ...changes, offset: "" });
  const divisions = (league?.divisions ?? []).toReversed().map((each) => [each, each]);
  const divisionPicker = Object.assign(select([["", "Every division"], ...divisions], division), {
    ariaLabel: "Division",
    onchange: ({ target }) => choose({ division: target.value }),
  });
  const rule =
    league &&
    `Groups of ${number(league.size)}: ${number(league.promote)} up and ${number(league.demote)} down. ` +
      "Move a player on their own page.";
  const groups = listed?.groups.map((page) =>
    card(groupName(page), seatCount(page), groupTable(rules, page)),
  );
  return [
    frame,
    h(
      "div.toolbar",
      pickers({ ...outline, windows: [], segments: [] }, chosen, read, choose),
      divisionPicker,
      h("p.faint", rule),
    ),
    listed?.total
      ? [h("div.cards.groups", groups), h("div.foot", pager(listed.total, GROUPS))]
      : h("div.card", empty("No groups in this period", h("p", "A player's first score seats them."))),
  ];
}

const groupName = ({ division, group }) => `${division}, group ${number(group)}`;
const seatCount = ({ seated }) => h("small", counted(seated, "player"));

function groupTable(rules, page, player) {
  const table = new Standings(groupName(page), playerLink(rules.board, { period: page.period }), rules);
  table.show(page.entries, [zoneColumn(page)].filter(Boolean));
  table.mark(player);
  return [h("div.compact", table.element), h("footer.toolbar", zoneKey(page))];
}

export async function seatCard(rules, profile) {
  const page = await read(path`v1/boards/${rules.board}/players/${profile.player}/league`).catch(noLeague);
  if (!page) return null;
  return card(
    "League",
    [
      page.group && h("small", bdi(groupName(page))),
      can("admin") && moveButton(rules, profile, page.division),
    ],
    page.group
      ? groupTable(rules, page, profile.player)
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
