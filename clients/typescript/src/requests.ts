// Puts a call's fields in the path, the query and the body.

import { LaurelsError } from "./errors.js";
import { checkNumber, checkText, stringify } from "./json.js";

const BODY_BYTES = 16 * 1024 * 1024;

export interface Route<Reply> {
  method: string;
  path: string;
  /** The fields that go in the body. */
  body: string[];
  /** On a route with a body, the fields that go in the query. */
  query?: string[];
  /** Whether sending it twice does no more than sending it once. */
  repeatable: boolean;
  /** Whether it takes as long as the data is large, and so has no timeout. */
  slow: boolean;
  /** Never set. It carries the type of the reply. */
  reply?: Reply;
}

export interface Cancellable {
  /** Aborting it ends the call with the signal's reason. A report may be stored all the same. */
  signal?: AbortSignal;
}

export interface Prepared {
  method: string;
  target: string;
  body?: Uint8Array<ArrayBuffer>;
}

export function prepare(route: Route<unknown>, fields: object): Prepared {
  let path = route.path;
  const query: string[] = [];
  const inBody: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(fields)) {
    if (route.path.includes(`{${name}}`)) path = path.replace(`{${name}}`, pathSegment(name, value));
    // An unknown field goes in the body if there is one, so that the server's error lists the real fields.
    else if (route.body.length && !route.query?.includes(name)) inBody[name] = value;
    else query.push(...[value ?? []].flat().map((item) => `${name}=${encoded(name, item)}`));
  }
  const target = query.length ? `${path}?${query.join("&")}` : path;
  if (!route.body.length) return { method: route.method, target };
  const body = new TextEncoder().encode(stringify(inBody));
  if (body.length > BODY_BYTES) {
    throw new LaurelsError("too_large", `The request is ${body.length} bytes. The limit is ${BODY_BYTES}.`);
  }
  return { method: route.method, target, body };
}

function pathSegment(name: string, value: unknown): string {
  const segment = encoded(name, value ?? "");
  // `fetch` resolves these however they are escaped, and the request would reach another route.
  if (["", ".", ".."].includes(segment)) {
    throw new LaurelsError("invalid", `\`${name}\` is "${segment}", which a URL cannot hold. Use another.`);
  }
  return segment;
}

function encoded(name: string, value: unknown): string {
  if (typeof value === "number") checkNumber(value, name);
  checkText(String(value), name);
  return encodeURIComponent(String(value));
}
