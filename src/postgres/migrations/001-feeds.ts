/**
 * The truth. Every `bigint` is a position or a post id, and so also a time. There are no foreign keys: writes are
 * serialised by the log's lock, and each table is keyed by what would shard it.
 */
export const feeds = /* sql */ `
-- One row for each committed group of writes, at the group's last position.
create table fanline.log (
  position bigint primary key,
  previous bigint not null,
  posts_so_far bigint not null,
  changes json not null
);
alter table fanline.log alter changes set storage external;

create function fanline.clock_position() returns bigint language sql
  return floor(extract(epoch from clock_timestamp()) * 1000)::bigint << 20;

insert into fanline.log values (fanline.clock_position(), 0, 0, '[]');

-- Takes the lock that orders all writes, until commit, and gives the first free position.
create function fanline.lock_log(shared boolean) returns bigint language plpgsql as $$
begin
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
  if current_setting('transaction_isolation') <> 'read committed' then
    raise 'Fanline needs default_transaction_isolation to be "read committed".';
  end if;
  if shared then
    perform pg_advisory_xact_lock_shared(x'66616e6c696e6501'::bigint);
  else
    perform pg_advisory_xact_lock(x'66616e6c696e6501'::bigint);
  end if;
  return greatest(fanline.clock_position(), (select position + 1 from fanline.log order by position desc limit 1));
end $$;

-- Orders the writes that share that lock, until commit, and gives the position after the log's head.
create function fanline.take_turn() returns bigint language plpgsql as $$
begin
  perform pg_advisory_xact_lock(x'66616e6c696e6503'::bigint);
  return (select position + 1 from fanline.log order by position desc limit 1);
end $$;

create table fanline.tenants (
  number int generated always as identity primary key,
  name text collate "C" unique, -- null once erased
  imported bigint not null default 0 -- when posts were last put into its past
);

create table fanline.accounts (
  number int generated always as identity primary key,
  tenant int not null,
  created bigint not null,
  follows_version bigint not null default 0,
  followers int not null default 0,
  following int not null default 0,
  requested int not null default 0, -- its own pending follows
  posting_hour int not null default 0,
  posts_in_hour int not null default 0,
  private boolean not null default false,
  open boolean not null default false,
  erased boolean not null default false,
  placeholder boolean not null default false, -- named by an import, and not yet described
  id text collate "C" not null,
  name text,
  kind text not null default 'person',
  data json not null default '{}',
  unique (tenant, id)
) with (fillfactor = 70);

create table fanline.follows (
  follower int not null,
  followee int not null,
  created bigint not null,
  active boolean not null,
  primary key (follower, followee) include (active)
);
create index follows_by_followee on fanline.follows (followee, active, created, follower);

-- Whatever changes follows also keeps their counts and the follower's version right, through these triggers.
create function fanline.count_follows() returns trigger language plpgsql as $$
declare
  step int := tg_argv[0];
  version bigint := fanline.take_turn();
  most_held int;
begin
  with counted as (
    update fanline.accounts a
    set followers = a.followers + step * d.followers,
      following = a.following + step * d.following,
      requested = a.requested + step * d.requested,
      follows_version = case when d.following > 0 then version else a.follows_version end
    from (
      select number, sum(followers) followers, sum(following) following, sum(requested) requested
      from (
        select follower number, 0 followers, active::int following, (not active)::int requested from changed
        union all
        select followee, 1, 0, 0 from changed where active
      ) sides
      group by number
    ) d
    where a.number = d.number
    returning case when d.following + d.requested > 0 then a.following + a.requested end held
  )
  select max(held) into most_held from counted;
  -- Checking the limit here saves a bulk insert from reading all those accounts again.
  if tg_op = 'INSERT' and most_held > 20000 then raise check_violation; end if;
  return null;
end $$;
create trigger count_inserted after insert on fanline.follows
  referencing new table as changed execute function fanline.count_follows('1');
create trigger count_deleted after delete on fanline.follows
  referencing old table as changed execute function fanline.count_follows('-1');
create trigger count_updated_from after update on fanline.follows
  referencing old table as changed execute function fanline.count_follows('-1');
create trigger count_updated_to after update on fanline.follows
  referencing new table as changed execute function fanline.count_follows('1');

create table fanline.blocks (
  account int not null,
  target int not null,
  created bigint not null,
  primary key (account, target)
);
create index blocks_by_target on fanline.blocks (target, account);

create table fanline.mutes (like fanline.blocks, primary key (account, target));
create index mutes_by_target on fanline.mutes (target, account);

-- For their lists. The condition, which is always true, keeps them from queries that the primary key serves better.
create index blocks_by_time on fanline.blocks (account, created, target) where target > 0;
create index mutes_by_time on fanline.mutes (account, created, target) where target > 0;

-- A deleted post stays as a row without content, which keeps its key taken and its thread connected.
create table fanline.posts (
  id bigint not null,
  tenant int not null,
  author int not null,
  reply_to bigint,
  thread bigint, -- for a reply, the thread's first post
  repost_of bigint,
  edited bigint,
  deleted boolean not null default false,
  targets int[] not null default '{}', -- "to", without the author
  key text collate "C",
  type text collate "C" not null,
  text text not null default '',
  media json not null default '[]',
  data json not null default '{}',
  primary key (tenant, id)
);
create index posts_by_author on fanline.posts (author, id);
-- A partial index that is nearly empty tempts the planner to scan all of it, and the plan outlives the emptiness.
-- Naming its first column in its condition keeps it from any query that doesn't give that column.
create unique index posts_by_key on fanline.posts (author, key) where author is not null and key is not null;
create unique index live_reposts on fanline.posts (author, repost_of)
  where author is not null and repost_of is not null and not deleted;
create index posts_by_original on fanline.posts (tenant, repost_of, id)
  where tenant is not null and repost_of is not null and not deleted;
create index posts_by_parent on fanline.posts (tenant, reply_to, id) where tenant is not null and reply_to is not null;
create index live_replies on fanline.posts (tenant, reply_to, id)
  where tenant is not null and reply_to is not null and not deleted;
create index posts_by_thread on fanline.posts (tenant, thread, id)
  where tenant is not null and thread is not null and not deleted;

-- The planner would keep samples of these, which would outlast an erasure. No query selects by them.
alter table fanline.posts alter text set statistics 0;
alter table fanline.accounts alter name set statistics 0;

-- What feeds scan: a row for each source of each live post that is not a reply.
create table fanline.source_posts (
  post bigint not null,
  source int not null,
  type text collate "C" not null,
  primary key (source, post)
);
create index source_posts_by_type on fanline.source_posts (source, type, post);

-- The newest post of each source that fan-out left to be pulled.
create table fanline.pulled_sources (
  source int primary key,
  newest bigint not null
) with (fillfactor = 50);

create table fanline.reactions (
  account int not null,
  tenant int not null,
  post bigint not null,
  created bigint not null,
  kind text collate "C" not null,
  primary key (account, post, kind)
);
create index reactions_by_post on fanline.reactions (tenant, post, account) where tenant is not null;
create index reactions_by_kind on fanline.reactions (tenant, post, kind, account) where tenant is not null;

-- A counter is a reaction's kind, ':replies' (direct ones) or ':reposts'.
create table fanline.post_counts (
  post bigint not null,
  tenant int not null,
  value int not null,
  counter text collate "C" not null,
  primary key (tenant, post, counter)
) with (fillfactor = 70);

-- Moves a count, and gives the change to log.
create function fanline.add_to_count(of_tenant int, of_post bigint, of_counter text, step bigint) returns json
language plpgsql as $$
declare
  total int;
begin
  insert into fanline.post_counts as c (tenant, post, counter, value) values (of_tenant, of_post, of_counter, step)
  on conflict (tenant, post, counter) do update set value = c.value + step
  returning value into total;
  if total = 0 then
    delete from fanline.post_counts where tenant = of_tenant and post = of_post and counter = of_counter;
  end if;
  return json_build_array('count', of_tenant, of_post::text, of_counter, total);
end $$;

create table fanline.hidden (
  account int not null,
  post bigint not null,
  created bigint not null,
  primary key (account, post)
);

create table fanline.markers (
  account int not null,
  head bigint not null,
  name text collate "C" not null,
  primary key (account, name)
);

-- Jobs that a write asked for in its own transaction, until a worker moves them to the queue.
create table fanline.outbox (
  id bigint generated always as identity primary key,
  job text not null,
  data json not null
);

create table fanline.workers (
  id uuid primary key,
  heard timestamptz not null
) with (fillfactor = 10);

-- How far fan-out has come in each bucket. For the status and for pruning only: ceilings live beside the timelines.
create table fanline.fanout_progress (
  bucket int primary key,
  position bigint not null,
  deliveries bigint not null
) with (fillfactor = 10);
`;
