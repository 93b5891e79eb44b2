// JSON that keeps every digit. `JSON.parse` rounds long numbers, and `JSON.stringify` refuses a bigint.

import { LaurelsError } from "./errors.js";
import { newId } from "./values.js";

// A double holds any 15 digits.
const LONG_NUMBER = /\d[\d.]{15}/;
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

export function parse(text: string): unknown {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  // Long numbers pass through the parser as strings, behind a mark that no other string can have.
  const mark = newId();
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') || fitsNumber(token) ? token : `"${mark}${token}"`,
  );
  return JSON.parse(marked, (_, value) => {
    if (typeof value !== "string" || !value.startsWith(mark)) return value;
    const digits = value.slice(mark.length);
    return isWhole(digits) ? BigInt(digits) : digits;
  });
}

function isWhole(token: string): boolean {
  return /^-?\d+$/.test(token);
}

function fitsNumber(token: string): boolean {
  const near = Number(token);
  if (isWhole(token)) return Number.isSafeInteger(near);
  // Such a number could not be sent back, as `checkNumber` would take it for a rounded one.
  if (Math.abs(near) > Number.MAX_SAFE_INTEGER && !/e/i.test(token)) return false;
  return significantDigits(token) === significantDigits(String(near));
}

function significantDigits(token: string): string {
  return token.replace(/e.*|[-.]/gi, "").replace(/^0+|0+$/g, "");
}

/** Refuses a number that JSON cannot hold, or that JavaScript may already have rounded. */
export function checkNumber(value: number, field: string, mayBeRounded = false): void {
  if (!Number.isFinite(value)) {
    throw new LaurelsError("invalid", `\`${field}\` is ${value}. Send a finite number.`);
  }
  if (!mayBeRounded && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw new LaurelsError(
      "invalid",
      `\`${field}\` is past 2^53, where a number loses digits. Send it as a bigint or a string.`,
    );
  }
}

/** Refuses half of a surrogate pair, which has no UTF-8 form. */
export function checkText(value: string, field: string): void {
  if (/\p{Surrogate}/u.test(value)) {
    throw new LaurelsError(
      "invalid",
      `\`${field}\` holds half of a character, such as a cut emoji. Send whole ones.`,
    );
  }
}

export function stringify(value: unknown, field = "", isFreeForm = false): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") checkNumber(value, field, isFreeForm);
  if (typeof value === "string") checkText(value, field);
  if (typeof value !== "object" || value === null || "toJSON" in value)
    return JSON.stringify(value) ?? "null";
  if (Array.isArray(value)) return `[${Array.from(value, (item) => stringify(item, field, isFreeForm))}]`;
  const members = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([name, item]) => `${JSON.stringify(name)}:${stringify(item, name, isFreeForm || name === "meta")}`);
  return `{${members}}`;
}
