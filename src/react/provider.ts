import { QueryClient, QueryClientContext, QueryClientProvider } from "@tanstack/react-query";
import { createContext, createElement, type ReactElement, type ReactNode, useContext, useMemo, useState } from "react";
import type { Client, Data } from "../client/index.js";
import { type Cache, createCache } from "./cache.js";
import { createPostKeys, type WithPostKey } from "./post-keys.js";
import { createSignalQueue, type SignalQueue } from "./signal-queue.js";

export interface Unsettled<Value> {
  /** What the server last held. */
  confirmed: Value;
  /** How many are under way. */
  writes: number;
}

export interface Fanline {
  client: Client;
  cache: Cache;
  signals: SignalQueue;
  /** The values that are shown ahead of the server. */
  unsettled: Map<string, Unsettled<unknown>>;
  withPostKey: WithPostKey;
}

const FanlineContext = createContext<Fanline | null>(null);

export interface FanlineProviderProps<P, A> {
  /** Make it once for each signed-in user, not on each render: a new client starts with an empty cache. */
  client: Client<P, A>;
  children?: ReactNode;
}

/** Uses the QueryClient of a QueryClientProvider above it, or else makes its own. */
export function FanlineProvider<P, A>({ client, children }: FanlineProviderProps<P, A>): ReactElement {
  const [own] = useState(() => new QueryClient());
  const queryClient = useContext(QueryClientContext) ?? own;
  const value = useMemo<Fanline>(() => {
    const untyped = client as unknown as Client;
    return {
      client: untyped,
      cache: createCache(queryClient),
      signals: createSignalQueue(untyped),
      unsettled: new Map(),
      withPostKey: createPostKeys(),
    };
  }, [client, queryClient]);
  return createElement(
    QueryClientProvider,
    { client: queryClient },
    createElement(FanlineContext.Provider, { value }, children),
  );
}

export function useFanline(): Fanline {
  const fanline = useContext(FanlineContext);
  if (!fanline) throw new Error("Fanline's hooks need a <FanlineProvider> above them.");
  return fanline;
}

export function useClient<P = Data, A = Data>(): Client<P, A> {
  return useFanline().client as unknown as Client<P, A>;
}
