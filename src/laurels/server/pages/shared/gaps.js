// The distance between two scores, worked out exactly and written as the board writes scores.

import { digitsOf, written } from "./words.js";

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
