// A board's standings, with the spread of its scores.

import { address, noneIf, path, repeat } from "../shared/api.js";
import { empty, fill, h } from "../shared/dom.js";
import { pickers } from "../shared/pickers.js";
import { Standings } from "../shared/standings.js";
import { counted, number } from "../shared/words.js";
import { boardFrame, playerLink } from "./boards.js";
import { BUCKETS, distribution } from "./charts.js";
import { download } from "./download.js";
import { Fields } from "./fields.js";
import { freezeCard } from "./freeze.js";
import { searchForm } from "./players.js";
import { can, change, read, reload } from "./session.js";
import { action, card, figures, form, go, pager, toast } from "./widgets.js";

const ROWS = 20;
const REFRESH_SECONDS = 2;

export async function standingsView(chosen, signal) {
  const { board, window, period, segment, offset } = chosen;
  const route = path`v1/boards/${board}`;
  const ranking = { window, period, segment };
  const readBoth = () =>
    Promise.all([
      read(`${route}/top`, { ...ranking, limit: ROWS, offset }),
      read(`${route}/histogram`, { ...ranking, buckets: BUCKETS }).catch(noneIf("compacted")),
    ]);
  const [[rules, frame], outline] = await Promise.all([
    boardFrame(board, "standings"),
    read(`${route}/periods`, { window }),
  ]);

  const table = new Standings("Standings", playerLink(board, ranking), rules);
  const [leaders, spread, foot] = [h("section.card"), h("div"), h("div.foot")];
  let shownTotal;
  function show([{ entries, total, unranked = 0, state }, histogram]) {
    // A compacted period still counts everyone, but holds only its best.
    const listed = histogram ? total + unranked : Math.min(total, rules.history);
    table.show(entries);
    if (!total && !unranked) fill(leaders, noScores(route));
    else if (!leaders.contains(table.element)) fill(leaders, table.element, foot);
    if (listed !== shownTotal) fill(foot, pager((shownTotal = listed), ROWS));
    const facts = figures([
      ["Players", number(total)],
      ["Period", state === "open" ? "Open" : "Finished"],
    ]);
    const compacted = h(
      "p.padded.faint",
      "Its reports are past their days to keep. Only the leaders remain.",
    );
    fill(spread, facts, histogram ? total > 0 && distribution(histogram.buckets) : compacted);
  }
  const showProblem = ({ message }) => fill(leaders, empty("No standings to show", h("p", message)));
  const refresh = () => readBoth().then(show, showProblem);
  await refresh();
  setTimeout(() => repeat(REFRESH_SECONDS, signal, refresh), REFRESH_SECONDS * 1000);

  const choose = (changes) => go({ ...chosen, ...changes, offset: "" });
  const downloads = ["csv", "html"].map((format) =>
    action("button.quiet", format.toUpperCase(), () => download(board, { ...ranking, format })),
  );
  return [
    frame,
    h(
      "div.toolbar.spread",
      h("div.toolbar", pickers(outline, chosen, read, choose)),
      searchForm(board, ranking),
    ),
    h(
      "div.split",
      leaders,
      h(
        "div.stack",
        card("Scores", [h("small", "Download"), downloads], spread),
        can("write") && !rules.weights && scoreForm(rules),
        freezeCard(rules),
      ),
    ),
  ];
}

function noScores(route) {
  const command = `curl -H "Authorization: Bearer $KEY" \\\n  "${address(`${route}/scores`)}" \\\n  -d '{"player": "ada", "score": 120, "id": "match-1"}'`;
  return empty(
    "No scores here yet",
    h("p", "Add one here, import a file, or send one from your back end."),
    h("pre", command),
  );
}

function scoreForm({ board, format, sum_over, tiebreak }) {
  const properties = {
    player: { type: "string" },
    score: { type: format === "number" ? "number" : "string" },
    ...(sum_over === "part" && { part: { type: "string" } }),
    ...(tiebreak && {
      tiebreak: Array.isArray(tiebreak) ? { type: "array", items: {}, nullable: true } : { type: "number" },
    }),
    outcome: { type: "string", description: "In place of a score, such as DNF." },
  };
  const fields = new Fields({ properties, required: ["player"] });

  async function add(id) {
    const { status, standings } = await change("POST", path`v1/boards/${board}/scores`, {
      ...fields.filled(),
      id,
    });
    const [{ rank, total } = {}] = Object.values(standings);
    if (status === "held") toast("The score is held for review.");
    else if (status === "uncounted") toast("Stored, but it counts nowhere: no period is open.", "red");
    else toast(rank ? `Added: number ${number(rank)} of ${counted(total, "player")}.` : "Added.");
    reload();
  }

  return card("Add a score", null, form("Add score", add, fields.grid(fields.rest())));
}
