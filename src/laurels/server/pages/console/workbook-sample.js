// The first rows of an xlsx sheet. The page may not parse markup, so its XML is searched as text.

const SHEET_BYTES = 1 << 18;
const STRINGS_BYTES = 1 << 22;
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
const DAY_MS = 86_400_000;
const DAY_ZERO = Date.UTC(1899, 11, 30);
// Of the built-in number formats, those for dates and times.
const isBuiltInTime = (id) => (id >= 14 && id <= 22) || (id >= 45 && id <= 47);

const unescaped = (xml) =>
  xml.replace(/&(?:#(x?\w+)|(\w+));/g, (_, code, name) =>
    code ? String.fromCodePoint(`0${code}`) : ENTITIES[name],
  );

/** Each element of that name, as its attributes and its `content`. */
const elements = (xml, name) =>
  [...xml.matchAll(new RegExp(`<${name}(\\s[^>]*?)?(?:/>|>(.*?)</${name}>)`, "gs"))].map(
    ([, attributes = "", content = ""]) => ({
      ...Object.fromEntries(
        [...attributes.matchAll(/([\w:]+)="([^"]*)"/g)].map(([, key, value]) => [key, unescaped(value)]),
      ),
      content,
    }),
  );

const textIn = (xml, name) =>
  unescaped(
    elements(xml, name)
      .map(({ content }) => content)
      .join(""),
  );

/** A zip file's members by name, each as [blob, packing]. */
async function membersOf(file) {
  const bytes = await file.arrayBuffer();
  const view = new DataView(bytes);
  const [short, long] = [(at) => view.getUint16(at, true), (at) => view.getUint32(at, true)];
  const [END_RECORD, DIRECTORY_ENTRY] = [0x06054b50, 0x02014b50];
  let end = bytes.byteLength - 22;
  while (long(end) !== END_RECORD) end--;
  const members = new Map();
  for (
    let at = long(end + 16);
    long(at) === DIRECTORY_ENTRY;
    at += 46 + short(at + 28) + short(at + 30) + short(at + 32)
  ) {
    const name = new TextDecoder().decode(bytes.slice(at + 46, at + 46 + short(at + 28)));
    const [isPacked, size, header] = [short(at + 10), long(at + 20), long(at + 42)];
    const start = header + 30 + short(header + 26) + short(header + 28);
    members.set(name, [file.slice(start, start + size), isPacked && "deflate-raw"]);
  }
  return members;
}

/** `textOf(blob, packing, limit)` unpacks a member. Without `sheet`, the first visible one is read. */
export async function workbookRows(file, sheet, limit, textOf) {
  const members = await membersOf(file);
  const part = (name, bytes = SHEET_BYTES) =>
    members.has(`xl/${name}`) ? textOf(...members.get(`xl/${name}`), bytes) : "";
  const chosen = elements(await part("workbook.xml"), "sheet").find(({ name, state = "visible" }) =>
    sheet ? name === sheet : state === "visible",
  );
  const { Target } = elements(await part("_rels/workbook.xml.rels"), "Relationship").find(
    ({ Id }) => Id === chosen["r:id"],
  );
  const strings = elements(await part("sharedStrings.xml", STRINGS_BYTES), "si");
  const isTime = timeStyles(await part("styles.xml"));

  function shown({ t: type, s: style = 0, content }) {
    const value = textIn(content, "v");
    if (type === "s") return strings[value] ? textIn(strings[value].content, "t") : "…";
    if (type === "inlineStr") return textIn(content, "t");
    if (!value || (type ?? "n") !== "n") return value;
    return isTime[style] ? timeOf(value) : String(Number(Number(value).toPrecision(15)));
  }

  const rows = elements(await part(Target.replace(/^\/xl\//, "")), "row").slice(0, limit);
  return rows.map(({ content }) => {
    const cells = [];
    for (const cell of elements(content, "c")) cells[cell.r ? columnOf(cell.r) : cells.length] = shown(cell);
    return Array.from(cells, (cell) => cell ?? "");
  });
}

/** B7 is in column 1. */
const columnOf = (reference) =>
  [...reference.replace(/\d+/, "")].reduce((sum, letter) => 26 * sum + parseInt(letter, 36) - 9, 0) - 1;

/** For each style, whether it shows a number as a date or a time. */
function timeStyles(xml) {
  const codes = new Map(elements(xml, "numFmt").map(({ numFmtId, formatCode }) => [numFmtId, formatCode]));
  const hasTime = (code = "") => /[dmyhs]/i.test(code.replace(/"[^"]*"|\[[^\]]*\]|\\./g, ""));
  const styles = elements(elements(xml, "cellXfs")[0]?.content ?? "", "xf");
  return styles.map(({ numFmtId }) => isBuiltInTime(numFmtId) || hasTime(codes.get(numFmtId)));
}

/** A sheet counts in days. Less than one is a time alone. */
function timeOf(days) {
  const [date, time] = new Date(DAY_ZERO + Math.round(days * DAY_MS)).toISOString().split(/T|\.?0*Z/);
  if (days < 1) return time.replace(/^00:/, "");
  return Number.isInteger(Number(days)) ? date : `${date} ${time}`;
}
