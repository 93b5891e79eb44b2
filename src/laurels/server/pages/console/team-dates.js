// Putting a player in a team, and saying from when. A score counts for the team that they were in at its time.

import { path } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { counted, periodName } from "../shared/words.js";
import { instantOf } from "./rule-pickers.js";
import { MOST_ROWS, can, edit, read } from "./session.js";
import { field } from "./widgets.js";

const BEGINNING = "1970-01-01T00:00:00Z";
const TIME_RANGE = { min: "1970-01-02T00:00", max: "9997-12-31T00:00" };
const NAMED_PERIODS = 3;

/** The board's finished periods, in all its windows. */
export async function finishedPeriods({ board, windows }) {
  const outlines = await Promise.all(
    windows.map((window) => read(path`v1/boards/${board}/periods`, { window, limit: MOST_ROWS })),
  );
  return outlines.flatMap(({ window, periods }) =>
    periods.filter(({ state }) => state === "finished").map((period) => ({ ...period, window })),
  );
}

export const endingAfter = (periods, instant) =>
  periods.filter(({ end }) => Date.parse(end) > Date.parse(instant));

function revision(cause, periods) {
  const names = periods.slice(0, NAMED_PERIODS).map(({ window, period }) => periodName(window, period));
  if (periods.length > NAMED_PERIODS) names.push("…");
  const count = counted(periods.length, "finished period");
  return `${cause} revises the teams of ${count}, if they played then: ${names.join("; ")}.`;
}

/** Returns the field, and a function that reads it. Without `mayBeFirst`, an empty one revises nothing. */
export async function fromField(rules, mayBeFirst = true) {
  if (!can("admin")) {
    const limit = "This counts from now on. Only an admin key can give a team their earlier scores.";
    return [h("p", limit), () => undefined];
  }
  const finished = await finishedPeriods(rules);
  const warning = h("p.notice", { role: "status" });
  const since = () =>
    input.value && input.validity.valid ? instantOf(input.value, rules.timezone) : undefined;
  function warn() {
    const revised = since() || mayBeFirst ? endingAfter(finished, since() ?? BEGINNING) : [];
    fill(warning, revision(since() ? "This date" : "A first team", revised)).hidden = !revised.length;
  }
  const input = h("input", { type: "datetime-local", ...TIME_RANGE, oninput: warn });
  warn();
  const help =
    `In ${rules.timezone} time. Empty: a first team gets all their scores so far, ` +
    "and a move counts from now. It holds on every board of the game.";
  return [[field("In the team from", input, help), warning], since];
}

/** Resolves to whether a later change of team stands, so that `team` holds before it, and again from now. */
export async function setTeam({ game }, profile, attribute, team, from) {
  const isFirst = team && !profile.attrs[attribute] && can("admin");
  const since = from ?? (isFirst ? BEGINNING : undefined);
  const put = (more) =>
    edit(path`v1/players/${profile.player}`, { attrs: { [attribute]: team }, ...more }, { game });
  const { attrs } = await put({ since });
  const isOvertaken = (attrs[attribute] ?? null) !== team;
  if (isOvertaken) await put();
  return isOvertaken;
}

export const OVERTAKEN = "Scores between a later change of team and now stay where they were.";
