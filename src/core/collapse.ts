import type { PostFacts } from "./facts.js";
import type { Position } from "./positions.js";

const REMEMBERED_REPOSTS = 50;

/** A walk's memory of the posts that it has shown as reposts. It travels in the cursor. */
export class ShownReposts {
  constructor(readonly originals: Position[] = []) {}

  /** True for a post that has been shown as a repost, and for its other reposts. */
  repeats(post: PostFacts): boolean {
    const original = post.repostOf ?? post.id;
    // `includes` would leave compiled code for each bigint that it compares.
    return this.originals.some((shown) => shown === original);
  }

  remember(post: PostFacts): void {
    if (post.repostOf !== null && this.originals.push(post.repostOf) > REMEMBERED_REPOSTS) this.originals.shift();
  }
}
