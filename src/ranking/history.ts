/** Turns stored rows into the history that `replay` plays. */
import { newestFirst, timeMsOf } from "../core/positions.js";
import { ACTION_KINDS, type ContentFields, contentOf } from "./facts.js";
import type { History, PastPost, Step } from "./replay.js";

/** Each page is a JSON array of rows. */
export interface HistoryPages {
  posts: string[];
  steps: string[];
}

type PostRow = [
  id: string,
  replyTo: string | null,
  repostOf: string | null,
  targets: number[],
  ...content: ContentFields,
];
type StepRow = [kind: Step["kind"], atMs: number, account: number, subject: string];

const KIND_ORDER: readonly string[] = ACTION_KINDS;

/** Steps that concern a deleted post, or one older than the history, are left out. */
export function historyOf(pages: HistoryPages): History {
  const posts: PastPost[] = [];
  const steps: Step[] = [];
  const indexes = new Map<string | null, number>();

  function addStep(kind: Step["kind"], atMs: number, account: number, id: string | null, addressed = false): void {
    const subject = kind === "follow" || kind === "visit" ? Number(id) : indexes.get(id);
    if (subject !== undefined) steps.push({ kind, atMs, account, subject, addressed });
  }

  const rows = pages.posts
    .flatMap((page) => JSON.parse(page) as PostRow[])
    .map((row) => ({ position: BigInt(row[0]), row }))
    .sort((a, b) => newestFirst(b.position, a.position));
  for (const { position, row } of rows) {
    const [id, replyTo, repostOf, targets, ...fields] = row;
    const createdMs = timeMsOf(position);
    const content = contentOf(createdMs, ...fields);
    if (repostOf === null) {
      indexes.set(id, posts.length);
      posts.push({ content, sources: replyTo === null ? [content.author, ...targets] : [] });
    }
    addStep("post", createdMs, content.author, id);
    addStep("reply", createdMs, content.author, replyTo, targets.length > 0);
    addStep("repost", createdMs, content.author, repostOf, targets.length > 0);
  }
  for (const page of pages.steps) for (const row of JSON.parse(page) as StepRow[]) addStep(...row);

  steps.sort(
    (a, b) => a.atMs - b.atMs || KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind) || a.subject - b.subject,
  );
  return { posts, steps };
}
