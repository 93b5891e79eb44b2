// Checks that a request to your webhook came from Laurels, as Standard Webhooks specifies.

import { LaurelsError } from "./errors.js";
import type { DigestEvent, PeriodEvent } from "./generated/types.js";
import { parse } from "./json.js";

const TOLERANCE_SECONDS = 300;

export type WebhookEvent = PeriodEvent | DigestEvent;
export type WebhookHeaders = Headers | Record<string, string | string[] | undefined>;

/**
 * Returns the event in `body`, which must be exactly as it arrived. Throws `unauthorized` if the signature is
 * wrong, or was made over five minutes from now. A repeated event has the same `webhook-id` header.
 */
export async function verifyWebhook(
  secret: string,
  body: string | Uint8Array,
  headers: WebhookHeaders,
): Promise<WebhookEvent> {
  const keyBytes = fromBase64(secret.trim().replace(/^whsec_/, ""));
  if (!keyBytes?.length) throw new LaurelsError("invalid", "The secret must be `whsec_` and then base64.");
  const [id, timestamp] = [header(headers, "webhook-id"), header(headers, "webhook-timestamp")];
  const signatures = header(headers, "webhook-signature").split(" ");
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= TOLERANCE_SECONDS)) {
    throw new LaurelsError("unauthorized", "The webhook's timestamp is over five minutes from this clock.");
  }
  const text = typeof body === "string" ? body : new TextDecoder().decode(body);
  const signed = new TextEncoder().encode(`${id}.${timestamp}.${text}`);
  const key = await crypto.subtle.importKey("raw", keyBytes, { name: "HMAC", hash: "SHA-256" }, false, [
    "verify",
  ]);
  for (const signature of signatures) {
    const mac = signature.startsWith("v1,") && fromBase64(signature.slice("v1,".length));
    if (mac && (await crypto.subtle.verify("HMAC", key, mac, signed))) return parse(text) as WebhookEvent;
  }
  throw new LaurelsError(
    "unauthorized",
    "The webhook's signature does not match. Check the secret, and pass the body as it arrived.",
  );
}

function header(headers: WebhookHeaders, name: string): string {
  const value =
    typeof headers.get === "function"
      ? headers.get(name)
      : Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1];
  if (!value) throw new LaurelsError("unauthorized", `The request has no ${name} header.`);
  return [value].flat().join(" ");
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> | undefined {
  try {
    return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  } catch {
    return undefined;
  }
}
