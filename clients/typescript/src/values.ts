/** A player, a report or a part. The number 42 is the same id as "42". */
export type Id = string | number | bigint;

/**
 * A score is a `number` whenever a number holds it exactly. Otherwise it is a `bigint` if it is whole, and a
 * `string` of its digits if it has a point. Any of the three may be sent.
 */
export type Score = number | bigint | string;

/** A random id. `crypto.randomUUID` is missing from pages that are served without TLS. */
export function newId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
