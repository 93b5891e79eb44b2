import { LaurelsError } from "./errors.js";

/** A key or a token, and the way to a new one. */
export class Credentials {
  private renewal: Promise<string> | undefined;

  constructor(
    private secret: string | undefined,
    private readonly renewToken: (() => string | Promise<string>) | undefined,
  ) {
    this.secret = secret && checked(secret);
  }

  get canRenew(): boolean {
    return this.renewToken !== undefined;
  }

  /** Calls that find no token at the same time share one renewal. */
  async current(): Promise<string | undefined> {
    if (this.secret || !this.renewToken) return this.secret;
    this.renewal ??= Promise.resolve()
      .then(this.renewToken)
      .then((token) => {
        this.secret = checked(token);
        return this.secret;
      })
      .finally(() => {
        this.renewal = undefined;
      });
    return this.renewal;
  }

  /** Forgets a token that the server refused, unless another call has already replaced it. */
  discard(refused: string | undefined): void {
    if (this.canRenew && this.secret === refused) this.secret = undefined;
  }
}

function checked(secret: string): string {
  // A key read from a file ends in a newline.
  if (typeof secret === "string" && /^[ -~]*$/.test(secret.trim())) return secret.trim();
  throw new LaurelsError("invalid", "The key or token holds characters that none has. Copy it again.");
}
