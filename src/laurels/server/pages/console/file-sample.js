// A file's first rows, to show under its column menus. What gets stored is read by the server alone.

import { parseExact } from "../shared/api.js";
import { workbookRows } from "./workbook-sample.js";

const SAMPLE_BYTES = 1 << 18;
const SAMPLE_ROWS = 40;
const SEPARATORS = [",", ";", "\t", "|"];

/** Resolves to lists of cells, from the file's first line on. There are none if it cannot be read here. */
export async function firstRows(file, { encoding, sheet }) {
  try {
    const magic = String.fromCharCode(...new Uint8Array(await file.slice(0, 4).arrayBuffer()));
    if (magic === "PAR1") return [];
    if (magic === "PK\x03\x04") return await workbookRows(file, sheet, SAMPLE_ROWS, textOf);
    const text = await textOf(file, magic.startsWith("\x1f\x8b") && "gzip", SAMPLE_BYTES, encoding);
    return /^\s*[{[]/.test(text) ? jsonRows(text) : delimitedRows(text);
  } catch {
    return [];
  }
}

/** About the first `limit` bytes of a blob, unpacked. */
async function textOf(blob, packing, limit, encoding) {
  const reader = (
    packing ? blob.stream().pipeThrough(new DecompressionStream(packing)) : blob.stream()
  ).getReader();
  const decoder = new TextDecoder(encoding ?? "utf-8", { fatal: true });
  let text = "";
  while (text.length < limit) {
    const { done, value } = await reader.read();
    if (done) return text;
    text += decoder.decode(value, { stream: true });
  }
  await reader.cancel();
  return text.slice(0, limit);
}

function jsonRows(text) {
  const lines = () => text.trim().split("\n", SAMPLE_ROWS).map(parseExact);
  const objects = /^\s*\[/.test(text) ? parseExact(text).slice(0, SAMPLE_ROWS) : lines();
  const isPlain = ([, value]) => value === null || typeof value !== "object";
  const names = [
    ...new Set(
      objects.flatMap((each) =>
        Object.entries(each)
          .filter(isPlain)
          .map(([name]) => name),
      ),
    ),
  ];
  return [names, ...objects.map((each) => names.map((name) => String(each[name] ?? "")))];
}

/** The separator is the one that gives the most rows of one width, and then the widest. */
function delimitedRows(text) {
  const readings = SEPARATORS.map((separator) => {
    const rows = split(text, separator);
    const widths = rows.map((row) => row.length).filter((width) => width > 1);
    const fits = widths.map((width) => widths.filter((other) => other === width).length + 1 - 1 / width);
    return { rows, fit: Math.max(0, ...fits) };
  });
  return readings.toSorted((one, other) => other.fit - one.fit)[0].rows;
}

function split(text, separator) {
  const cells = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\r\n]*))([${separator}]|\r\n?|\n|$)`, "gy");
  const rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(cells)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === separator) continue;
    if (!end || rows.length === SAMPLE_ROWS) break;
    rows.push([]);
  }
  return rows;
}
