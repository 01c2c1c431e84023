export const ranking = /* sql */ `
-- Ranking reads only the newest few of an account's actions and of a post's engagements.
create index reactions_by_account_time on fanline.reactions (account, created);
create index reactions_by_post_time on fanline.reactions (tenant, post, created) include (account)
  where tenant is not null;
create index hidden_by_time on fanline.hidden (account, created);

-- An account's first impression of a post and first click on it, and its first visit to a profile on each day.
create table fanline.signals (
  subject bigint not null, -- a post, or for a visit an account
  created bigint not null,
  account int not null,
  day int not null, -- 0 but for visits
  kind text collate "C" not null,
  primary key (account, kind, subject, day)
);
create index signals_by_account_time on fanline.signals (account, kind, created) include (subject);
create index signals_by_time on fanline.signals (created);

create table fanline.post_signals (
  post bigint not null,
  tenant int not null,
  impressions int not null,
  clicks int not null,
  primary key (tenant, post)
) with (fillfactor = 70);

create table fanline.ranking_settings (
  tenant int primary key,
  recommendations boolean not null,
  learned boolean not null,
  weights jsonb not null -- only those that the tenant has set
);

create table fanline.ranking_models (
  tenant int not null,
  version int not null,
  created bigint not null,
  accepted boolean not null,
  evaluation json not null,
  model json not null,
  primary key (tenant, version)
);
`;
