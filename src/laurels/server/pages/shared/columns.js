// The columns that a board's rules call for: a club, rounds, wins and losses, or the gap to the leader.

import { bdi } from "./dom.js";
import { capitalized, number, segmentName, written } from "./words.js";
import { gap } from "./gaps.js";

// An address or a file's name, such as an avatar's, is for programs to read.
const PICTURE = /^(https?|data):|\.(png|jpe?g|gif|svg|webp|avif)$/i;
const inOrder = new Intl.Collator([], { numeric: true }).compare;

/** Details cost the server more, so they are read only where they are used. */
export const needsDetails = ({ metrics, sum_over, order }) =>
  metrics.length > 0 || sum_over === "part" || (sum_over === "day" && order === "asc");

const column = (kind, name, cell) => ({ kind, title: bdi(capitalized(name)), cell });

export function attributeColumns(entries, { show }) {
  const isText = (name) => entries.some(({ attrs }) => attrs?.[name] && !PICTURE.test(attrs[name]));
  const cell = (name, value) => typeof value === "string" && bdi(segmentName(name, value));
  return show
    .filter(isText)
    .map((name) => column("attribute", name, ({ attrs }) => cell(name, attrs?.[name])));
}

export function detailColumns(entries, { metrics, sum_over, format }) {
  const parts =
    sum_over === "part" ? new Set(entries.flatMap((entry) => Object.keys(entry.parts ?? {}))) : [];
  const figure = (name, field, write) =>
    column("detail", name, ({ [field]: figures }) =>
      Object.hasOwn(figures ?? {}, name) ? write(figures[name]) : field === "metrics" && figures ? "0" : "–",
    );
  return [
    ...metrics.map((name) => figure(name, "metrics", number)),
    ...[...parts].sort(inOrder).map((name) => figure(name, "parts", (score) => written(score, format))),
  ];
}

export const columnsOf = (entries, scoring) => [
  ...attributeColumns(entries, scoring),
  ...detailColumns(entries, scoring),
];

export const gapColumn = (leader, scoring) =>
  column("gap", "gap", (entry) => gap(entry, leader, scoring)?.replace(/^./, "+$&"));
