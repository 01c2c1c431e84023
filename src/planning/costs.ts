/**
 * What each operation costs, in round figures from the machine in docs/performance.md. All that the planner knows of
 * hardware is here.
 */
export const COSTS = {
  /** CPU for a warm first page that merges no pulled list, in the API process, PostgreSQL and Redis together. */
  pageMicroseconds: 100,
  /** What each pulled account that the reader follows adds to it. */
  pulledListMicroseconds: 1,
  /** CPU to find and address one follower of a pushed post, whether or not it has a timeline. */
  followerMicroseconds: 0.7,
  /** Redis's CPU to write one id to a timeline, with no backlog to gather it with others. */
  deliveryMicroseconds: 2,
  /** Redis's CPU for one page. */
  fetchMicroseconds: 9,
  /** Writes a second that one primary commits, through the log's lock. */
  primaryWritesPerSecond: 14_000,
  /** Redis's memory for an empty timeline, and for one slot of its ring, as the allocator rounds them up. */
  timelineBytes: 290,
  slotBytes: 8.9,
  slotsPerId: 1.2,
};
