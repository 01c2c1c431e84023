import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { useFanline } from "./provider.js";

interface WriteOptions {
  mutationKey: [string];
  scope: { id: string };
  retry: false;
}

/**
 * Writes of one name go to the server one at a time, so that the client's retry of one can't land after the next.
 * TanStack hands a waiting mutation the newest `mutationFn` unless the key has changed, so the key is unique to the
 * client: otherwise one account's write could be sent as the next one's.
 */
export function useWriteOptions(...name: string[]): WriteOptions {
  const id = JSON.stringify(useFanline().cache.keyOf(["other", ...name]));
  return { mutationKey: [id], scope: { id }, retry: false };
}

export function useWrite<Result, Input>(
  name: string,
  mutationFn: (input: Input) => Promise<Result>,
): UseMutationResult<Result, Error, Input> {
  return useMutation({ ...useWriteOptions(name), mutationFn });
}
