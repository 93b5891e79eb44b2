export type { Board } from "./board.js";
export { LaurelsError } from "./errors.js";
export type * from "./generated/types.js";
export { Laurels } from "./laurels.js";
export type { Following } from "./live.js";
export type { Cancellable } from "./requests.js";
export type { ClientOptions } from "./transport.js";
export type { Id, Score } from "./values.js";
export { verifyWebhook, type WebhookEvent, type WebhookHeaders } from "./webhooks.js";
