// Compiled, never run. It checks the types that another generator, at its defaults, makes of the OpenAPI document.

import type { components, operations, webhooks } from "../../../dist/openapi.js";

type Schemas = components["schemas"];
type Body<Operation extends { requestBody?: { content: object } }> = NonNullable<
  Operation["requestBody"]
>["content"] extends { "application/json": infer Json }
  ? Json
  : never;

export const report: Body<operations["Submit"]> = { player: "ada", score: 1 };
export const batch: Body<operations["SubmitBatch"]> = { scores: [{ player: "ada", score: 1 }] };
export const rules: Body<operations["SetBoard"]> = { tiers: [{ name: "gold", top_rank: 1 }] };
export const digest: Body<operations["SetDigest"]> = { channel: { type: "webhook", url: "u", secret: "s" } };

declare const entry: Schemas["Entry"];
declare const page: Schemas["TopPage"];
declare const board: Schemas["BoardRules"];
declare const event: Body<webhooks["period"]["post"]>;
export const always: [string[], number] = [board.windows, event.data.held];
export const name: string | undefined = entry.name;
// @ts-expect-error: it is absent when it is zero.
page.unranked.toFixed();
// @ts-expect-error: it is absent when there is none.
export const nameOrNull: string | null = entry.name;
