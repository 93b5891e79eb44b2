import type { ErrorCode } from "./generated/types.js";

interface Circumstances {
  status?: number;
  retryAfterSeconds?: number;
  cause?: unknown;
}

/** A call that failed. `code` is stable; `message` names the cause and the remedy. */
export class LaurelsError extends Error {
  override readonly name = "LaurelsError";
  /** The HTTP status, if there was a reply. */
  readonly status: number | undefined;
  readonly retryAfterSeconds: number | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
    { status, retryAfterSeconds, cause }: Circumstances = {},
  ) {
    super(message, cause === undefined ? undefined : { cause });
    this.status = status;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is LaurelsError {
  return error instanceof LaurelsError && error.code === code;
}

/** Whether the server refused the request before doing anything, so that any request can be sent again. */
export function wasTurnedAway(error: LaurelsError): boolean {
  return error.code === "overloaded" || error.code === "rate_limited";
}

/** Whether the server or the way to it failed. The request may have taken effect. */
export function isOutage({ code, status }: LaurelsError): boolean {
  return status === undefined ? code === "unavailable" : [502, 503, 504].includes(status);
}

/** The error that a problem document describes, or undefined if `text` is not one. */
export function problemIn(text: string, retryAfterSeconds?: number): LaurelsError | undefined {
  try {
    const { code, detail, status } = JSON.parse(text);
    if (typeof code !== "string" || typeof detail !== "string") return undefined;
    return new LaurelsError(code as ErrorCode, detail, { status, retryAfterSeconds });
  } catch {
    return undefined;
  }
}
