// The form of a board's rules: how they are grouped, and what each is called and means.

import { h } from "../shared/dom.js";
import { capitalized } from "../shared/words.js";
import { Fields, WEEK, folded, openApi, suggestingControl } from "./fields.js";
import * as pickers from "./rule-pickers.js";

const GROUPS = [
  [
    "Scoring",
    "Which scores count, and how they are written",
    "keep order format decimals unit sum_over best_parts qualify weights",
  ],
  ["Ties", "Who ranks higher with an equal score", "ties tiebreak"],
  [
    "Calendar",
    "Windows, seasons, and when days begin",
    "windows timezone day_start week_start grace local_days seasons schedule",
  ],
  ["Groups", "Age groups, countries and teams", "segments teams show"],
  ["Tiers and rewards", "Labels and prizes for the best", "tiers settle_after"],
  ["Fair play", "What is refused or held for review", "min_score max_score review_beyond max_per_hour"],
  ["Event", "Members, attempts and a freeze", "entry max_members max_attempts freeze_at"],
  ["League", "Small groups with promotion and demotion", "league"],
  ["Storage", "How long reports are kept", "retain_days history"],
];

// Each rule's label and help, and the words for its choices.
const WORDS = {
  board: ["Name", "What addresses and commands call it. It cannot be changed."],
  title: ["Title", "Shown to people. Empty: the name."],
  game: ["Game", "Boards of one game share their players. It cannot be changed."],
  public: ["Public", "Anyone with the link can see the standings."],
  keep: [
    "Keep",
    "What counts when a player has several scores.",
    { best: "The best score", sum: "The sum of all scores", latest: "The latest score" },
  ],
  order: ["Order", "Races and golf put the lowest first.", { desc: "Highest first", asc: "Lowest first" }],
  format: [
    "Format",
    "How scores are typed and shown.",
    { number: "A number: 1,250", duration: "A time: 29:59", percent: "A percentage: 70%" },
  ],
  decimals: ["Decimals", "Digits after the point. Once there are scores, it can only be raised."],
  unit: ["Unit", "Shown after the score, such as steps."],
  sum_over: [
    "Add up",
    "Keeps one score for each round or day, and adds those up.",
    { "": "Nothing", part: "Rounds (parts)", day: "Days" },
  ],
  best_parts: ["Best rounds or days", "Only this many of a player's best add up. Empty: all."],
  qualify: ["Scores to qualify", "A player with fewer scores, rounds or days has no rank."],
  weights: ["Weights", "Makes the score from several numbers, such as 3 for each win and 1 for each draw."],
  ties: [
    "Equal scores",
    "This applies after any tiebreaks.",
    {
      first: "The earlier score wins",
      shared: "Share a rank: 1, 2, 2, 4",
      dense: "Share a rank: 1, 2, 2, 3",
    },
  ],
  tiebreak: ["Tiebreaks", "Further numbers that come with every score, compared in this order."],
  windows: ["Windows", "Each has its own standings. A daily one starts afresh every day."],
  timezone: ["Time zone", "Days, seasons and the freeze follow its clocks. Type a city."],
  day_start: ["Day starts at", "With 04:00, a score at 2 at night counts for the day before."],
  week_start: [
    "Week starts on",
    "The first day of the weekly window.",
    Object.fromEntries(WEEK.map((day) => [day, capitalized(day)])),
  ],
  grace: [
    "Wait for late scores",
    "How long a period takes scores after its end. Empty: an hour; three days with added-up or players' own days; none in a league.",
  ],
  local_days: ["Players' own days", "Each player's own time zone decides their day."],
  seasons: ["Seasons", "Named periods. The last day counts in full, unless you give it a time."],
  schedule: ["Schedule", "Seasons that recur, such as every weekend, in place of named ones."],
  segments: ["Segments", "Player attributes to rank within, such as country or gender+age."],
  teams: [
    "Teams",
    "Attributes that name a team, such as office. A score stays with the team that its player was in.",
  ],
  show: ["Shown attributes", "Attributes that anyone who sees a standing also gets, such as avatar."],
  tiers: [
    "Tiers",
    "Best first. Give each one of a score, a top rank or a top percent. A reward is text or JSON, and is awarded when a period is over. Only leagues have divisions.",
  ],
  settle_after: ["Wait before rewards", "Time to catch cheats after a period finishes."],
  min_score: ["Lowest score", "A score below this is refused. For a time, give seconds."],
  max_score: ["Highest score", "A score above this is refused. For a time, give seconds."],
  review_beyond: ["Review beyond", "A score better than this waits until you approve it."],
  max_per_hour: ["Reports an hour", "The most scores that a player may send in an hour."],
  entry: ["Entry", "Whose scores the board takes.", { anyone: "Anyone's", members: "Only members'" }],
  max_members: ["Most members", "How many players may join. Empty: no limit."],
  max_attempts: ["Attempts in a period", "How many scores a player may send. Empty: no limit."],
  freeze_at: ["Freeze at", "The public sees no scores from this time on, until you clear it."],
  league: [
    "League",
    "When a period of the first window ends, each group's best go up a division and its worst go down. Empty: no league.",
  ],
  retain_days: ["Days to keep reports", "Older reports are removed for good. Empty: keep them all."],
  history: ["Players kept in old periods", "How many leaders a period keeps once its reports are removed."],
  edition: ["Edition", "Which built-in rules apply. A new board has the latest."],
};
const eachRule = (pick) =>
  Object.fromEntries(Object.entries(WORDS).map(([name, words]) => [name, pick(words)]));

export const RULE_LABELS = eachRule(([label]) => label);
export const ruleWording = () => eachRule(([, help, choices]) => ({ help, choices }));

function wordingFor(zone, games) {
  const wording = ruleWording();
  const controls = {
    game: (game) => suggestingControl(games, game),
    windows: pickers.windowsControl,
    timezone: pickers.zoneControl,
    tiebreak: pickers.tiebreakControl,
    grace: pickers.secondsControl,
    settle_after: pickers.secondsControl,
    seasons: pickers.seasonsControl(zone),
    schedule: pickers.scheduleControl,
    freeze_at: pickers.momentControl(zone),
  };
  for (const [name, control] of Object.entries(controls)) wording[name].control = control;
  wording.tiers.cells = { name: { label: "Tier name" } };
  wording.weights.cells = { name: { label: "Metric" }, value: { label: "Weight" } };
  return wording;
}

/** Returns the fields, and their cards. The first card has each list of `first`; the rest are folded. */
export async function ruleForm(rules, first, games = []) {
  const schema = structuredClone((await openApi()).components.schemas.BoardRules);
  if (!rules.edition) delete schema.properties.edition;
  // Left empty, it is the key's game.
  delete schema.properties.game.default;
  const wording = wordingFor(rules.timezone ?? "UTC", games);
  const fields = new Fields({ ...schema, required: ["board"] }, rules, RULE_LABELS, wording);
  const grids = first.map((names) => fields.grid(names));
  const fold = (title, note, names) => names.length > 0 && folded(title, note, false, fields.grid(names));
  const groups = GROUPS.map(([title, note, names]) => {
    const left = names.split(" ").filter((name) => fields.rest().includes(name));
    return fold(title, note, left);
  });
  const more = fold("More", "The remaining rules", fields.rest("board", "game"));
  return [fields, [h("div.card.divided", grids), groups, more]];
}

/** `changes`, with the rules without which they would do nothing, or be refused. */
export function withImpliedRules(rules, changes) {
  const { windows, segments = [] } = { ...rules, ...changes };
  const needsSeasons = (changes.seasons?.length || changes.schedule) && !windows.includes("season");
  const newTeams = changes.teams?.filter((team) => !segments.includes(team)) ?? [];
  return {
    ...changes,
    ...(needsSeasons && { windows: [...windows, "season"] }),
    ...(newTeams.length && { segments: [...segments, ...newTeams] }),
  };
}
