export const imports = /* sql */ `
-- Imports that are running. Each stages its rows in unlogged tables of its own, named import_<number>_*.
create table fanline.imports (
  number int generated always as identity primary key,
  heard timestamptz not null default now()
);

-- Posts that were imported with neither an id nor a key, so that importing one again changes nothing.
create table fanline.imported_posts (
  post bigint not null,
  account int not null,
  digest uuid not null,
  primary key (account, digest)
);

-- Lets a chunk check thousands of accounts for erasure without reading them.
create index erased_accounts on fanline.accounts (number) where erased;
`;
