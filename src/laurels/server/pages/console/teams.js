// A board's segments ranked as teams, and putting players in them.

import { path } from "../shared/api.js";
import { bdi, empty, h, switcher } from "../shared/dom.js";
import { pickers } from "../shared/pickers.js";
import { capitalized, counted, number, scoreOf, segmentName } from "../shared/words.js";
import { boardFrame } from "./boards.js";
import { dialogAction } from "./dialogs.js";
import { profileOf } from "./profiles.js";
import { can, edit, read, reload } from "./session.js";
import { OVERTAKEN, fromField, setTeam } from "./team-dates.js";
import { card, field, go, linesOf, link, pager, table, toast, withCode } from "./widgets.js";

const ROWS = 25;

export async function teamsView(chosen) {
  const { board, window, period, combine, offset } = chosen;
  const [[rules, frame], outline] = await Promise.all([
    boardFrame(board, "teams"),
    read(path`v1/boards/${board}/periods`, { window }),
  ]);
  const attribute = chosen.attribute ?? rules.teams[0] ?? rules.segments[0];
  const query = { window, period, combine, limit: ROWS, offset };
  const page = await read(path`v1/boards/${board}/segments/${attribute}`, query).catch((problem) => ({
    problem,
  }));
  const choose = (changes) => go({ ...chosen, ...changes, offset: "" });
  const row = (team) => [
    number(team.rank),
    link(
      "a",
      { view: "standings", board, window, period, segment: `${attribute}:${team.segment}` },
      bdi(segmentName(attribute, team.segment)),
    ),
    number(team.players),
    h("b.amount", scoreOf(team)),
  ];
  const attributes = rules.segments.map((each) => [each, capitalized(each)]);
  const combinations = Object.entries({ sum: "Total", mean: "Average" });
  const why = page.problem?.message ?? "A team is listed once one of its players has a score.";
  return [
    frame,
    h(
      "div.toolbar.spread",
      h("div.toolbar", pickers({ ...outline, segments: [] }, chosen, read, choose)),
      attributes.length > 1 &&
        switcher("Teams by", attributes, attribute, (each) => choose({ attribute: each })),
    ),
    card(
      "Teams",
      [
        page.combine && switcher("Combine", combinations, page.combine, (each) => choose({ combine: each })),
        can("write") && !attribute.includes("+") && assignButton(rules, attribute),
      ],
      page.total
        ? [table(["Rank", "Team", "Players", "Score"], page.entries.map(row)), pager(page.total, ROWS)]
        : empty("No teams to show", h("p", withCode(why))),
    ),
  ];
}

const NO_SUCH_PLAYER =
  "Nobody has this id yet. Add them with “Add members” on the Players tab, or add a score for them.";

const assignButton = (rules, attribute) =>
  dialogAction("button", "Assign players", async () => {
    const { game, teams } = rules;
    const team = h("input", { required: true, pattern: ".*\\S.*", dir: "auto", autocomplete: "off" });
    const list = h("textarea", { rows: 6, required: true, spellcheck: false });
    const [from, since] = teams.includes(attribute)
      ? await fromField(rules)
      : [h("p", "Their scores in the periods that have not ended go with them.")];
    let isOvertaken = false;

    async function assign(player) {
      const [profile, name] = [await profileOf(player, game), team.value.trim()];
      if (!profile) throw new Error(NO_SUCH_PLAYER);
      if (!since) await edit(path`v1/players/${player}`, { attrs: { [attribute]: name } }, { game });
      else if (await setTeam(rules, profile, attribute, name, since())) isOvertaken = true;
    }

    async function work() {
      const players = linesOf(list);
      for (const [index, player] of players.entries()) {
        await assign(player).catch(({ message }) => {
          throw new Error(`Stopped at “${player}”, after ${counted(index, "player")}. ${message}`);
        });
      }
      toast([`${counted(players.length, "player")} assigned. `, isOvertaken && OVERTAKEN]);
      reload();
    }

    return {
      title: "Put players in a team",
      verb: "Assign",
      work,
      content: [field("Team", team), field("Player ids", list, "One on each line."), from],
    };
  });
