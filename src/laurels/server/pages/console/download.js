// Saving standings as a file.

import { path, send } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { key, read } from "./session.js";

// Without it, Excel reads a CSV in the computer's own encoding, and garbles accents.
const BYTE_ORDER_MARK = "\ufeff";

/** The file is named for what it holds, as in "arena weekly 2027-W01 country-FR.csv". */
export async function download(board, { format, ...ranking }) {
  const route = path`v1/boards/${board}`;
  const { window, period } = await read(`${route}/top`, { ...ranking, limit: 1 });
  const reply = await send("GET", `${route}/export`, { query: { ...ranking, period, format }, key: key() });
  const body = await reply.blob();
  const href = URL.createObjectURL(
    new Blob([format === "csv" ? BYTE_ORDER_MARK : "", body], { type: body.type }),
  );
  const words = [board, window !== "all" && [window, period], ranking.segment, ranking.group]
    .flat()
    .filter(Boolean);
  h("a", { href, download: `${words.join(" ").replace(/[\\/:*?"<>|]/g, "-")}.${format}` }).click();
  URL.revokeObjectURL(href);
}
