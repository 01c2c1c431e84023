/** What the planner knows of a follow graph. */

export type Histogram = [followers: number, accounts: number][];

export interface Population {
  histogram: Histogram;
  /** For each reader, or an even sample of them, the follower counts of the accounts that it follows. */
  readers?: Iterable<number[]>;
}

const PARETO_SHAPE = 1.1;
const PARETO_LEAST_FOLLOWERS = 5;

/** Follower counts on Pareto's curve, with no chance in them. The largest accounts are followed by half of all. */
export function paretoPopulation(accounts: number): Population {
  const most = Math.floor(accounts / 2);
  const withAtLeast = (followers: number): number =>
    followers > most ? 0 : Math.round(accounts * (PARETO_LEAST_FOLLOWERS / followers) ** PARETO_SHAPE);
  const histogram: Histogram = [];
  for (let left = accounts, followers = 0; left > 0;) {
    // Far out, most counts are held by nobody, so this goes straight to that of the smallest account that is left.
    const smallest = Math.floor(PARETO_LEAST_FOLLOWERS * (accounts / (left - 0.5)) ** (1 / PARETO_SHAPE));
    followers = Math.min(most, Math.max(followers + 1, smallest));
    const larger = withAtLeast(followers + 1);
    histogram.push([followers, left - larger]);
    left = larger;
  }
  return { histogram };
}

const FIRST_EDGES = 1024;
const FOLLOWER_SHIFT = 32n;

/** Gathers an edge list, at 8 bytes a follow. Like an import, it skips self-follows and repeats. */
export class Graph {
  #numbers = new Map<string, number>();
  /** A follower's number above its followee's, so that sorting groups them by reader. */
  #edges = new BigUint64Array(FIRST_EDGES);
  #length = 0;

  addAccount(id: string): number {
    const number = this.#numbers.get(id) ?? this.#numbers.size;
    if (number === this.#numbers.size) this.#numbers.set(id, number);
    return number;
  }

  addFollow(follower: string, followee: string): void {
    if (follower === followee) return;
    if (this.#length === this.#edges.length) {
      const full = this.#edges;
      this.#edges = new BigUint64Array(2 * full.length);
      this.#edges.set(full);
    }
    this.#edges[this.#length++] =
      (BigInt(this.addAccount(follower)) << FOLLOWER_SHIFT) | BigInt(this.addAccount(followee));
  }

  population(): Population {
    const accounts = this.#numbers.size;
    const edges = this.#edges.subarray(0, this.#length).sort();
    function* followeesOfEach(): Generator<number[]> {
      for (let reader = 0n, at = 0; reader < accounts; reader++) {
        const followees: number[] = [];
        const first = reader << FOLLOWER_SHIFT;
        const end = (reader + 1n) << FOLLOWER_SHIFT;
        for (; at < edges.length && (edges[at] as bigint) < end; at++) {
          if (edges[at] !== edges[at - 1]) followees.push(Number((edges[at] as bigint) - first));
        }
        yield followees;
      }
    }

    const followers = new Uint32Array(accounts);
    for (const followees of followeesOfEach()) for (const followee of followees) (followers[followee] as number)++;
    const histogram = new Map<number, number>();
    for (const count of followers) histogram.set(count, (histogram.get(count) ?? 0) + 1);
    const readers = {
      *[Symbol.iterator](): Generator<number[]> {
        for (const followees of followeesOfEach()) yield followees.map((followee) => followers[followee] as number);
      },
    };
    return { histogram: [...histogram], readers };
  }
}
