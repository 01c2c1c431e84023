import type { Static, TSchema } from "typebox";
import type { Scope } from "./schemas.js";

/**
 * Who may call a route.
 * - `anyone`: no key at all.
 * - `reader`: any key or token, guests included.
 * - `account`: a caller that acts as an account.
 * - `server`: the server key.
 * - `monitor`: the server key or the metrics key.
 */
export type Access = "anyone" | "reader" | "account" | "server" | "monitor";

/** Which of a user token's rate limits a request spends. */
export type Allowance = "reads" | "posts" | "follows" | "writes";

export interface Route {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** With `:name` for each parameter. */
  path: string;
  tag: string;
  summary: string;
  access: Access;
  /** What a user token needs beyond `access`. */
  scope?: Scope;
  /** By default `reads` for GET, and otherwise `writes`. */
  allowance?: Allowance;
  params?: TSchema;
  query?: TSchema;
  /** An absent body counts as `{}`. */
  body?: TSchema;
  /** A body for the reference to show. */
  example?: object;
  bodyBytes?: number;
  /** The type of a body that is not JSON, which the handler reads for itself. */
  consumes?: string;
  /** Without one, success is 204. */
  response?: TSchema;
  /** The type of a response that is not JSON. */
  produces?: string;
  /** Success may also be 201. */
  creates?: true;
}

/** The TypeScript type of one part of a route. */
export type Part<R, Name extends "params" | "query" | "body" | "response"> =
  R extends Record<Name, infer Schema extends TSchema> ? Static<Schema> : undefined;
