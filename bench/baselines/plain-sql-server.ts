/**
 * The feed that a careful team would write without Fanline: Fastify, a cached token check, and one prepared query for
 * each request, on Fanline's own tables and indexes. Its pages have the same fields. It spends nothing on blocks, mutes,
 * privacy, reposts, rate limits or signed cursors.
 */
import { createVerifier } from "fast-jwt";
import Fastify, { type FastifyRequest } from "fastify";
import pg from "pg";
import { isoTimeOf } from "../../dist/core/positions.js";

interface Row {
  id: string;
  key: string | null;
  type: string;
  text: string;
  media: unknown[];
  data: object;
  author: string;
  name: string | null;
  kind: string;
  private: boolean;
  about: object;
  counts: Record<string, number> | null;
  reactions: string[] | null;
}

const PAGE = 20;
const CONNECTIONS = 4;

const accountNamed = (parameter: string): string =>
  `(select number from fanline.accounts where tenant = 1 and id = ${parameter})`;
const newestOf = (source: string, count: number, above = "0"): string =>
  `select post from fanline.source_posts where source = ${source} and post >= ${above} order by post desc limit ${count}`;

const ME = `me as materialized ${accountNamed("$1")}`;
const SOURCES = `(
  select followee source from fanline.follows where follower = (table me) and active union all table me
)`;

function pageOf(ids: string): string {
  return `with ${ME}, page as (${ids})
    select p.id, p.key, p.type, p.text, p.media, p.data, a.id author, a.name, a.kind, a.private, a.data about,
      (select json_object_agg(counter, value) from fanline.post_counts where tenant = 1 and post = p.id) counts,
      (select array_agg(kind) from fanline.reactions where account = (table me) and post = p.id) reactions
    from page join fanline.posts p on p.tenant = 1 and p.id = page.post join fanline.accounts a on a.number = p.author
    order by p.id desc`;
}

const QUERIES = {
  /** A page from every source, and the newest of those. */
  unpruned: pageOf(
    `select post from ${SOURCES} s, lateral (${newestOf("s.source", PAGE)}) p order by post desc limit ${PAGE}`,
  ),
  /** One post from every source, and then more from only those that can have a part in the page. */
  pruned: pageOf(`
    with best as materialized (
      select source, post from ${SOURCES} s, lateral (${newestOf("s.source", 1)}) p order by post desc limit ${PAGE}
    ), cutoff as materialized (select case when count(*) = ${PAGE} then min(post) else 0 end from best)
    select p.post from best, lateral (${newestOf("best.source", PAGE, "(table cutoff)")}) p
    order by p.post desc limit ${PAGE}`),
  profile: pageOf(newestOf(accountNamed("$2"), PAGE)),
  publish: `with post as (
      insert into fanline.posts (id, tenant, author, type, text)
      values (fanline.clock_position() + nextval('fanline.plain_ids'), 1, ${accountNamed("$1")}, 'post', $2) returning *
    ), listed as (insert into fanline.source_posts (post, source, type) select id, author, type from post)
    select p.id, p.key, p.type, p.text, p.media, p.data, a.id author, a.name, a.kind, a.private, a.data about
    from post p join fanline.accounts a on a.number = p.author`,
};

const { FANLINE_DATABASE_URL: connectionString, FANLINE_SERVER_KEY: key = "" } = process.env;
const home = process.argv[2] as "unpruned" | "pruned";
const options = "-c plan_cache_mode=force_generic_plan";
const pool = new pg.Pool({ connectionString, max: CONNECTIONS, idleTimeoutMillis: 0, options });
// Writers wait for the disk, so they have connections of their own.
const writers = new pg.Pool({ connectionString, max: CONNECTIONS, idleTimeoutMillis: 0, options });
const verify = createVerifier({ key, cache: 200_000 });

async function run(name: keyof typeof QUERIES, request: FastifyRequest, ...more: string[]): Promise<Post[]> {
  const values = [verify(request.headers.authorization?.slice("Bearer ".length) ?? "").sub, ...more];
  const { rows } = await (name === "publish" ? writers : pool).query<Row>({ name, text: QUERIES[name], values });
  return rows.map(present);
}

type Post = { id: string } & Record<string, unknown>;

function present(row: Row): Post {
  return {
    id: row.id,
    key: row.key,
    type: row.type,
    text: row.text,
    media: row.media,
    data: row.data,
    createdAt: isoTimeOf(BigInt(row.id)),
    editedAt: null,
    replyTo: null,
    author: { id: row.author, name: row.name, kind: row.kind, private: row.private, data: row.about },
    counts: { replies: 0, reposts: 0, reactions: row.counts ?? {} },
    to: [],
    viewer: { reactions: row.reactions ?? [], repost: null },
    repostOf: null,
  };
}

function listOf(items: Post[]): object {
  return { items, nextCursor: items[PAGE - 1]?.id ?? null };
}

await pool.query("create sequence if not exists fanline.plain_ids maxvalue 1000000 cycle");
const app = Fastify();
app.get("/v1/feed", async (request) => listOf(await run(home, request)));
app.get<{ Params: { id: string } }>("/v1/accounts/:id/posts", async (request) =>
  listOf(await run("profile", request, request.params.id)),
);
app.post<{ Body: { text: string } }>(
  "/v1/posts",
  async (request) => (await run("publish", request, request.body.text))[0],
);
console.log(await app.listen({ host: "127.0.0.1", port: 0 }));
