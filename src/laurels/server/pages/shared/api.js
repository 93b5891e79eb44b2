// Calling the HTTP API.

export const ROOT = new URL("../../", import.meta.url);

export class Problem extends Error {
  constructor({ code, detail, status, question }) {
    super(detail);
    Object.assign(this, { code, status, question });
  }
}

export const unreachable = () =>
  new Problem({ code: "unreachable", detail: "The server cannot be reached. Check the connection." });

function failToReach() {
  throw unreachable();
}

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

/** JSON in which a number that a float would respell, such as 9007199254740993 or 1.50, stays text. */
export const parseExact = (json) =>
  JSON.parse(
    json.replace(STRING_OR_NUMBER, (token) =>
      token[0] === '"' || String(Number(token)) === token ? token : `"${token}"`,
    ),
  );

/** path`v1/boards/${board}` encodes each value as one part of a path. */
export function path(words, ...values) {
  // A browser resolves these even when encoded, and the request would reach another route.
  const dots = values.find((value) => value === "." || value === "..");
  if (dots) {
    throw new Problem({
      code: "invalid",
      detail: `A browser cannot ask for “${dots}”. Use the command line.`,
    });
  }
  return String.raw(words, ...values.map(encodeURIComponent));
}

/** Empty fields are left out, and a list repeats its name. */
export function queryOf(fields) {
  const pairs = Object.entries(fields).flatMap(([name, values]) =>
    [values].flat().map((each) => [name, each]),
  );
  return new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
}

export const address = (route, query = {}) => Object.assign(new URL(route, ROOT), { search: queryOf(query) });

/** The problem in a refusal's body, which a proxy may have written instead of the server. */
export function problemIn(body, status) {
  if (body.startsWith("{")) return new Problem({ ...JSON.parse(body), status });
  return new Problem({ code: "unavailable", status, detail: `The server answered ${status}. Try again.` });
}

export async function send(method, route, { query, body, key, mustExist, signal } = {}) {
  const headers = key ? { authorization: `Bearer ${key}` } : {};
  if (mustExist) headers["if-match"] = "*";
  if (body) headers["content-type"] = "application/json";
  const request = { method, headers, body: JSON.stringify(body), signal };
  const reply = await fetch(address(route, query), request).catch(failToReach);
  if (!reply.ok) throw problemIn(await reply.text(), reply.status);
  return reply;
}

export async function call(method, route, options) {
  const reply = await send(method, route, options);
  const text = await reply.text().catch(failToReach);
  if (options?.signal?.aborted) failToReach();
  return reply.status === 204 ? null : parseExact(text);
}

/** For `.catch`: these refusals mean "there is none". */
export const noneIf =
  (...codes) =>
  (problem) => {
    if (!codes.includes(problem.code)) throw problem;
    return null;
  };

/** Run `work` now and then every few seconds while the tab is in view, until `signal` aborts. */
export async function repeat(seconds, signal, work) {
  for (let first = true; !signal.aborted; first = false) {
    if (first || !document.hidden) await work();
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
}
