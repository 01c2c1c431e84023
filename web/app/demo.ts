/** What your own backend would give an app: a way to sign in, and accounts to suggest. Here `fanline demo` does. */
import { type UseQueryResult, useQuery } from "@tanstack/react-query";

export interface Directory {
  cast: { id: string; name: string; story: string }[];
  topics: string[];
  suggestions: string[];
}

async function ask<Answer>(path: string, init?: RequestInit): Promise<Answer> {
  const response = await fetch(path, init).catch((cause) => {
    throw new Error("The demo did not answer. Is it still running?", { cause });
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

export function useDirectory(): UseQueryResult<Directory> {
  return useQuery({
    queryKey: ["directory"],
    queryFn: () => ask<Directory>("/demo/directory"),
    staleTime: Number.POSITIVE_INFINITY,
    retry: 1,
  });
}

export async function fetchToken(account: string): Promise<string> {
  const init = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify({ account }) };
  return (await ask<{ token: string }>("/demo/sessions", init)).token;
}
