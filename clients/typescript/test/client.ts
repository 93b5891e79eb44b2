// Compiled, never run. It fails if a right call is refused, or a wrong one is accepted.

import { Laurels, LaurelsError, verifyWebhook } from "../src/index.js";

const laurels = new Laurels("http://127.0.0.1:8750", { renewToken: async () => "token" });
const arena = await laurels.setBoard("arena", { keep: "sum", max_score: 2n ** 60n, min_score: null });
await arena.submit(42, "1:23.4", { tiebreak: [1, 2], signal: AbortSignal.timeout(1000) });
await arena.submitMany([{ player: "ada", score: 1 }]);
await arena.ranks(new Set(["ada", 7]), { segment: "country:FR" });
for await (const page of arena.live({ limit: 3 })) page.entries.map((entry) => entry.name?.trim());

// @ts-expect-error: there is no such rule.
await laurels.setBoard("arena", { keep: "most" });
// @ts-expect-error: a string would be read as its letters.
await arena.ranks("ada");
// @ts-expect-error: the player may be unranked.
(await arena.rank("ada")).total;
// @ts-expect-error: a score may be a bigint or a string.
(await arena.top()).entries[0]?.score?.toFixed();
// @ts-expect-error: there is no such code.
new LaurelsError("conflict", "").code === "clash";

const event = await verifyWebhook("whsec_", "", new Headers());
export const count: number = event.type === "digest.batch" ? event.data.messages.length : event.data.held;
