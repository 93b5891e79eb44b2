// Saving standings as a file.

import { path, send } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { key } from "./session.js";

/** Without a byte-order mark, Excel reads a CSV in the computer's own encoding, and garbles accents. */
export async function download(board, query) {
  const route = path`v1/boards/${board}/export`;
  const reply = await send("GET", route, { query: { ...query, bom: true }, key: key() });
  const [, name] = reply.headers.get("content-disposition").split("filename*=UTF-8''");
  const href = URL.createObjectURL(await reply.blob());
  h("a", { href, download: decodeURIComponent(name) }).click();
  URL.revokeObjectURL(href);
}
