"use client";

export { type CountedToggle, useReaction, useRepost } from "./engagement.js";
export {
  type CatchUp,
  type Feed,
  type FeedOptions,
  type NewPosts,
  useCatchUp,
  useFeed,
  useNewPosts,
  useProfileFeed,
} from "./feeds.js";
export type { List } from "./list.js";
export type { Toggle } from "./optimistic.js";
export { FanlineProvider, type FanlineProviderProps, useClient } from "./provider.js";
export { isDraft, type Publication, useDeletePost, useEditPost, usePublish } from "./publishing.js";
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
export {
  type FollowToggle,
  type Setter,
  useBlock,
  useFollow,
  useFollower,
  useHide,
  useMute,
  useUpdateProfile,
} from "./relations.js";
export { useImpression, useSignal } from "./signals.js";
