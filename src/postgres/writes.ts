import { approveMore, eraseAccount, putAccount } from "./accounts.js";
import { IMPORT_WRITES } from "./import/index.js";
import { advanceMarker } from "./markers.js";
import { deletePost, editPost, hidePost, unhidePost } from "./posts.js";
import { publish } from "./publish.js";
import { PURGE_WRITES } from "./purge.js";
import { setRanking, storeModel } from "./ranking/tuning.js";
import { react, unreact } from "./reactions.js";
import { RECONCILE_WRITES } from "./reconcile.js";
import { approve, follow, ties, unfollow } from "./relations.js";
import { eraseTenant } from "./tenants.js";
import type { Write } from "./write.js";

/** Every write, for `migrate` to install. */
export const WRITES: Write<never, unknown>[] = [
  ...[putAccount, approveMore, eraseAccount, eraseTenant, advanceMarker],
  ...[follow, approve, unfollow, ties.blocks.add, ties.blocks.remove, ties.mutes.add, ties.mutes.remove],
  ...[publish, editPost, deletePost, hidePost, unhidePost, react, unreact],
  ...[setRanking, storeModel],
  ...PURGE_WRITES,
  ...RECONCILE_WRITES,
  ...IMPORT_WRITES,
];
