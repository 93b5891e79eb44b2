// Making and revoking keys.

import { path } from "../shared/api.js";
import { bdi, fill, h } from "../shared/dom.js";
import { moment } from "../shared/words.js";
import { Fields } from "./fields.js";
import { change, read } from "./session.js";
import { action, card, confirmed, form, heading, table, toast } from "./widgets.js";

const NEW_KEY = {
  properties: {
    name: { type: "string", description: "What will use it." },
    role: {
      enum: ["read", "write", "admin"],
      default: "read",
      description: "`write` sends scores; `admin` does all.",
    },
    game: { type: "string", description: "Empty for every game that this key sees." },
    boards: {
      type: "array",
      items: {},
      nullable: true,
      description: "Empty for all boards. `level-*` is a prefix.",
    },
  },
};

export async function keysView() {
  const [listing, secret] = [h("section.card", { ariaLabel: "Keys" }), h("div.padded", { hidden: true })];
  const fields = new Fields(NEW_KEY);

  async function list() {
    const { keys } = await read("v1/keys");
    const row = ({ id, name, role, game, boards, created }) => [
      h("b", bdi(name ?? id)),
      h(role === "admin" ? "span.tag.gold" : "span.tag", role),
      game ?? "All",
      boards?.map((board, index) => [index > 0 && ", ", bdi(board)]) ?? "All",
      h("time", moment(created)),
      h(
        "div.actions",
        action("button.quiet.red", "Revoke", () => revoke(id, name ?? id)),
      ),
    ];
    const columns = ["Name", "Role", "Game", "Boards", "Made", ""];
    fill(listing, table(columns, keys.map(row))).hidden = !keys.length;
  }

  async function revoke(id, name) {
    const consequence = "Whatever uses it is refused from now on, and its player tokens end too.";
    if (!(await confirmed(["Revoke ", bdi(name), "?"], consequence, "Revoke"))) return;
    await change("DELETE", path`v1/keys/${id}`);
    toast("The key is revoked.");
    secret.hidden = true;
    await list();
  }

  async function create() {
    const { key } = await change("POST", "v1/keys", fields.filled());
    const shown = h("input", { readOnly: true, value: key, ariaLabel: "The new key" });
    fill(
      secret,
      h("label.field.notice", h("span", "Copy this key now. It is not shown again."), shown),
    ).hidden = false;
    shown.focus();
    shown.select();
    await list();
  }

  await list();
  return [
    heading("Keys", [
      "A caller sends one as ",
      h("code", "Authorization: Bearer KEY"),
      ". Keep them out of game clients.",
    ]),
    listing,
    card("New key", null, form("Create key", create, fields.grid(fields.rest())), secret),
  ];
}
