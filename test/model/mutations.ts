/** Each rule of the protocol, the edit of the built package that takes it out, and the suites that must notice. */

export type Suite = "model" | "race" | "race-steps";

export interface Mutation {
  rule: string;
  file: string;
  /** Must occur exactly once. */
  from: string;
  to: string;
  suites: Suite[];
  /** The mode in which the code runs. By default, the fullest. */
  mode?: string;
}

const inFile =
  (file: string, mode?: string) =>
  (rule: string, from: string, to: string, ...suites: Suite[]): Mutation => ({ rule, file, from, to, suites, mode });

const router = inFile("http/router.js");
const homeIds = inFile("feeds/home-ids.js");
const scripts = inFile("timelines/scripts.js", "postgres+redis");
const redisStore = inFile("timelines/redis-store.js", "postgres+redis");
const memory = inFile("timelines/memory-store.js", "embedded");
const fanOut = inFile("jobs/fan-out.js");
const fills = inFile("cache/read-through.js");
const caches = inFile("cache/caches.js");
const follower = inFile("cache/log-follower.js");
const visibility = inFile("core/visibility.js");

export const MUTATIONS = [
  router("catch-up poll", "await engine.log.catchUp();", "", "model", "race"),
  homeIds("undelivered merge", "if (delivered < upTo)", "if (false)", "model", "race"),
  homeIds("pulled lists", "if (sources.length === 0)", "if (true)", "model", "race"),
  homeIds("version check", "timeline.version === version", "true", "model", "race"),
  homeIds("epoch check", "timeline?.epoch === log.epoch", "timeline", "race-steps"),
  homeIds("seen", "timeline.seen > log.position", "false", "race-steps"),
  homeIds("backlog beyond memory", "delivered >= this.engine.caches.recent.floor", "true", "race-steps"),

  redisStore("floor in Redis", "ids.pop()", "0n", "model", "race"),
  scripts("generation in Redis", "field(header, GENERATION) == field(bucket, BUCKET_GENERATION)", "true", "race-steps"),
  scripts("ceiling compare-and-set in Redis", "field(bucket, CEILING) ~= from", "false", "race-steps"),
  scripts("install behind the ceiling in Redis", "if above(ceiling, built) then", "if false then", "race-steps"),
  scripts("append above built in Redis", "not above(field(ids, first), built)", "false", "race-steps"),
  scripts("extend at the floor in Redis", "field(entries, 1) == upTo", "true", "race-steps"),

  memory("floor on trim in memory", "ids[limits.timelineLength] ?? stored.floor", "stored.floor", "race-steps"),
  memory("generation in memory", "stored?.bucket === buckets.get(bucketOf(reader))", "stored", "race-steps"),
  memory("ceiling compare-and-set in memory", "bucket.ceiling !== from", "false", "race-steps"),
  memory("install behind the ceiling in memory", "bucket.ceiling <= upTo", "true", "race-steps"),
  memory("append above built in memory", "id > stored.built", "true", "race-steps"),
  memory("extend at the floor in memory", "stored.floor !== upTo", "false", "race-steps"),

  fanOut("stretch joins the ceiling", "stretch.groups[0].previous <= from", "true", "race-steps"),
  fanOut("a source follows itself", "followers.push(source);", ";", "model"),
  fills("spoiled fills", "this.#filling.get(key) === fill", "true", "race-steps"),
  fills("offers that may be stale", "this.#changedAt <= head", "true", "race-steps"),
  fills("changes replayed over fills", "of fill.patches", "of []", "race-steps"),
  fills("fills wait for the log", "await this.#options.log.reach(head);", "", "race-steps"),
  follower("reset behind a pruned log", "(groups[0]?.previous ?? head) !== this.position", "false", "race-steps"),
  caches("reactions patch marks", "withReaction(marks, id, reaction, given)", "marks", "model"),
  caches("imports void timelines", "this.#imports.set(change[1], position);", "", "model"),

  visibility("blocks", "isBlocked(viewer, author.number)", "false", "model"),
  visibility("private `to`", "isClosedTo(viewer, target)", "false", "model"),
  visibility("a repost's original", "whyUnseen(viewer, entry.original)", "undefined", "model"),
  visibility("a reply's thread", "whyUnseen(viewer, entry.thread)", "undefined", "model"),
];
