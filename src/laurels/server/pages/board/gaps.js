// The distance between two scores, worked out exactly and written as the board writes scores.

import { digitsOf, number } from "../shared/words.js";

const MOST_DECIMALS = 9;

const unitsOf = ({ digits, decimals }) => BigInt(digits) * 10n ** BigInt(MOST_DECIMALS - decimals);

const partsOf = ({ parts = {} }) => Object.keys(parts).length;

/** How far `entry` is behind `ahead`: "" if they are level, and null if their scores do not compare. */
export function gap(entry, ahead, { order, format, sum_over }) {
  if (!entry?.rank || !ahead?.rank) return null;
  // A total time over fewer stages says nothing about who is faster.
  if (order === "asc" && sum_over && partsOf(entry) !== partsOf(ahead)) return null;
  const [own, other] = [digitsOf(entry.score), digitsOf(ahead.score)];
  const units = (unitsOf(own) - unitsOf(other)) * (order === "asc" ? 1n : -1n);
  if (units <= 0n) return units ? null : "";
  const digits = String(units).padStart(MOST_DECIMALS + 1, "0");
  const whole = digits.slice(0, -MOST_DECIMALS);
  const decimals = digits.slice(-MOST_DECIMALS).slice(0, Math.max(0, own.decimals, other.decimals));
  return written(whole + (decimals && `.${decimals}`), format);
}

/** A number as the server would display it, without the unit. */
export function written(score, format) {
  if (format !== "duration") return number(score) + (format === "percent" ? "%" : "");
  const { digits, decimals } = digitsOf(score);
  const [units, second] = [BigInt(digits.replace("-", "")), 10n ** BigInt(decimals)];
  const seconds = units / second;
  const padded = (value, width = 2) => String(value).padStart(width, "0");
  const minutes = seconds < 3600n ? seconds / 60n : `${seconds / 3600n}:${padded((seconds / 60n) % 60n)}`;
  const fraction = decimals ? `.${padded(units % second, decimals)}` : "";
  return `${digits.startsWith("-") ? "-" : ""}${minutes}:${padded(seconds % 60n)}${fraction}`;
}
