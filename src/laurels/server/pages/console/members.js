// A board's members: adding, removing and disqualifying them.

import { path } from "../shared/api.js";
import { bdi, h } from "../shared/dom.js";
import { counted, moment, nameOf, number } from "../shared/words.js";
import { auditedAction, dialogAction } from "./dialogs.js";
import { playerCell, profilesOf } from "./profiles.js";
import { MOST_ROWS, can, change, read, reload } from "./session.js";
import { action, card, field, linesOf, pager, table, toast } from "./widgets.js";

const ROWS = 25;

export const memberRoute = (board, player) => path`v1/boards/${board}/members/${player}`;

export const disqualifiedOf = async (board) =>
  (await read(path`v1/boards/${board}/members`, { disqualified: true, limit: MOST_ROWS })).members;

export async function membersCard({ board, game, entry, max_members }, offset) {
  const { members, total } = await read(path`v1/boards/${board}/members`, { limit: ROWS, offset });
  const profiles = await profilesOf(
    members.map(({ player }) => player),
    game,
  );
  const row = ({ player, joined, disqualified, division }) => [
    playerCell(board, profiles.get(player)),
    h("time", moment(joined)),
    h(
      "div.toolbar",
      division && h("span.tag", bdi(division)),
      disqualified && h("span.tag.red", "Disqualified"),
    ),
    h("div.actions", removeButton(board, profiles.get(player))),
  ];
  const count = max_members ? `${number(total)} of ${number(max_members)} places` : counted(total, "member");
  const rule =
    entry === "members" ? "Only members may send scores." : "Anyone may send scores, member or not.";
  return card(
    "Members",
    [h("small", count), can("write") && addButton(board)],
    h("p.padded.faint", rule),
    members.length > 0 && table(["Player", "Joined", "Status", ""], members.map(row)),
    pager(total, ROWS),
  );
}

const addButton = (board) =>
  dialogAction("button", "Add members", () => {
    const list = h("textarea", { rows: 6, required: true, spellcheck: false });

    async function work() {
      const players = linesOf(list);
      // Joining again changes nothing, so the whole list can be sent again after a failure.
      for (const [index, player] of players.entries()) {
        await change("PUT", memberRoute(board, player), {}).catch(({ message }) => {
          throw new Error(`Stopped at “${player}”, after ${counted(index, "player")}. ${message}`);
        });
      }
      toast(`${counted(players.length, "player")} joined.`);
      reload();
    }

    return {
      title: "Add members",
      verb: "Add",
      work,
      content: field("Player ids", list, "One on each line."),
    };
  });

export const removeButton = (board, profile) =>
  can("write") &&
  dialogAction("button.quiet.red", "Remove", () => ({
    title: ["Remove ", bdi(nameOf(profile)), " from this board?"],
    isGrave: true,
    content: h(
      "p",
      "They lose any membership, and their standing in every period that has not ended, all time included. ",
      "This cannot be undone: a later report starts from nothing. A disqualification can be undone.",
    ),
    async work() {
      await change("DELETE", memberRoute(board, profile.player));
      toast("The player is removed.");
      reload();
    },
  }));

export function disqualifyButton(board, profile, isDisqualified) {
  async function setDisqualified(disqualified, reason) {
    await change("PUT", memberRoute(board, profile.player), { disqualified, reason });
    toast(disqualified ? "The player is disqualified." : "The player is reinstated.");
    reload();
  }

  if (!can("admin")) return null;
  if (isDisqualified) return action("button", "Reinstate", () => setDisqualified(false));
  return auditedAction("button", "Disqualify", {
    title: ["Disqualify ", bdi(nameOf(profile)), "?"],
    consequence: "They leave every period of this board until you reinstate them. Their reports are kept.",
    work: (reason) => setDisqualified(true, reason),
  });
}
