// Following the top of a board.

import { Problem, parseExact, path, repeat, send, unreachable } from "../shared/api.js";
import { readGroup } from "./league.js";
import { board, read } from "./place.js";

// The server sends a comment after 15 seconds of silence.
const SILENCE_MS = 20_000;
const POLL_SECONDS = 2;

/** Calls `show` with each page until `signal` aborts. Rejects with the reason when it cannot go on. */
export async function follow(query, signal, show) {
  const readTop = async () => show(await read(path`v1/boards/${board}/top`, query, signal));
  // A browser allows six connections to a host, and a site may have more frames than that.
  if (top !== self) return repeat(POLL_SECONDS, signal, readTop);
  try {
    for await (const page of pages(query, signal)) if (!signal.aborted) show(page);
  } catch (problem) {
    // A server that has no stream to spare may still answer a plain read.
    if (problem.code === "overloaded") await readTop();
    throw problem;
  }
}

/** The same for a player's group in a league, which has no stream. It stands in for the top, a page at a time. */
export const followGroup = (player, { period, offset, limit, ...ranking }, signal, show) =>
  repeat(POLL_SECONDS, signal, async () => {
    const group = await readGroup(player, period, signal);
    if (!group)
      return show(await read(path`v1/boards/${board}/top`, { ...ranking, period, offset, limit }, signal));
    const { entries, total } = group;
    show({ ...group, entries: entries.slice(offset, offset + limit), unranked: entries.length - total });
  });

/** An EventSource would hide the server's comments, and so could not tell a quiet board from a stall. */
async function* pages(query, signal) {
  const connection = new AbortController();
  async function inTime(promise) {
    const timer = setTimeout(() => connection.abort(), SILENCE_MS);
    return promise.finally(() => clearTimeout(timer));
  }
  try {
    const options = { query, signal: AbortSignal.any([signal, connection.signal]) };
    const reply = await inTime(send("GET", path`v1/boards/${board}/live`, options));
    const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let unfinished = ""; ; ) {
      const { value } = await inTime(reader.read()).catch(() => ({}));
      if (value === undefined) throw unreachable();
      const events = (unfinished + value).split("\n\n");
      unfinished = events.pop();
      for (const lines of events.map((event) => event.split("\n"))) {
        const data = lines.find((line) => line.startsWith("data: "))?.slice("data: ".length);
        if (lines.includes("event: end")) throw new Problem(JSON.parse(data));
        if (data) yield parseExact(data);
      }
    }
  } finally {
    connection.abort();
  }
}
