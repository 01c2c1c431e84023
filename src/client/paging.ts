import type { Call, Transport } from "./transport.js";
import type { Endpoint, Page } from "./types.js";

/** Await it for one page, or walk to the end with `for await`: over the items, or over `pages()`. */
export interface Paged<P extends Page<unknown>> extends Promise<P>, AsyncIterable<P["items"][number]> {
  pages(): AsyncGenerator<P>;
}

export function paged<P extends Page<unknown>>({ send }: Transport, endpoint: Endpoint, call: Call): Paged<P> {
  const first = send<P>(endpoint, call);

  async function* pages(): AsyncGenerator<P> {
    let page = await first;
    yield page;
    while (page.nextCursor !== null) {
      page = await send<P>(endpoint, { ...call, query: { ...call.query, cursor: page.nextCursor } });
      yield page;
    }
  }

  async function* items(): AsyncGenerator<unknown> {
    for await (const page of pages()) yield* page.items;
  }

  return Object.assign(first, { pages, [Symbol.asyncIterator]: items });
}
