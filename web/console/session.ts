import { createClient, FanlineError, type ServerClient } from "fanline/client";
import { createContext, useContext } from "react";

/** In `sessionStorage`, so the key survives a reload and goes when the tab does. */
export const KEY_ITEM = "fanline.console.key";

export function clientWith(serverKey: string): ServerClient {
  return createClient({ url: location.origin, serverKey, allowBrowser: true, retries: 0 });
}

export function isRefusal(error: unknown): boolean {
  return error instanceof FanlineError && (error.status === 401 || error.status === 403);
}

export const ServerContext = createContext<ServerClient | null>(null);

export function useServer(): ServerClient {
  return useContext(ServerContext) as ServerClient;
}
