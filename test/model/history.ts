/**
 * What racing clients did and saw, and whether it could have happened. A write is certain for a read only if it was
 * acknowledged before the read began, and impossible only if it was sent after the read ended.
 */

/** On a clock that ticks at every send and every answer. */
export interface Span {
  began: number;
  ended: number;
}

export class History {
  /** By id: `{author, created, deleted}`. */
  posts = new Map();
  /** In order for any one pair: `{reader, author, follows, began, ended}`. */
  follows = [];
  /** `{reader, pages: [{ids, isLast, began, ended}]}` */
  walks = [];
  #now = 0;

  async time(call: () => Promise<unknown>) {
    const began = this.#now++;
    const result = await call();
    return { result, span: { began, ended: this.#now++ } };
  }

  /** Each state that the follow may have been in during the span. */
  #followStates(reader, author, { began, ended }: Span) {
    const changes = this.follows.filter((change) => change.reader === reader && change.author === author);
    const before = changes.findLast((change) => change.ended < began)?.follows ?? reader === author;
    const during = changes.filter((change) => change.ended > began && change.began < ended);
    return [before, ...during.map(({ follows }) => follows)];
  }

  #faultsOfPage(reader, page, walkBegan, below) {
    const faults = [];
    const states = new Map();
    const statesOf = (author) =>
      states.get(author) ?? states.set(author, this.#followStates(reader, author, page)).get(author);

    let previous = below;
    for (const id of page.ids) {
      const post = this.posts.get(id);
      if (id >= previous) faults.push(`${id} is repeated or out of order`);
      else if (!post) faults.push(`${id} was never posted`);
      else if (post.deleted?.ended < page.began) faults.push(`${id} had been deleted`);
      else if (!statesOf(post.author).includes(true)) faults.push(`${id} is by someone who was not followed`);
      previous = id;
    }
    for (const [id, { author, created, deleted }] of this.posts) {
      const isInRange = id < below && (page.isLast || id > previous);
      const existed = created.ended < walkBegan && !(deleted?.began < page.ended);
      if (isInRange && existed && !statesOf(author).includes(false) && !page.ids.includes(id)) {
        faults.push(`${id} is missing`);
      }
    }
    return faults;
  }

  faults() {
    return this.walks.flatMap(({ reader, pages }) =>
      pages.flatMap((page, index) => {
        const below = index === 0 ? Number.POSITIVE_INFINITY : pages[index - 1].ids.at(-1);
        const faults = this.#faultsOfPage(reader, page, pages[0].began, below);
        return faults.map((fault) => `${reader}, page ${index + 1}: ${fault}`);
      }),
    );
  }
}
