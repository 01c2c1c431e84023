import { useMutation } from "@tanstack/react-query";
import { type Unsettled, useFanline } from "./provider.js";
import { useWriteOptions } from "./write.js";

/** Something that the viewer turns on and off. */
export interface Toggle {
  active: boolean;
  toggle(): void;
  isPending: boolean;
  /** Why the last change was rolled back. */
  error: Error | null;
}

interface Optimistic<Value> {
  /** Names the value, the same in every component that can change it. */
  name: string[];
  current: Value;
  /** What `toggle` should make of it. */
  next: Value;
  /** Puts a value in the cache. */
  show(value: Value): void;
  /** Gives the value that the server now holds. */
  save(value: Value, confirmed: Value): Promise<Value>;
  onSaved?(value: Value): unknown;
}

/**
 * Shows a change at once, and saves it. Writes to one value go to the server one at a time, in order. When the last of
 * them ends, the cache gets what the server last confirmed, which rolls back whichever of them failed.
 */
export function useToggle<Value>(optimistic: Optimistic<Value>): Toggle {
  const { unsettled } = useFanline();
  const options = useWriteOptions(...optimistic.name);
  const { id } = options.scope;
  const { mutate, isPending, error } = useMutation({
    ...options,
    async mutationFn({ next, save, onSaved, state }: Optimistic<Value> & { state: Unsettled<Value> }) {
      state.confirmed = await save(next, state.confirmed);
      await onSaved?.(state.confirmed);
    },
    onSettled(_, __, { show, state }) {
      state.writes -= 1;
      if (state.writes > 0) return;
      unsettled.delete(id);
      show(state.confirmed);
    },
  });

  function toggle(): void {
    const state = (unsettled.get(id) ?? { confirmed: optimistic.current, writes: 0 }) as Unsettled<Value>;
    unsettled.set(id, state);
    state.writes += 1;
    optimistic.show(optimistic.next);
    mutate({ ...optimistic, state });
  }

  return { active: Boolean(optimistic.current), toggle, isPending, error };
}

/** A count after the viewer joins or leaves it. Counts may trail, so it may not have included the viewer yet. */
export function recount(count: number, was: boolean, is: boolean): number {
  return Math.max(count + Number(is) - Number(was), Number(is));
}
