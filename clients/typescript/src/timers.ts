const FIRST_PAUSE_SECONDS = 0.1;
/** Past this a call fails, with its `retryAfterSeconds`, rather than hang. */
export const LONGEST_PAUSE_SECONDS = 10;
// `setTimeout` fires at once if it is given more.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Waits for as long as the server asked, and then for a random time that doubles with each failure. */
export async function pause(failures: number, askedSeconds = 0, signal?: AbortSignal): Promise<void> {
  const backoff = Math.min(FIRST_PAUSE_SECONDS * 2 ** failures, LONGEST_PAUSE_SECONDS);
  const seconds = askedSeconds + backoff * (0.5 + Math.random() / 2);
  let timer: ReturnType<typeof setTimeout> | undefined;
  const elapsed = new Promise((resolve) => {
    timer = setTimeout(resolve, 1000 * seconds);
  });
  await unlessAborted(elapsed, signal).finally(() => clearTimeout(timer));
}

export function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

/** Aborts one request when its caller does, when a step of it takes too long, or when it is closed. */
export class Watchdog {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;

  constructor(
    private readonly seconds: number,
    readonly caller?: AbortSignal,
  ) {
    caller?.throwIfAborted();
    caller?.addEventListener("abort", this.close);
  }

  async watch<T>(step: Promise<T>): Promise<T> {
    const expire = () => this.controller.abort(new Error(`nothing came for ${this.seconds} seconds`));
    const timer = setTimeout(expire, Math.min(1000 * this.seconds, LONGEST_TIMER_MS));
    return unlessAborted(step, this.signal).finally(() => clearTimeout(timer));
  }

  readonly close = (): void => {
    this.caller?.removeEventListener("abort", this.close);
    this.controller.abort();
  };
}
