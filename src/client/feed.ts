import { type Paged, paged } from "./paging.js";
import { type SubscribeOptions, subscribe } from "./subscription.js";
import type { Transport } from "./transport.js";
import type { Answer, CallOptions, FeedPage, FeedQuery, NewCount, Query, Signal } from "./types.js";

export interface FeedMethods<P, A> {
  /** The home feed. */
  get(query?: FeedQuery, options?: CallOptions): Paged<FeedPage<P, A>>;
  /** How many posts by others came after a `head`, or after a marker. */
  countNew(query: Query<"countNew">, options?: CallOptions): Promise<NewCount>;
  /** Calls `onNew` whenever the home feed has new posts. Gives a function that closes the subscription. */
  subscribe(options: SubscribeOptions): () => void;
  getMarker(name: string, options?: CallOptions): Promise<Answer<"getMarker">>;
  /** Records "I have read to here" for all the viewer's devices. A marker never moves back. */
  setMarker(name: string, head: string, options?: CallOptions): Promise<Answer<"setMarker">>;
  hide(postId: string, options?: CallOptions): Promise<void>;
  unhide(postId: string, options?: CallOptions): Promise<void>;
  /** Reports impressions, clicks and visits, for ranking. Not retried by default, though a repeat counts once. */
  signal(signals: Signal[], options?: CallOptions): Promise<void>;
}

export function feedMethods<P, A>(transport: Transport): FeedMethods<P, A> {
  const { send } = transport;
  return {
    get: (query, options) => paged(transport, "GET /v1/feed", { ...options, query }),
    countNew: (query, options) => send("GET /v1/feed/new", { ...options, query }),
    subscribe: (options) => subscribe(transport, options),
    getMarker: (name, options) => send("GET /v1/feed/markers/:name", { ...options, params: [name] }),
    setMarker: (name, head, options) =>
      send("PUT /v1/feed/markers/:name", { ...options, params: [name], body: { head } }),
    hide: (id, options) => send("PUT /v1/hidden/:postId", { ...options, params: [id] }),
    unhide: (id, options) => send("DELETE /v1/hidden/:postId", { ...options, params: [id] }),
    signal: (signals, options) => send("POST /v1/signals", { retries: 0, ...options, body: { signals } }),
  };
}
