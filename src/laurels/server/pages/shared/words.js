// Spelling scores, times, windows and segments for people.

const formats = [];

/** "1.50" as the digits "150" and 2 decimals. */
export function digitsOf(value) {
  const [, whole, fraction = "", exponent = 0] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(value);
  const decimals = fraction.length - exponent;
  return { digits: whole + fraction + "0".repeat(Math.max(0, -decimals)), decimals: Math.max(0, decimals) };
}

/** Digit for digit, with as many decimals as the server wrote. Intl takes text without making a float. */
export function number(value) {
  const decimals = Math.min(20, digitsOf(value).decimals);
  formats[decimals] ??= new Intl.NumberFormat([], {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
  });
  return formats[decimals].format(String(value));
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

/** Of an entry or a report. */
export const scoreOf = ({ score, display, outcome }) => display ?? (score == null ? outcome : number(score));

/** For a player without a rank: their outcome, unless that is shown in place of their score. */
export const rankOf = ({ rank, score, outcome }) => (rank ? number(rank) : (score != null && outcome) || "–");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const capitalized = (text) => text.replace(/^./u, (first) => first.toUpperCase());

export const moment = (at) => new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const nameOf = (entry) => entry.name ?? entry.player ?? "Anonymous";

/** "top 3%", rounded so that it never flatters. */
export function topShare(rank, total) {
  const percent = (100 * rank) / total;
  return `top ${number(percent < 1 ? Math.ceil(percent * 10) / 10 : Math.ceil(percent))}%`;
}

export function windowName(window) {
  const [, kind, days] = /^(last|streak)(\d+)d$/.exec(window) ?? [];
  if (kind) return kind === "last" ? `Last ${counted(Number(days), "day")}` : `${days}-day streak`;
  return window === "all" ? "All time" : capitalized(window);
}

export function periodName(window, period) {
  const date = (options) => new Date(period).toLocaleDateString([], { timeZone: "UTC", ...options });
  if (window === "all") return "All time";
  // A schedule names each season by its start, on the board's own clock.
  if (window === "season" && /^\d{4}-\d\d-\d\dT\d\d:\d\d$/.test(period))
    return new Date(`${period}Z`).toLocaleString([], {
      timeZone: "UTC",
      dateStyle: "medium",
      timeStyle: "short",
    });
  if (window === "season" || window === "yearly") return period;
  if (window === "weekly") return period.replace(/^(\d+)-W0?(\d+)$/, "Week $2, $1");
  if (window === "monthly") return date({ month: "long", year: "numeric" });
  return `${window === "daily" ? "" : "To "}${date({ dateStyle: "medium" })}`;
}

const regions = new Intl.DisplayNames([], { type: "region", fallback: "none" });
const FIRST_FLAG_LETTER = 0x1f1e6;

/** A country's code becomes its flag and name. Anything else stays as it is. */
export function segmentName(attribute, value) {
  const country = attribute.toLowerCase() === "country" && /^[A-Z]{2}$/.test(value) && regions.of(value);
  if (!country) return value;
  const flag = [...value].map((letter) => FIRST_FLAG_LETTER + letter.charCodeAt(0) - "A".charCodeAt(0));
  return `${String.fromCodePoint(...flag)}\u2002${country}`;
}

/** "country:FR" as ["country", "FR"]. The value may hold colons. */
export const segmentParts = (segment) => [segment.split(":")[0], segment.slice(segment.indexOf(":") + 1)];
