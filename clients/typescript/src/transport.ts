// Talks to a server, trying again only where that is safe.

import { Credentials } from "./credentials.js";
import { isOutage, LaurelsError, problemIn, wasTurnedAway } from "./errors.js";
import { parse } from "./json.js";
import { type Cancellable, type Prepared, prepare, type Route } from "./requests.js";
import { LONGEST_PAUSE_SECONDS, pause, unlessAborted, Watchdog } from "./timers.js";

// Node's codes for a connection that was never made. A browser does not say.
const NOT_CONNECTED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

export interface ClientOptions {
  /** A key or a player token. Public boards need neither. Never ship a key to players. */
  key?: string;
  /** Gets a player token from your server. It is called when there is none, or when one is refused. */
  renewToken?: () => string | Promise<string>;
  /** How long each try may wait for its reply. Default: 30. */
  timeoutSeconds?: number;
  /** How many more times a call that is safe to repeat is tried. Default: 4. */
  retries?: number;
  /** How long a live stream may be silent before it is opened again. Default: 45, which is three heartbeats. */
  stallSeconds?: number;
}

export class Transport {
  readonly credentials: Credentials;
  readonly stallSeconds: number;
  private readonly url: string;
  private readonly timeoutSeconds: number;
  private readonly retries: number;

  constructor(url: string, options: ClientOptions) {
    this.url = checkedUrl(url);
    this.credentials = new Credentials(options.key, options.renewToken);
    this.timeoutSeconds = options.timeoutSeconds ?? 30;
    this.retries = options.retries ?? 4;
    this.stallSeconds = options.stallSeconds ?? 45;
  }

  async call<Reply>(route: Route<Reply>, options: Cancellable | undefined, required = {}): Promise<Reply> {
    const { signal, ...optional } = options ?? {};
    const request = prepare(route, { ...optional, ...required });
    let mayRenew = this.credentials.canRenew;
    for (let failures = 0; ; ) {
      const secret = await unlessAborted(this.credentials.current(), signal);
      const watchdog = new Watchdog(route.slow ? Infinity : this.timeoutSeconds, signal);
      try {
        return await this.replyIn<Reply>(await this.open(request, secret, watchdog), watchdog);
      } catch (error) {
        if (!(error instanceof LaurelsError)) throw error;
        if (error.code === "unauthorized" && mayRenew) {
          this.credentials.discard(secret);
          mayRenew = false;
          continue;
        }
        const isSafe = wasTurnedAway(error) || wasNeverSent(error) || (route.repeatable && isOutage(error));
        const askedSeconds = error.retryAfterSeconds ?? 0;
        if (!isSafe || failures >= this.retries || askedSeconds > LONGEST_PAUSE_SECONDS) throw error;
        await pause(failures++, askedSeconds, signal);
      } finally {
        watchdog.close();
      }
    }
  }

  /** A response of success, whose body has yet to be read. */
  async open(request: Prepared, secret: string | undefined, watchdog: Watchdog): Promise<Response> {
    const { method, target, body } = request;
    const headers: Record<string, string> = {};
    if (secret) headers.Authorization = `Bearer ${secret}`;
    if (body) headers["Content-Type"] = "application/json";
    const { signal } = watchdog;
    const sent = fetch(this.url + target, { method, headers, body, signal, redirect: "manual" });
    const response = await this.answer(sent, watchdog);
    if (response.ok) return response;
    const seconds = Number(response.headers.get("Retry-After")) || undefined;
    throw (
      problemIn(await this.answer(response.text(), watchdog), seconds) ?? this.notLaurels(response, seconds)
    );
  }

  /** Waits for something from the network. */
  async answer<T>(step: Promise<T>, watchdog: Watchdog): Promise<T> {
    try {
      return await watchdog.watch(step);
    } catch (failure) {
      watchdog.caller?.throwIfAborted();
      const cause = (failure as Error).cause ?? failure;
      const reason = (cause as Error).message || (failure as Error).message;
      const message = `No answer from ${this.url}: ${reason}. Check that the server is running.`;
      throw new LaurelsError("unavailable", message, { cause });
    }
  }

  notLaurels({ status }: Response, retryAfterSeconds?: number): LaurelsError {
    const message = `${this.url} answered with status ${status}, and not as Laurels does.`;
    const remedy = "Check the address, and any proxy before it.";
    return new LaurelsError("unavailable", `${message} ${remedy}`, { status, retryAfterSeconds });
  }

  private async replyIn<Reply>(response: Response, watchdog: Watchdog): Promise<Reply> {
    const text = await this.answer(response.text(), watchdog);
    try {
      return (response.status === 204 ? undefined : parse(text)) as Reply;
    } catch {
      throw this.notLaurels(response);
    }
  }
}

function wasNeverSent({ cause }: LaurelsError): boolean {
  return NOT_CONNECTED.includes((cause as { code?: string } | undefined)?.code ?? "");
}

function checkedUrl(url: string): string {
  if (/^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/i.test(url)) return url.replace(/\/+$/, "");
  // The message leaves the address out, in case it holds a password.
  throw new LaurelsError(
    "invalid",
    "The URL is not a plain http or https address. Give it like http://127.0.0.1:8750, and the key apart.",
  );
}
