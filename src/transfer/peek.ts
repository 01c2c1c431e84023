/** Takes items until they are `enough`, and gives them with a stream that starts again from the first. */
export async function peek<Item>(
  items: AsyncIterable<Item> | Iterable<Item>,
  enough: (taken: Item[]) => boolean,
): Promise<[Item[], AsyncGenerator<Item>]> {
  const rest = (async function* () {
    yield* items;
  })();
  const taken: Item[] = [];
  while (!enough(taken)) {
    const next = await rest.next();
    if (next.done) break;
    taken.push(next.value);
  }
  const again = (async function* () {
    try {
      yield undefined as Item;
      yield* taken;
      yield* rest;
    } finally {
      await rest.return();
    }
  })();
  // A generator that is closed before it has begun skips its `finally`, and would leave the source open.
  await again.next();
  return [taken, again];
}
