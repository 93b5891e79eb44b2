// Follows a live stream, and opens it again after a restart, a stall or the end of a token.

import { isOutage, LaurelsError, problemIn, wasTurnedAway } from "./errors.js";
import { Live } from "./generated/routes.js";
import { parse } from "./json.js";
import { type Cancellable, type Prepared, prepare } from "./requests.js";
import { pause, unlessAborted, Watchdog } from "./timers.js";
import type { Transport } from "./transport.js";

export interface Following extends Cancellable {
  /** Told why, each time that the stream is lost or cannot be opened and will be tried again. */
  onDisconnect?: (error: LaurelsError) => void;
}

export async function* follow<T>(
  transport: Transport,
  options: Following,
  required: object,
): AsyncGenerator<T> {
  const { signal, onDisconnect, ...optional } = options;
  const { credentials } = transport;
  const request = prepare(Live, { ...optional, ...required });
  let failures = 0;
  let mayRenew = credentials.canRenew;
  for (;;) {
    const secret = await unlessAborted(credentials.current(), signal);
    try {
      for await (const data of events(transport, request, secret, signal)) {
        failures = 0;
        mayRenew = credentials.canRenew;
        yield parse(data) as T;
      }
    } catch (error) {
      if (!(error instanceof LaurelsError)) throw error;
      if (error.code === "unauthorized" && mayRenew) {
        credentials.discard(secret);
        mayRenew = false;
      } else if (isOutage(error) || wasTurnedAway(error)) {
        onDisconnect?.(error);
        // The token may expire during an outage.
        mayRenew = credentials.canRenew;
        await pause(failures++, error.retryAfterSeconds, signal);
      } else {
        throw error;
      }
    }
  }
}

/** The data of one connection's events. It ends only by throwing the reason. */
async function* events(
  transport: Transport,
  request: Prepared,
  secret: string | undefined,
  signal: AbortSignal | undefined,
): AsyncGenerator<string> {
  const watchdog = new Watchdog(transport.stallSeconds, signal);
  try {
    const response = await transport.open(request, secret, watchdog);
    const isStream = response.headers.get("Content-Type")?.startsWith("text/event-stream");
    if (!isStream || !response.body) throw transport.notLaurels(response);
    const reader = response.body.getReader();
    const decoder = new TextDecoder();
    for (let rest = ""; ; ) {
      const { done, value } = await transport.answer(reader.read(), watchdog);
      if (done) throw new LaurelsError("unavailable", "The live stream was closed.");
      const blocks = (rest + decoder.decode(value, { stream: true })).split("\n\n");
      rest = blocks.pop() ?? "";
      for (const block of blocks) {
        // Not a regular expression, to which U+2028 in a player's name would be the end of a line.
        const lines = block.split("\n");
        const data = lines.find((line) => line.startsWith("data: "))?.slice("data: ".length);
        if (lines.includes("event: end")) throw problemIn(data ?? "") ?? transport.notLaurels(response);
        if (data) yield data;
      }
    }
  } finally {
    watchdog.close();
  }
}
