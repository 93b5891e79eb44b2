// Reading a number as the pages write it. What cannot be read is left for the server to refuse.

// The server writes a score with a unit in English, and the browser writes the others in its own language.
const STYLES = ["en", []].map((locale) => {
  const parts = new Intl.NumberFormat(locale).formatToParts(1234567.5);
  return ["group", "decimal"].map((kind) => parts.find(({ type }) => type === kind).value.replace(/\s/, " "));
});

function readAs(text, [group, point]) {
  const whole = String.raw`\d+|[1-9]\d{0,2}(?:[${group}]\d{2,3})*[${group}]\d{3}`;
  const isWellFormed = new RegExp(String.raw`^-?(?:${whole})(?:[${point}]\d+)?$`).test(text);
  return isWellFormed ? text.replaceAll(group, "").replace(point, ".") : null;
}

/** "12,000" as "12000". Where it could also be a fraction, it is one if the board has `decimals`. */
export function plainNumber(typed, decimals) {
  if (!typed) return typed;
  const text = typed.replace(/\s/g, " ").replace("−", "-");
  const readings = STYLES.map((style) => readAs(text, style)).filter(Boolean);
  return readings.find((each) => each.includes(".") === decimals > 0) ?? readings[0] ?? typed;
}

export function plainScore(typed, { format, unit, decimals }) {
  const without = (text, end) => (end && text.endsWith(end) ? text.slice(0, -end.length).trim() : text);
  const text = without(without(typed, unit), format === "percent" && "%");
  if (format !== "duration") return plainNumber(text, decimals);
  const dottedTime = decimals ? /^\d+(\.[0-5]\d){2}$/ : /^\d+([.,][0-5]\d){1,2}$/;
  if (dottedTime.test(text)) throw new Error(`Write a time with colons: ${text.replace(/[.,]/g, ":")}.`);
  return text;
}
