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

const AUTHOR_RUN = 2;
const TYPE_RUN = 3;
/** While posts from the home feed remain, this many of them come before each recommendation. */
export const RECOMMENDATION_GAP = 4;
/** How far down the mix of types may reach, so that a rare type doesn't jump the whole queue. */
const TYPE_REACH = 10;
const FIRST_EXPLORED_PLACE = 11;
const PLACES_PER_EXPLORED = 20;

/** `posts` are newest first, which settles ties. What was seen comes after all that was not. */
export function arrange<Post extends Placeable>(posts: Post[], random: () => number): Post[] {
  // The best is last, where taking it out is cheap.
  const byScore = posts.toSorted((a, b) => b.score - a.score).reverse();
  const line = new Line<Post>();
  for (const seen of [false, true]) {
    const waiting = byScore.filter((post) => post.seen === seen);
    placeAll(waiting, line, random);
  }
  return line.posts;
}

/** The posts that are placed, and the runs that they end in. */
class Line<Post extends Placeable> {
  readonly posts: Post[] = [];
  author = 0;
  authorRun = 0;
  type = "";
  typeRun = 0;
  sinceRecommendation = 0;

  add(post: Post): void {
    this.posts.push(post);
    this.authorRun = post.author === this.author ? this.authorRun + 1 : 1;
    this.typeRun = post.type === this.type ? this.typeRun + 1 : 1;
    this.sinceRecommendation = post.recommended ? 0 : this.sinceRecommendation + 1;
    this.author = post.author;
    this.type = post.type;
  }
}

function placeAll<Post extends Placeable>(waiting: Post[], line: Line<Post>, random: () => number): void {
  let leader = { author: 0, count: 0 };
  let recountAt = waiting.length;
  while (waiting.length > 0) {
    if (waiting.length <= recountAt) {
      leader = mostFrequentAuthor(waiting);
      // Another author has no more than the leader and at most half, so can't be due before so few are left.
      recountAt = Math.min(leader.count, waiting.length / 2) * (1 + 1 / AUTHOR_RUN);
    }
    const run = leader.author === line.author ? line.authorRun : 0;
    const due = isDue(leader.count, waiting.length - leader.count, run) ? leader.author : undefined;
    const exploring = line.posts.length % PLACES_PER_EXPLORED === FIRST_EXPLORED_PLACE;
    const from = exploring ? Math.floor(random() * waiting.length) : waiting.length - 1;
    const index = choose(waiting, line, due, from);
    line.add(waiting[index] as Post);
    if (line.author === leader.author) leader.count--;
    for (let at = index + 1; at < waiting.length; at++) waiting[at - 1] = waiting[at] as Post;
    waiting.pop();
  }
}

/** The index of the next post: the first from `from` down, wrapping round, that keeps the most rules. */
function choose(waiting: Placeable[], line: Line<Placeable>, due: number | undefined, from: number): number {
  let keepsAuthorRule: number | undefined;
  let keepsShare: number | undefined;
  for (let step = 0; step < waiting.length && (keepsShare === undefined || step < TYPE_REACH); step++) {
    const index = step <= from ? from - step : from - step + waiting.length;
    const { author, type, recommended } = waiting[index] as Placeable;
    if (due === undefined ? author === line.author && line.authorRun >= AUTHOR_RUN : author !== due) continue;
    keepsAuthorRule ??= index;
    if (recommended && line.sinceRecommendation < RECOMMENDATION_GAP) continue;
    keepsShare ??= index;
    if (line.typeRun < TYPE_RUN || type !== line.type) return index;
  }
  return keepsShare ?? keepsAuthorRule ?? from;
}

function mostFrequentAuthor(posts: Placeable[]): { author: number; count: number } {
  const counts = new Map<number, number>();
  let most = { author: 0, count: 0 };
  for (const { author } of posts) {
    const count = (counts.get(author) ?? 0) + 1;
    counts.set(author, count);
    if (count > most.count) most = { author, count };
  }
  return most;
}

/**
 * True when an author must come next, because one more post by anyone else would leave too few to break up their runs.
 * An author with too many posts for any order to break up is not hurried.
 */
function isDue(own: number, others: number, run: number): boolean {
  const excess = own - AUTHOR_RUN * others;
  return excess > 0 && excess + run <= AUTHOR_RUN;
}
