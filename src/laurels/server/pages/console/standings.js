// A board's standings, with the spread of its scores.

import { address, noneIf, path, repeat } from "../shared/api.js";
import { detailColumns, needsDetails } from "../shared/columns.js";
import { empty, fill, h } from "../shared/dom.js";
import { pickers } from "../shared/pickers.js";
import { Standings } from "../shared/standings.js";
import { number } from "../shared/words.js";
import { boardFrame, playerLink } from "./boards.js";
import { BUCKETS, distribution } from "./charts.js";
import { download } from "./download.js";
import { freezeCard } from "./freeze.js";
import { searchForm } from "./players.js";
import { addScoreCard } from "./score-forms.js";
import { can, read } from "./session.js";
import { action, card, figures, go, pager } from "./widgets.js";

const ROWS = 20;
const REFRESH_SECONDS = 2;

export async function standingsView(chosen, signal) {
  const { board, window, period, segment, offset } = chosen;
  const route = path`v1/boards/${board}`;
  const ranking = { window, period, segment };
  const [[rules, frame], outline] = await Promise.all([
    boardFrame(board, "standings"),
    read(`${route}/periods`, { window }),
  ]);
  const details = needsDetails(outline.scoring) || "";
  const readBoth = () =>
    Promise.all([
      read(`${route}/top`, { ...ranking, details, limit: ROWS, offset }),
      read(`${route}/histogram`, { ...ranking, buckets: BUCKETS }).catch(noneIf("compacted")),
    ]);

  const table = new Standings("Standings", playerLink(board, ranking), rules);
  const shownTable = details ? h("div.scroller.rounds", table.element) : table.element;
  const [leaders, spread, foot] = [h("section.card"), h("div"), h("div.foot")];
  let shownTotal;
  function show([{ entries, total, unranked = 0, state }, histogram]) {
    // A compacted period still counts everyone, but holds only its best.
    const listed = histogram ? total + unranked : Math.min(total, rules.history);
    table.show(entries, detailColumns(entries, outline.scoring));
    if (!total && !unranked) fill(leaders, noScores(route));
    else if (!leaders.contains(table.element)) fill(leaders, shownTable, foot);
    if (listed !== shownTotal) fill(foot, pager((shownTotal = listed), ROWS));
    const facts = figures([
      ["Players", number(total)],
      ["Period", state === "open" ? "Open" : "Finished"],
    ]);
    const compacted = h(
      "p.padded.faint",
      "Its reports are past their days to keep. Only the leaders remain.",
    );
    fill(spread, facts, histogram ? total > 0 && distribution(histogram.buckets, rules.format) : compacted);
  }
  const showProblem = ({ message }) => fill(leaders, empty("No standings to show", h("p", message)));
  const refresh = () => readBoth().then(show, showProblem);
  await refresh();
  setTimeout(() => repeat(REFRESH_SECONDS, signal, refresh), REFRESH_SECONDS * 1000);

  const choose = (changes) => go({ ...chosen, ...changes, offset: "" });
  const files = { CSV: { table: true }, HTML: { format: "html" }, "Raw data": { format: "csv" } };
  const downloads = Object.entries(files).map(([label, file]) =>
    action("button.quiet", label, () => download(board, { ...ranking, ...file })),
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
        can("write") && addScoreCard(rules, refresh),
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
