// Typing in a score, and correcting one.

import { path } from "../shared/api.js";
import { bdi, fill, h } from "../shared/dom.js";
import { capitalized, counted, number, scoreOf, written } from "../shared/words.js";
import { dialogAction, reasonField } from "./dialogs.js";
import { entrantsOf, meantPlayer, meantRound } from "./entrants.js";
import { profileOf } from "./profiles.js";
import { reportRoute, reportScore } from "./reports.js";
import { instantOf } from "./rule-pickers.js";
import { can, change, reload } from "./session.js";
import { endingAfter, finishedPeriods } from "./team-dates.js";
import { plainNumber, plainScore } from "./typed-numbers.js";
import { card, field, form, select, textInput, toast, typedIn } from "./widgets.js";

/** The fields of a result on this board, filled in from `report`. Returns them, and a function that reads them. */
function resultFields(rules, report = {}) {
  const { format, unit, decimals, weights, tiebreak: directions } = rules;
  const isTime = format === "duration";
  const score = textInput(isTime && report.score != null ? written(report.score, format) : report.score);
  const [outcome, tiebreak] = [report.outcome, [report.tiebreak ?? []].flat().join(", ")].map(textInput);
  const metrics = Object.keys({ ...weights, ...report.metrics }).map((name) => [
    name,
    textInput(report.metrics?.[name]),
  ]);
  const isList = Array.isArray(directions);

  function read() {
    if (typedIn(outcome)) return { outcome: typedIn(outcome) };
    if (!weights && !typedIn(score)) throw new Error("Give a score, or an outcome.");
    return {
      score: weights ? undefined : plainScore(typedIn(score), rules),
      tiebreak: isList ? typedIn(tiebreak)?.split(/\s*,\s*/) : plainNumber(typedIn(tiebreak), decimals),
      metrics: metrics.length
        ? Object.fromEntries(metrics.map(([name, input]) => [name, plainNumber(typedIn(input), decimals)]))
        : undefined,
    };
  }

  const fields = [
    !weights && field("Score", score, isTime ? "A time, such as 29:59." : unit && ["In ", bdi(unit), "."]),
    metrics.map(([name, input]) => field(capitalized(name), input)),
    directions && field("Tiebreak", tiebreak, isList && "Separate them with commas."),
    field("Outcome", outcome, "In place of a score, such as DNF."),
  ];
  return [fields, read];
}

/** A required field that offers what the board has. Returns its input, and the list. */
function suggesting(id) {
  const input = Object.assign(textInput(), { required: true, pattern: ".*\\S.*" });
  input.setAttribute("list", id);
  return [input, h("datalist", { id })];
}

/** The teams that a player is in now, as a report's `attrs`. */
async function presentTeams({ game, teams }, player) {
  const { attrs = {} } = (await profileOf(player, game)) ?? {};
  return Object.fromEntries(Object.entries(attrs).filter(([name]) => teams.includes(name)));
}

function whatWasAdded({ keep, sum_over }, status, standing = {}) {
  const { rank, total, improved } = standing;
  if (!rank) return "Added.";
  const place = `number ${number(rank)} of ${counted(total, "player")}`;
  if (keep !== "best" || improved || status === "duplicate") return `Added: ${place}.`;
  return `Added, but their ${sum_over ? "total" : "best"} is still ${scoreOf(standing)}: ${place}.`;
}

const KEPT_TEAMS =
  " A period since then has finished, so it counts for their team at that time, if they had one. " +
  "To date their team, edit the player.";

/** The form stays, ready for the next score of the same round, and `refresh` shows this one. */
export function addScoreCard(rules, refresh) {
  const { board, sum_over, windows, timezone, teams } = rules;
  const [[player, knownPlayers], [round, knownRounds]] = ["known-players", "known-rounds"].map(suggesting);
  const [name, time] = [textInput(), h("input", { type: "datetime-local" })];
  const team = select(Object.entries({ now: "Their present team", then: "Their team at that time" }), "now");
  const teamField = Object.assign(field("Counts for", team), { hidden: true });
  const [fields, result] = resultFields(rules);
  time.oninput = () => (teamField.hidden = !time.value || !teams.length);

  async function readEntrants() {
    const entrants = await entrantsOf(rules);
    fill(
      knownPlayers,
      entrants.players.map(({ player, name }) => h("option", { value: player }, name)),
    );
    fill(
      knownRounds,
      entrants.rounds.map((value) => h("option", { value })),
    );
    return entrants;
  }

  async function add(id) {
    const [report, at, entrants] = [{ ...result(), id }, typedIn(time), await readEntrants()];
    if (!(report.player = await meantPlayer(rules, entrants, typedIn(player)))) return;
    if (sum_over === "part" && !(report.part = await meantRound(entrants, typedIn(round)))) return;
    const namesTeam = !teamField.hidden && team.value === "now";
    const finished = namesTeam ? endingAfter(await finishedPeriods(rules), instantOf(at, timezone)) : [];
    const { status, standings, late } = await change("POST", path`v1/boards/${board}/scores`, {
      ...report,
      at,
      name: typedIn(name),
      attrs: namesTeam ? await presentTeams(rules, report.player) : undefined,
      backfill: Boolean(at) && can("admin"),
    });
    const why = late.length ? "its period has finished" : "no period is open";
    if (status === "held") toast("The score is held for review.");
    else if (status === "uncounted") toast(`Stored, but it counts nowhere: ${why}.`, "red");
    else toast([whatWasAdded(rules, status, Object.values(standings)[0]), finished.length > 0 && KEPT_TEAMS]);
    if (status === "held") return reload();
    round.defaultValue = report.part ?? "";
    editor.reset();
    teamField.hidden = true;
    player.focus();
    suggest();
    refresh();
  }

  // Adding a score reads them again, and shows any failure.
  const suggest = () => readEntrants().catch(() => {});
  const isDated = sum_over === "day" || windows.some((window) => window !== "all");
  const content = h(
    "div.fields",
    field("Player", player, "Their id, such as a bib."),
    field("Name", name, "Optional."),
    sum_over === "part" && field("Round", round, "It stays for the next score."),
    fields,
    isDated && [field("When", time, `In ${timezone} time. Empty: now.`), teamField],
  );
  const editor = form("Add score", add, content, knownPlayers, knownRounds);
  editor.addEventListener("focusin", suggest, { once: true });
  return card("Add a score", null, editor);
}

export const correctButton = (rules, report) =>
  dialogAction("button.quiet", "Correct", () => {
    const [[fields, result], [reason, why]] = [resultFields(rules, report), reasonField()];

    async function work() {
      const route = `${reportRoute(rules.board, report)}/correct`;
      await change("POST", route, { ...result(), reason: why() });
      toast("The score is corrected.");
      reload();
    }

    const effect = h(
      "p",
      `The ${reportScore(rules, report)} is voided. This counts in its place, in finished periods too.`,
      rules.freeze_at && " The public sees the change at once, unless this score came after the freeze.",
    );
    return { title: "Correct this score", work, content: [effect, fields, reason] };
  });
