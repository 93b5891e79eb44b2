// A league's promotion and relegation zones, as a column of a group's table and as its key.

import { h } from "./dom.js";

const ZONES = {
  promote: { kind: "up", arrow: "▲", open: "Promotion zone", finished: "Promoted" },
  demote: { kind: "down", arrow: "▼", open: "Relegation zone", finished: "Relegated" },
};

function arrow(name, state) {
  const zone = ZONES[name];
  return zone && h(`span.move.${zone.kind}`, { role: "img", ariaLabel: zone[state] }, zone.arrow);
}

/** Null if nobody on the page is in a zone. */
export const zoneColumn = ({ entries, state }) =>
  entries.some(({ zone }) => zone in ZONES)
    ? { kind: "movement", title: "Zone", cell: ({ zone }) => arrow(zone, state) }
    : null;

export const zoneKey = ({ entries, state }) =>
  Object.keys(ZONES)
    .filter((zone) => entries.some((entry) => entry.zone === zone))
    .map((zone) => h("small", arrow(zone, state), " ", ZONES[zone][state]));
