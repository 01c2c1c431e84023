export type { Client, ServerClient, ServerClientOptions, UserClientOptions } from "./client.js";
export { createClient } from "./client.js";
export type { TokenSource } from "./credentials.js";
export { type ErrorCode, FanlineError } from "./errors.js";
export type { Paged } from "./paging.js";
export type { SubscribeOptions, SubscriptionStatus } from "./subscription.js";
export type * from "./types.js";
