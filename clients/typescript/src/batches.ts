// Splits a call with any number of reports or ids into batches within the limits.

import { hasCode, LaurelsError } from "./errors.js";
import { Ranks, SubmitBatch } from "./generated/routes.js";
import type { BatchResult, Page, RanksOptions, Report } from "./generated/types.js";
import { stringify } from "./json.js";
import type { Cancellable } from "./requests.js";
import type { Transport } from "./transport.js";
import { type Id, newId } from "./values.js";

const BATCH_ITEMS = 10_000;
const COUNTS = ["counted", "uncounted", "duplicate", "held", "late", "ignored"] as const;

export async function submitAll(
  transport: Transport,
  board: string,
  reports: Iterable<Report>,
  options?: Cancellable,
): Promise<BatchResult> {
  const total: BatchResult = {
    counted: 0,
    uncounted: 0,
    duplicate: 0,
    held: 0,
    late: 0,
    ignored: 0,
    refused: [],
  };

  async function send(scores: Report[], indexes: number[]): Promise<void> {
    try {
      const result = await transport.call(SubmitBatch, options, { board, scores });
      for (const count of COUNTS) total[count] += result[count];
      for (const each of result.refused)
        total.refused.push({ ...each, index: indexes[each.index] as number });
    } catch (error) {
      const half = Math.floor(scores.length / 2);
      // With large `meta`, a batch can exceed the limit on bytes.
      if (hasCode(error, "too_large") && half) {
        await send(scores.slice(0, half), indexes.slice(0, half));
        return send(scores.slice(half), indexes.slice(half));
      }
      if (error instanceof LaurelsError && total.counted + total.uncounted + total.held) {
        error.message += ` The reports before index ${indexes[0]} were sent. Resume there.`;
      }
      throw error;
    }
  }

  const callId = newId();
  let index = 0;
  for (const chunk of chunks(reports)) {
    const scores: Report[] = [];
    const indexes: number[] = [];
    for (const report of chunk) {
      try {
        // One that cannot be written as JSON would fail its whole batch.
        stringify(report);
        scores.push({ ...report, id: report.id ?? `${callId}-${index}` });
        indexes.push(index);
      } catch (error) {
        if (!hasCode(error, "invalid")) throw error;
        total.refused.push({ index, code: error.code, detail: error.message });
      }
      index++;
    }
    if (scores.length) await send(scores, indexes);
  }
  total.refused.sort((one, other) => one.index - other.index);
  return total;
}

export async function rankAll(
  transport: Transport,
  board: string,
  ids: Iterable<Id>,
  options?: RanksOptions & Cancellable,
): Promise<Page> {
  const [first = [], ...others] = chunks(ids);
  const page = await transport.call(Ranks, options, { board, players: first });
  // Pin the period, so that a call that runs past midnight does not mix two.
  const { window, period } = page;
  for (const players of others) {
    page.entries.push(...(await transport.call(Ranks, options, { board, players, window, period })).entries);
  }
  return page;
}

function* chunks<T>(items: Iterable<T>): Generator<T[]> {
  let chunk: T[] = [];
  for (const item of items) {
    if (chunk.push(item) < BATCH_ITEMS) continue;
    yield chunk;
    chunk = [];
  }
  if (chunk.length) yield chunk;
}
