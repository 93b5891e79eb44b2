// One player: their place, those next to them, and their rank over time.

import { noneIf, path, repeat } from "../shared/api.js";
import { bdi, fill, h } from "../shared/dom.js";
import { Standings } from "../shared/standings.js";
import { nameOf, number, segmentParts, topShare } from "../shared/words.js";
import { rankChart } from "./chart.js";
import { columnsOf } from "../shared/columns.js";
import { gap } from "../shared/gaps.js";
import { board, go, part, playerLink, read } from "./place.js";

const SPAN = 2;
const REFRESH_SECONDS = 2;

let kept = {};

export function showCard(outline, ranking, player, signal) {
  const { scoring } = outline;
  part("card").hidden = !player;
  if (!player) return;
  const subject = JSON.stringify([player, ranking, scoring]);
  if (subject !== kept.subject || !kept.summary.isConnected) kept = { subject, ...newCard(scoring) };
  const { summary, facts, table, chart } = kept;
  const route = (tail) => path`v1/boards/${board}/players/${player}` + tail;
  const showChart = rankChart(chart, outline, ranking, player, signal);

  function say(...words) {
    fill(summary, h("span.faint", words));
    facts.hidden = table.element.hidden = true;
  }

  async function refresh() {
    const page = await read(route("/around"), { ...ranking, span: SPAN }, signal).catch(noneIf("not_ranked"));
    const own = page
      ? page.entries.find((entry) => entry.player === player)
      : await read(route(""), ranking, signal).catch(noneIf("not_ranked"));
    const places = page ? await segmentPlaces(route(""), outline, ranking, signal) : [];
    showChart(page && own, page?.total);
    if (!own) return say("Nobody with the id “", bdi(player), "” is ranked here.");
    fill(
      summary,
      h("span.name", { dir: "auto" }, nameOf(own)),
      page ? placeOf(own, page, scoring) : noPlace(own),
    );
    const pairs = [...places, ...columnsOf([own], scoring).map(({ title, cell }) => [title, cell(own)])];
    fill(
      facts,
      pairs.map(([title, value]) => h("div", h("dt", title), h("dd", value))),
    ).hidden = !pairs.length;
    table.element.hidden = !page;
    table.show(page?.entries ?? []);
    table.mark(player);
  }

  // What is on the card stays through a lost connection, of which the banner tells.
  const showProblem = ({ message }) => signal.aborted || summary.hasChildNodes() || say(message);
  repeat(REFRESH_SECONDS, signal, () => refresh().catch(showProblem));
}

/** A title and a place for each of the player's own segments, such as a runner's age group. */
async function segmentPlaces(route, { segments }, { window, period, segment = "" }, signal) {
  async function placeIn(attribute) {
    const own = await read(route, { window, period, segment: attribute }, signal).catch(noneIf("not_ranked"));
    const title = ["Place by ", bdi(attribute.replaceAll("+", " and "))];
    return own?.rank && [title, `#${number(own.rank)} of ${number(own.total)}`];
  }
  const others = segments.filter((attribute) => attribute !== segmentParts(segment)[0]);
  return (await Promise.all(others.map(placeIn))).filter(Boolean);
}

function newCard(scoring) {
  const [summary, facts, chart] = [
    h("p.summary"),
    h("dl.facts", { hidden: true }),
    h("figure", { hidden: true }),
  ];
  const table = new Standings("Neighbours", playerLink, scoring);
  const onclick = () => {
    go({ player: "" });
    part("search").querySelector("button").focus();
  };
  fill(
    part("card"),
    h("button.quiet.close", { ariaLabel: "Close", onclick }, "×"),
    summary,
    facts,
    table.element,
    chart,
  );
  return { summary, facts, table, chart };
}

const placeOf = (own, { total, entries }, scoring) => [
  h("b", `#${number(own.rank)}`),
  h("span.faint", ` of ${number(total)} `),
  own.rank <= total / 2 && h("span.tag.green", topShare(own.rank, total)),
  h("small", distance(own, entries, scoring)),
];

const noPlace = ({ outcome }) => [
  h("b", bdi(outcome ?? "No rank yet")),
  !outcome && h("small", "More scores are needed to qualify."),
];

function distance(own, entries, scoring) {
  const withUnit = (text) => [h("strong", text), scoring.unit && [" ", bdi(scoring.unit)]];
  const ahead = entries.findLast((entry) => entry.rank < own.rank);
  if (ahead) {
    const behind = gap(own, ahead, scoring);
    return (
      behind !== null && [behind ? [withUnit(behind), " behind"] : "Level with", ` #${number(ahead.rank)}`]
    );
  }
  if (entries.some((entry) => entry !== own && entry.rank === own.rank)) return "Shares this place";
  const lead = gap(entries[1], own, scoring);
  return lead !== null && (lead ? ["Leads by ", withUnit(lead)] : "Leads on the tiebreak");
}
