// The banner: what is ranked, and whether it can still change.

import { bdi, fill } from "../shared/dom.js";
import { counted, moment, periodName, segmentName, segmentParts, windowName } from "../shared/words.js";
import { countDown } from "./countdown.js";
import { groupName } from "./league.js";
import { part } from "./place.js";

export function showTitle(title) {
  document.title = part("title").textContent = title;
}

export function showStatus(text) {
  if (part("status").textContent !== text) fill(part("status"), text).className = text.toLowerCase();
}

/** Returns a function that takes each page of the ranking. */
export function showHeading(outline, { period, segment }, signal) {
  const { window, current, upcoming, periods, scoring } = outline;
  const known = period ? [current, upcoming, ...periods].find((each) => each?.period === period) : current;
  let latest;
  const showState = () => latest && showStatus(stateOf(latest, known));
  showTitle(outline.title);
  countDown(part("countdown"), window, [known, !period && upcoming], signal, showState);
  part("notice").hidden = !outline.frozen;
  if (outline.frozen) {
    const since = moment(outline.frozen_at);
    fill(part("notice"), `These are the standings of ${since}. Later scores count, but are hidden for now.`);
  }
  if (!period && !current) {
    showStatus("");
    fill(part("facts"));
  }

  return (page) => {
    latest = page;
    showState();
    const facts = [
      /\dd$/.test(window) && windowName(window),
      periodName(window, page.period),
      segment && segmentName(...segmentParts(segment)),
      page.group && groupName(page),
      counted(page.total, "player"),
      scoring.order === "asc" && (scoring.format === "duration" ? "Fastest first" : "Lowest first"),
    ];
    fill(
      part("facts"),
      facts.filter(Boolean).map((fact, place) => [place > 0 && " · ", bdi(fact)]),
    );
  };
}

/** A period that has ended still takes late scores until it is finished. */
function stateOf({ frozen, state }, period) {
  if (frozen) return "Frozen";
  if (state === "finished") return "Final";
  if (period?.start && new Date(period.start) > Date.now()) return "Upcoming";
  return period?.end && new Date(period.end) <= Date.now() ? "Provisional" : "Live";
}
