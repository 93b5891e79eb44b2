// Controls for the rules that are awkward to type: windows, zones, dates, lengths of time and schedules.

import { fill, h, refill } from "../shared/dom.js";
import { capitalized, windowName } from "../shared/words.js";
import {
  WEEK,
  labelled,
  menuControl,
  namedOnce,
  rowsControl,
  suggestingControl,
  timeControl,
} from "./fields.js";

const USUAL_WINDOWS = ["all", "daily", "weekly", "monthly", "yearly", "season", "last7d", "last30d"];
const LONGEST_WINDOW_DAYS = 90;
const UNIT_SECONDS = { days: 86400, hours: 3600, minutes: 60, seconds: 1 };
const TIEBREAKS = ["First", "Second", "Third", "Fourth"];
const DAY_MS = 86_400_000;

const cell = (label, control) => labelled(label, {}, control);
const group = (element, value) => ({ element, value, isGroup: true });

function inputControl(type, value, more) {
  const element = h("input", { type, value: value ?? "", ...more });
  return { element, value: () => element.value || null };
}

export function windowsControl(windows) {
  let chosen = [...windows];
  const offered = new Set([...USUAL_WINDOWS, ...windows]);
  const boxes = h("div.ticks");
  const first = h("select", { onchange: () => choose([first.value, ...chosen]) });

  function choose(list) {
    chosen = [...new Set(list)];
    chosen.forEach((window) => offered.add(window));
    refill(boxes, [...offered].map(box));
    const options = chosen.map((value) => h("option", { value }, windowName(value)));
    fill(first, options);
  }

  function box(window) {
    const checked = chosen.includes(window);
    const onchange = () => choose(checked ? chosen.filter((each) => each !== window) : [...chosen, window]);
    return h("label", h("input", { type: "checkbox", checked, onchange }), windowName(window));
  }

  const days = Array.from({ length: LONGEST_WINDOW_DAYS - 1 }, (_, at) => at + 2);
  const rolling = ["last", "streak"].flatMap((kind) => days.map((count) => `${kind}${count}d`));
  const more = menuControl([["", "—"], ...rolling.map((window) => [window, windowName(window)])]);
  // A button, because arrow keys would otherwise add every window that they pass.
  const add = () => more.value() && choose([...chosen, more.value()]);
  more.extra = h("button", { type: "button", onclick: add }, "Add window");
  choose(chosen);
  const menus = h("div.cells.paired", cell("Shown first", { element: first }), cell("Another window", more));
  return group([boxes, menus], () => {
    if (!chosen.length) throw new Error("Tick at least one.");
    return chosen;
  });
}

/** Takes a city alone, in any case. The server may know names that the browser does not. */
export function zoneControl(zone) {
  const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")];
  return suggestingControl(zones, zone, (typed) => {
    const wanted = `/${typed.toLowerCase().replaceAll(" ", "_")}`;
    const known = typed !== zone && zones.find((each) => `/${each.toLowerCase()}`.endsWith(wanted));
    return known || typed;
  });
}

export function secondsControl(seconds) {
  const [unit, size] = Object.entries(UNIT_SECONDS).find(([, size]) => seconds && seconds % size === 0) ?? [
    "hours",
    3600,
  ];
  const amount = inputControl("number", seconds && seconds / size, { min: 0, step: "any" });
  const units = menuControl(
    Object.keys(UNIT_SECONDS).map((each) => [each, each]),
    unit,
  );
  units.element.ariaLabel = "Unit of time";
  const value = () => amount.value() && Math.round(amount.value() * UNIT_SECONDS[units.value()]);
  return { element: amount.element, extra: units.element, value };
}

export function tiebreakControl(rule) {
  const choices = Object.entries({ "": "None", desc: "Higher wins", asc: "Lower wins" });
  const menus = TIEBREAKS.map((_, at) => menuControl(choices, [rule].flat()[at]));
  const cells = menus.map((menu, at) => cell(`${TIEBREAKS[at]} tiebreak`, menu));
  return group(h("div.cells", cells), () => {
    const directions = menus.map((menu) => menu.value()).filter(Boolean);
    // With a list, even of one, reports must send lists.
    return directions.length > (Array.isArray(rule) ? 0 : 1) ? directions : (directions[0] ?? null);
  });
}

export const daysAfter = (date, days) =>
  new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);

/** [date, time] on the clocks of `zone`. A plain date has no time. */
export function wallClock(moment, timeZone) {
  const isInstant = /:\d\d.*(Z|[+-]\d\d:?\d\d)$/i.test(moment);
  // Swedish writes dates and times as ISO 8601 does.
  const local = isInstant ? new Date(moment).toLocaleString("sv", { timeZone }) : moment;
  return [local.slice(0, 10), local.slice(11, 16) || null];
}

/** The instant at which the zone's clocks show `local`, such as 2027-01-08T18:00. */
export function instantOf(local, timeZone) {
  const asUtc = Date.parse(`${local}Z`);
  const offsetAt = (time) =>
    Date.parse(`${wallClock(new Date(time).toISOString(), timeZone).join("T")}Z`) - time;
  return new Date(asUtc - offsetAt(asUtc - offsetAt(asUtc))).toISOString();
}

/** The pickers show no seconds or offset, so a moment that is left alone keeps its own spelling. */
export const momentControl = (zone) => (moment) => {
  const [date, time] = moment ? wallClock(moment, zone) : [];
  const shown = date ? `${date}T${time ?? "00:00"}` : null;
  const { element, value } = inputControl("datetime-local", shown);
  return { element, value: () => (value() === shown ? moment : value()) };
};

export const dateControl = (date) => inputControl("date", date, { max: "9997-12-31" });
const SEASON = {
  properties: {
    name: { type: "string", label: "Season name" },
    first: { control: dateControl, label: "First day" },
    from: { control: timeControl, label: "From (optional)" },
    last: { control: dateControl, label: "Last day" },
    until: { control: timeControl, label: "Until (optional)" },
  },
  required: ["name", "first", "last"],
};

/** People name a season's last day. The server wants the first moment after it. */
export const seasonsControl = (zone) => (seasons) => {
  const boundsOf = ({ first, from, last, until }) => ({
    start: from ? `${first}T${from}` : first,
    end: until ? `${last}T${until}` : daysAfter(last, 1),
  });
  const shown = seasons.map(({ name, start, end }) => {
    const [[first, from], [last, until]] = [wallClock(start, zone), wallClock(end, zone)];
    return { name, first, from, last: until ? last : daysAfter(last, -1), until };
  });
  const rows = rowsControl(SEASON, shown);
  const seasonOf = (row) => {
    const bounds = boundsOf(row);
    const at = shown.findIndex(({ name }) => name === row.name);
    const kept = (bound) =>
      (at >= 0 && boundsOf(shown[at])[bound] === bounds[bound] ? seasons[at] : bounds)[bound];
    return { name: row.name, start: kept("start"), end: kept("end") };
  };
  return { ...rows, value: () => namedOnce(rows.value()).map(seasonOf) };
};

/** Daily and weekly schedules are picked. Any other is written for cron. */
export function scheduleControl(schedule) {
  const [, minute, hour, day] =
    /^(\d\d?) (\d\d?) \* \* (\*|mon|tue|wed|thu|fri|sat|sun)$/.exec(schedule?.cron) ?? [];
  const weekly = WEEK.map((name) => [name.slice(0, 3), `Every ${capitalized(name)}`]);
  const choices = [["", "Never"], ["*", "Every day"], ...weekly, ["cron", "By a cron line"]];
  const repeats = menuControl(choices, schedule && (day ?? "cron"));
  const time = timeControl(day ? `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` : "18:00");
  const cron = inputControl("text", schedule?.cron, { placeholder: "0 18 1 * *" });
  const hours = inputControl("number", schedule?.hours, { min: 0, step: "any" });
  const cells = [cell("Starts at", time), cell("Cron line", cron), cell("Hours that it lasts", hours)];
  repeats.element.onchange = () => {
    const [never, byCron] = [!repeats.value(), repeats.value() === "cron"];
    [never || byCron, !byCron, never].forEach((hidden, at) => (cells[at].hidden = hidden));
  };
  repeats.element.onchange();
  return group(h("div.cells", cell("Repeats", repeats), cells), () => {
    if (!repeats.value()) return null;
    const start = repeats.value() === "cron" ? cron.value() : time.value();
    if (!start || !hours.value()) throw new Error("Say when it starts, and how many hours it lasts.");
    const [hour, minute] = start.split(":").map(Number);
    const line = repeats.value() === "cron" ? start : `${minute} ${hour} * * ${repeats.value()}`;
    return { cron: line, hours: hours.value() };
  });
}
