/** Stops one call at a chosen moment, so that a test decides how things interleave. */

/** Holds the next call of `object[method]` that `matches`, "before" it is made or "after" it has its answer. */
export function hold(object, method: string, when: "before" | "after", matches = (..._args) => true) {
  const original = object[method];
  let reach;
  let open;
  let call;
  const reached = new Promise((resolve) => {
    reach = resolve;
  });
  const gate = new Promise((resolve) => {
    open = resolve;
  });

  async function held(args) {
    const answer = when === "after" && (await original.apply(object, args));
    reach();
    await gate;
    return when === "after" ? answer : original.apply(object, args);
  }

  object[method] = (...args) => {
    if (!matches(...args)) return original.apply(object, args);
    object[method] = original;
    call = held(args);
    return call;
  };
  return {
    reached,
    release() {
      open();
      return call;
    },
  };
}

/** Holds the next SQL statement whose text matches. */
export const holdQuery = (database, when: "before" | "after", pattern: RegExp) =>
  hold(database, "run", when, ({ text }) => pattern.test(text));
