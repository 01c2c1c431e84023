/** What each operation costs. All that the planner knows of hardware is here; `npm run bench` measures it. */
export const COSTS = {
  /** CPU for a warm first page that merges no pulled list, in the API process and Redis together. */
  pageMicroseconds: 100,
  /** What each pulled list that is merged adds to it. */
  pulledListMicroseconds: 1.5,
  /** CPU to find and address one follower of a pushed post, whether or not it has a timeline. */
  followerMicroseconds: 1,
  /** Redis's CPU to write one id to a timeline. */
  deliveryMicroseconds: 2,
  /** Redis's CPU for one page. */
  fetchMicroseconds: 15,
  /** Writes a second that one primary commits, through the log's lock. */
  primaryWritesPerSecond: 20_000,
  /** Redis's memory for an empty timeline, and for one slot of its ring, as the allocator rounds them up. */
  timelineBytes: 290,
  slotBytes: 8.9,
  slotsPerId: 1.2,
};
