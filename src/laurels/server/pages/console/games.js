// The games of a server, and importing a game's friend lists.

import { h, switcher } from "../shared/dom.js";
import { counted, number } from "../shared/words.js";
import { dialogAction } from "./dialogs.js";
import { read } from "./session.js";
import { upload } from "./upload.js";
import { field, go, heading, link, select, table, toast } from "./widgets.js";

/** A game has no record of its own: it is there while a board or a key names it. */
export const gamesOf = (...owners) =>
  [...new Set(owners.flat().map(({ game }) => game))].filter(Boolean).sort();

export function gameSwitcher(view, boards, game = "default") {
  const games = gamesOf({ game: "default" }, boards).map((each) => [each, each]);
  return games.length > 1 && switcher("Game", games, game, (chosen) => go({ view, game: chosen }));
}

export async function gamesView() {
  const [{ boards }, { keys }] = await Promise.all([read("v1/boards"), read("v1/keys")]);
  const row = (game) => {
    const count = (owners) => number(owners.filter((each) => each.game === game).length);
    const places = { digests: "Digests", webhooks: "Webhooks", audit: "Audit trail" };
    return [
      h("b", game),
      count(boards),
      link("a", { view: "keys", game }, count(keys)),
      h(
        "div.toolbar",
        Object.entries(places).map(([view, label]) => link("a", { view, game }, label)),
      ),
      h("div.actions", friendsButton(game)),
    ];
  };
  const games = gamesOf(boards, keys);
  return [
    heading(
      "Games",
      "Each has its own players, friends, digests and webhooks. To start one, name it in a new board or key.",
      link("a.button", { view: "new" }, "New board"),
    ),
    h(
      "section.card",
      table(["Game", "Boards", "Own keys", "Open", ""], (games.length ? games : ["default"]).map(row)),
    ),
  ];
}

const friendsButton = (game) =>
  dialogAction("button", "Import friends", () => {
    const file = h("input", { type: "file", required: true });
    const header = select(
      [
        ["", "Work it out"],
        ["true", "A header"],
        ["false", "A pair of ids"],
      ],
      "",
    );
    const oneWay = h("input", { type: "checkbox" });
    return {
      title: "Import friends",
      verb: "Import",
      content: [
        h(
          "p",
          "Each row is a pair of player ids. They are added to the friend lists, and nobody is removed.",
        ),
        field("File", file),
        field("The first row is", header),
        h("label.field.switch", oneWay, h("span", "Only the first of a pair sees the second")),
      ],
      async work() {
        const query = { game, header: header.value, one_way: oneWay.checked };
        const { pairs, players } = await upload("v1/friends/import", query, file.files[0]);
        toast(`Imported ${counted(pairs, "pair")} of ${counted(players, "player")}.`);
      },
    };
  });
