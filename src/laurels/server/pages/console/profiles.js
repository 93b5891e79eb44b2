// A player's profile: showing and editing it, a ban and an erasure.

import { noneIf, path } from "../shared/api.js";
import { bdi, h } from "../shared/dom.js";
import { avatar } from "../shared/standings.js";
import { capitalized, counted, nameOf, segmentName } from "../shared/words.js";
import { auditedAction, dialogAction } from "./dialogs.js";
import { can, change, edit, read, reload } from "./session.js";
import { OVERTAKEN, fromField, setTeam } from "./team-dates.js";
import { action, field, go, link, select, toast } from "./widgets.js";

export const profileOf = (player, game) =>
  read(path`v1/players/${player}`, { game }).catch(noneIf("player_not_found"));

/** By id. A player who cannot be read, such as one whose id is `..`, has only their id. */
export async function profilesOf(players, game) {
  const found = await Promise.allSettled(players.map(async (player) => profileOf(player, game)));
  return new Map(players.map((player, index) => [player, found[index].value ?? { player }]));
}

/** The player's name as a link, with their id if it differs. */
export const playerCell = (board, entry, ranking) =>
  entry.player == null
    ? h("span.faint", nameOf(entry))
    : h(
        "div.named",
        link("a", { view: "player", board, player: entry.player, ...ranking }, bdi(nameOf(entry))),
        entry.name && h("small", bdi(entry.player)),
      );

export function profileCard(rules, profile, { isDisqualified, disqualify, remove }) {
  const { player, banned, visibility, attrs, timezone, notify, devices } = profile;
  const tags = [
    ...Object.entries(attrs).map(([name, value]) => [bdi(name), ": ", bdi(segmentName(name, value))]),
    visibility !== "public" && capitalized(visibility),
    timezone,
    devices.length > 0 && counted(devices.length, "device"),
    !notify && "No digests",
    profile.partial && "Also on boards that this key cannot see",
  ];
  const facts = h(
    "div.toolbar",
    h("code", bdi(player)),
    banned && h("span.tag.red", "Banned"),
    isDisqualified && h("span.tag.red", "Disqualified"),
    tags.filter(Boolean).map((tag) => h("span.tag", tag)),
  );
  return h(
    "section.card.profile",
    { ariaLabel: "Profile" },
    avatar(profile),
    h("hgroup", h("h2", bdi(nameOf(profile))), facts),
    h(
      "div.toolbar",
      can("game") && link("a.button.quiet", { view: "audit", game: rules.game, player }, "History"),
      can("write") && !profile.partial && editButton(rules, profile),
      disqualify,
      can("game") && banButton(rules, profile),
      remove,
      can("game") && eraseButton(rules, profile),
    ),
  );
}

export function banButton({ game }, profile) {
  async function setBanned(banned, reason) {
    await edit(path`v1/players/${profile.player}`, { banned, reason }, { game });
    toast(banned ? "The player is banned." : "The ban is lifted.");
    reload();
  }

  if (profile.banned) return action("button", "Lift ban", () => setBanned(false));
  return auditedAction("button", "Ban", {
    title: ["Ban ", bdi(nameOf(profile)), "?"],
    consequence: "They leave every board, past and present, until you lift the ban. Their reports are kept.",
    work: (reason) => setBanned(true, reason),
  });
}

const eraseButton = ({ board, game }, profile) =>
  auditedAction("button.quiet.red", "Erase", {
    title: ["Erase ", bdi(nameOf(profile)), "?"],
    consequence:
      "Their id, name, devices, friends and awards are removed from storage and from every board, for good. " +
      "Finished periods keep an anonymous entry.",
    async work(reason) {
      const route = path`v1/players/${profile.player}`;
      await change("DELETE", route, undefined, { game, reason }).catch(noneIf("player_not_found"));
      toast("The player is erased.");
      go({ view: "standings", board });
    },
  });

const editButton = (rules, profile) =>
  dialogAction("button", "Edit", async () => {
    const { game, segments, show, teams } = rules;
    const lacksTeam = teams.some((each) => !profile.attrs[each]);
    const [from, since] = teams.length ? await fromField(rules, lacksTeam) : [];
    const input = (value) => h("input", { defaultValue: value ?? "", dir: "auto", autocomplete: "off" });
    const attributes = [
      ...segments.flatMap((each) => each.split("+")),
      ...show,
      ...Object.keys(profile.attrs),
    ];
    const attrs = [...new Set(attributes)].map((each) => [each, input(profile.attrs[each])]);
    const name = input(profile.name);
    const choices = ["public", "anonymous", "private"].map((each) => [each, capitalized(each)]);
    const visibility = select(choices, profile.visibility);

    // Only what was changed is sent, so that a save never undoes what someone else changed meanwhile.
    const changed = ({ value, defaultValue }) => (value === defaultValue ? undefined : value.trim() || null);
    const isTeam = ([each]) => teams.includes(each);

    /** A date alone dates the teams that the player is in. */
    function teamsToSet() {
      const edited = attrs.filter(isTeam).filter(([, control]) => changed(control) !== undefined);
      return edited.length ? edited : attrs.filter(isTeam).filter(([, { value }]) => value && since());
    }

    async function work() {
      const others = attrs.filter((each) => !isTeam(each));
      const changes = {
        name: changed(name),
        attrs: Object.fromEntries(others.map(([each, control]) => [each, changed(control)])),
        visibility: visibility.value === profile.visibility ? undefined : visibility.value,
      };
      await edit(path`v1/players/${profile.player}`, changes, { game });
      let isOvertaken = false;
      for (const [each, { value }] of teamsToSet())
        if (await setTeam(rules, profile, each, value.trim() || null, since())) isOvertaken = true;
      toast(["The player is saved. ", isOvertaken && OVERTAKEN]);
      reload();
    }

    return {
      title: ["Edit ", bdi(nameOf(profile))],
      verb: "Save",
      work,
      content: [
        field("Name", name),
        attrs.map(([each, control]) => field(capitalized(each), control)),
        from,
        field(
          "Visibility",
          visibility,
          "The public sees an anonymous player's score, and nothing of a private one.",
        ),
      ],
    };
  });
