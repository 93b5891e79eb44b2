// Making and revoking keys.

import { noneIf, path } from "../shared/api.js";
import { bdi, fill, h } from "../shared/dom.js";
import { moment } from "../shared/words.js";
import { boardPicker } from "./board-picker.js";
import { auditedAction } from "./dialogs.js";
import { WAY_BACK, change, key, ownKey, read, reload } from "./session.js";
import { card, field, form, heading, select, table, toast, withCode } from "./widgets.js";

const ROLES = ["read", "write", "admin"].map((role) => [role, role]);

// New keys whose secrets have not been dismissed, each with the key that made it.
const secrets = new Map();

export async function keysView({ game }) {
  const [{ keys }, { boards }] = await Promise.all([read("v1/keys"), read("v1/boards")]);
  const row = (each) => [
    [h("b", bdi(each.name ?? each.id)), each.id === ownKey().id && h("small", " (yours)")],
    h(each.role === "admin" ? "span.tag.gold" : "span.tag", each.role),
    each.game ?? "All",
    each.boards?.map((board, index) => [index > 0 && ", ", bdi(board)]) ?? "All",
    h("time", moment(each.created)),
    h("div.actions", revokeButton(each, keys)),
  ];
  const listed = keys.filter((each) => !game || each.game === game);
  const columns = ["Name", "Role", "Game", "Boards", "Made", ""];
  return [
    heading("Keys", [
      "A caller sends one as ",
      h("code", "Authorization: Bearer KEY"),
      ". Keep them out of game clients.",
    ]),
    [...secrets].filter(([, maker]) => maker === key()).map(([made]) => secretCard(made)),
    listed.length > 0 && h("section.card", { ariaLabel: "Keys" }, table(columns, listed.map(row))),
    card("New key", null, keyForm(boards, game)),
  ];
}

function secretCard(made) {
  const onfocus = ({ target }) => target.select();
  const secret = h("input", { readOnly: true, value: made.key, ariaLabel: "The new key", onfocus });
  const dismiss = () => secrets.delete(made) && reload();
  const note = h("span", "Copy the key ", bdi(made.name), " now. Once dismissed, it is not shown again.");
  secret.autofocus = true;
  return h("div.notice.secret", h("label.field", note, secret), h("button", { onclick: dismiss }, "Dismiss"));
}

function revokeButton({ id, name, role, boards, game }, keys) {
  const isWide = (each) => each.role === "admin" && !each.boards && (!each.game || each.game === game);
  const isLast = role === "admin" && !boards && !keys.some((each) => each.id !== id && isWide(each));
  const warning = `This is the only admin key${game ? " of its game" : ""}. Make another first, or you may be locked out.`;
  return auditedAction("button.quiet.red", "Revoke", {
    title: ["Revoke ", bdi(name ?? id), "?"],
    consequence: [
      "Whatever uses it is refused from now on, and its player tokens end too.",
      isLast && h("strong.notice.red", warning, " ", withCode(WAY_BACK)),
      !isLast && id === ownKey().id && " You signed in with it, so you will need another.",
    ],
    async work(reason) {
      await change("DELETE", path`v1/keys/${id}`, undefined, { reason }).catch(noneIf("key_not_found"));
      for (const made of secrets.keys()) if (made.id === id) secrets.delete(made);
      toast("The key is revoked.");
      reload();
    },
  });
}

function keyForm(boards, chosenGame = "") {
  const name = h("input", { required: true, dir: "auto", autocomplete: "off" });
  const role = select(ROLES, "read");
  const prefix = h("input", { autocomplete: "off", spellcheck: false });
  const game = h("input", {
    value: chosenGame,
    autocomplete: "off",
    spellcheck: false,
    oninput: offerBoards,
  });
  const slot = h("div.field.wide");
  let picker;

  function offerBoards() {
    const offered = boards.filter((each) => [each.game, ""].includes(game.value.trim()));
    const kept = picker?.value().filter((board) => offered.some((each) => each.board === board));
    picker = boardPicker(offered, kept, "Choose none for every board.");
    fill(slot, picker.element);
  }

  async function create(request_id) {
    const start = prefix.value.trim().replace(/\*$/, "");
    const chosen = [...picker.value(), ...(start ? [`${start}*`] : [])];
    const wanted = { name: name.value.trim(), role: role.value, game: game.value.trim() || undefined };
    const make = () =>
      change("POST", "v1/keys", { ...wanted, boards: chosen.length ? chosen : null, request_id });
    let made = await make();
    // An earlier try made it, and its secret was lost with the reply.
    if (!made.key) {
      await change("DELETE", path`v1/keys/${made.id}`, undefined, { reason: "Its secret never arrived" });
      made = await make();
    }
    secrets.set(made, key());
    reload();
  }

  offerBoards();
  return form(
    "Create key",
    create,
    h(
      "div.fields",
      field("Name", name, "What will use it."),
      field("Role", role, withCode("`write` sends scores; `admin` does all.")),
      field("Game", game, "Empty for every game that this key sees."),
      field("Board prefix", prefix, "Also the boards whose names start with this, now or later."),
      slot,
    ),
  );
}
