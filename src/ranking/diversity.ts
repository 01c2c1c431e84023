/**
 * The rules after scoring. Each place takes the best post that breaks none, and when all do, the weaker rules give way:
 * first the mix of types, then the share of recommendations, and the author rule last.
 */

export interface Placeable {
  score: number;
  author: number;
  type: string;
  seen: boolean;
  recommended: boolean;
}

export const AUTHOR_RUN = 2;
export const TYPE_RUN = 3;
/** While posts from the home feed remain, this many of them come before each recommendation. */
export const RECOMMENDATION_GAP = 4;
/** How far down the mix of types may reach, so that a rare type doesn't jump the whole queue. */
const TYPE_REACH = 10;
const FIRST_EXPLORED_PLACE = 11;
const PLACES_PER_EXPLORED = 20;

/** `posts` are newest first, which settles ties. What was seen comes after all that was not. */
export function arrange<Post extends Placeable>(posts: Post[], random: () => number): Post[] {
  const byScore = posts.toSorted((a, b) => b.score - a.score);
  const placed: Post[] = [];
  for (const seen of [false, true]) {
    const waiting = byScore.filter((post) => post.seen === seen);
    placeAll(waiting, placed, random);
  }
  return placed;
}

function placeAll<Post extends Placeable>(waiting: Post[], placed: Post[], random: () => number): void {
  const left = new Map<number, number>();
  for (const { author } of waiting) left.set(author, (left.get(author) ?? 0) + 1);
  const mostByOne = Math.max(...left.values());

  while (waiting.length > 0) {
    const mayDominate = mostByOne > AUTHOR_RUN * (waiting.length - mostByOne);
    const due = mayDominate ? authorDue(left, waiting.length, placed) : undefined;
    const exploring = placed.length % PLACES_PER_EXPLORED === FIRST_EXPLORED_PLACE;
    const from = exploring ? Math.floor(random() * waiting.length) : 0;
    const [post] = waiting.splice(choose(waiting, placed, due, from), 1) as [Post];
    placed.push(post);
    const count = (left.get(post.author) as number) - 1;
    if (count === 0) left.delete(post.author);
    else left.set(post.author, count);
  }
}

/** The index of the next post: the first from `from` on, wrapping round, that keeps the most rules. */
function choose(waiting: Placeable[], placed: Placeable[], due: number | undefined, from: number): number {
  const last = placed.at(-1);
  const tiredAuthor = runOf(placed, AUTHOR_RUN, ({ author }) => author === last?.author) === AUTHOR_RUN;
  const tiredType = runOf(placed, TYPE_RUN, ({ type }) => type === last?.type) === TYPE_RUN;
  const mayRecommend = runOf(placed, RECOMMENDATION_GAP, ({ recommended }) => !recommended) === RECOMMENDATION_GAP;

  let keepsAuthorRule: number | undefined;
  let keepsShare: number | undefined;
  for (let step = 0; step < waiting.length && (keepsShare === undefined || step < TYPE_REACH); step++) {
    const index = (from + step) % waiting.length;
    const { author, type, recommended } = waiting[index] as Placeable;
    if (due === undefined ? tiredAuthor && author === last?.author : author !== due) continue;
    keepsAuthorRule ??= index;
    if (recommended && !mayRecommend) continue;
    keepsShare ??= index;
    if (!tiredType || type !== last?.type) return index;
  }
  return keepsShare ?? keepsAuthorRule ?? from;
}

/**
 * The author who must come next, because one more post by anyone else would leave too few to break up their runs.
 * An author with too many posts for any order to break up is not hurried.
 */
function authorDue(left: Map<number, number>, total: number, placed: Placeable[]): number | undefined {
  for (const [author, count] of left) {
    const excess = count - AUTHOR_RUN * (total - count);
    if (excess > 0 && excess + runOf(placed, AUTHOR_RUN, (post) => post.author === author) <= AUTHOR_RUN) return author;
  }
  return undefined;
}

/** How many of the last posts, up to `most`, are alike. */
function runOf(placed: Placeable[], most: number, alike: (post: Placeable) => boolean): number {
  let run = 0;
  while (run < most && run < placed.length && alike(placed[placed.length - 1 - run] as Placeable)) run++;
  return run;
}
