"use client";

export { isDraft } from "./drafts.js";
export { type CountedToggle, useReaction, useRepost } from "./engagement.js";
export { type Feed, type FeedOptions, useFeed, useProfileFeed } from "./feeds.js";
export type { List } from "./list.js";
export { type CatchUp, type NewPosts, useCatchUp, useNewPosts } from "./new-posts.js";
export type { Toggle } from "./optimistic.js";
export { useUpdateProfile } from "./profile.js";
export { FanlineProvider, type FanlineProviderProps, useClient } from "./provider.js";
export { type Publication, useDeletePost, useEditPost, usePublish } from "./publishing.js";
export {
  useAccount,
  useAccounts,
  useFollows,
  usePost,
  useReactors,
  useReplies,
  useReposters,
  useViewer,
  useViewerList,
} from "./reads.js";
export { type FollowToggle, type Setter, useBlock, useFollow, useFollower, useHide, useMute } from "./relations.js";
export { useImpression, useSignal } from "./signals.js";
