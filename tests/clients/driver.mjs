// Makes the calls of the shared scenarios. tests/clients/drivers.py describes the lines that it reads and writes.

import { createInterface } from "node:readline";
import { Laurels, LaurelsError, verifyWebhook } from "laurels";

const handles = [];
const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const held = (target) => ({ handle: handles.push(target) - 1 });

function connect(url, key, { tokens, ...settings }) {
  const options = Object.fromEntries(Object.entries(settings).map(([name, value]) => [camelCase(name), value]));
  const renewToken = tokens && (async () => tokens.shift() ?? Promise.reject(new Error("No more tokens.")));
  return new Laurels(url, { key, renewToken, ...options });
}

function stream(open) {
  const controller = new AbortController();
  const reasons = [];
  const events = open({ signal: controller.signal, onDisconnect: (error) => reasons.push(error.code) });
  return {
    async next({ signal }) {
      signal?.addEventListener("abort", () => controller.abort(signal.reason));
      return (await events.next()).value;
    },
    close: async () => void (await events.return()),
    disconnects: () => reasons,
  };
}

async function run({ on, verb, args, options: { cancel_after, ...options } }) {
  if (verb === "connect") return held(connect(args[0], args[1], options));
  if (verb === "verify_webhook") return { result: await verifyWebhook(args[0], Buffer.from(args[1]), args[2]) };
  if (verb === "together") {
    const answers = await Promise.all(args.map((each) => run({ on, verb: each, args: [], options })));
    return { result: answers.map((each) => each.result) };
  }
  if (cancel_after) options.signal = AbortSignal.timeout(1000 * cancel_after);
  const call = (more) => handles[on][camelCase(verb)](...args, { ...options, ...more });
  if (verb.startsWith("live")) return held(stream(call));
  const result = await call();
  return verb === "board" || verb === "set_board" ? held(result) : { result };
}

function failure(error) {
  if (error.name === "TimeoutError") return { cancelled: true };
  if (!(error instanceof LaurelsError)) return { crash: error.stack };
  return { error: { code: error.code, detail: error.message, retry_after_seconds: error.retryAfterSeconds } };
}

for await (const line of createInterface({ input: process.stdin })) {
  const call = JSON.parse(line, (_, value) => (value?.bigint ? BigInt(value.bigint) : value));
  const answer = await run(call).catch(failure);
  console.log(JSON.stringify(answer, (_, value) => (typeof value === "bigint" ? { bigint: `${value}` } : value)));
}
process.exit();
