// A player's friends: their standings, and editing the list.

import { noneIf, path } from "../shared/api.js";
import { bdi, h } from "../shared/dom.js";
import { Standings } from "../shared/standings.js";
import { counted, nameOf } from "../shared/words.js";
import { playerLink } from "./boards.js";
import { dialogAction } from "./dialogs.js";
import { can, change, read, reload } from "./session.js";
import { card, field, linesOf, toast } from "./widgets.js";

const ROWS = 7;

export async function friendsCard(rules, profile, ranking) {
  const [{ board, game }, { player }] = [rules, profile];
  const query = { window: ranking.window, period: ranking.period, limit: ROWS };
  const page = await read(path`v1/boards/${board}/players/${player}/friends`, query).catch(
    noneIf("not_ranked", "period_not_found", "compacted"),
  );
  const editor = can("write") && !profile.partial && editButton(game, profile);
  const note = (words) => card("Friends", editor, h("p.padded.faint", words));
  if (page?.partial) return note("The server is busy. Load this page again.");
  if (!page?.entries.some((entry) => entry.player !== player)) {
    return note("No friend of theirs is ranked in this period.");
  }
  const table = new Standings("Friends", playerLink(board, ranking), rules);
  const isCutOff = page.me?.rank && !page.entries.some((entry) => entry.player === player);
  table.show(isCutOff ? [...page.entries, page.me] : page.entries);
  table.mark(player);
  return card(
    "Friends",
    [h("small", counted(page.total, "player")), editor],
    h("div.compact", table.element),
  );
}

const editButton = (game, profile) =>
  dialogAction("button.quiet", "Edit friends", async () => {
    const route = path`v1/players/${profile.player}/friends`;
    const { friends } = await read(route, { game });
    const list = h("textarea", { value: friends.join("\n"), rows: 8, spellcheck: false });

    async function work() {
      const [before, after] = [new Set(friends), new Set(linesOf(list, friends))];
      const add = [...after].filter((id) => !before.has(id));
      await change("PATCH", route, { add, remove: friends.filter((id) => !after.has(id)) }, { game });
      toast("The friend list is saved.");
      reload();
    }

    return {
      title: ["Friends of ", bdi(nameOf(profile))],
      verb: "Save",
      work,
      content: field(
        "Friends' ids",
        list,
        "One on each line. These are whom the player sees; their own lists stay.",
      ),
    };
  });
