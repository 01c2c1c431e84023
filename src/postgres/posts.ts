import type { PostEdit } from "../contract/schemas.js";
import { REPLIES, REPOSTS } from "../core/changes.js";
import type { Position } from "../core/positions.js";
import { isLive } from "./accounts.js";
import { type Reader, statement } from "./database.js";
import { logChange, write } from "./write.js";

interface PostReference {
  tenant: number;
  id: string;
}

const THIS_LIVE_POST = "tenant = w.tenant and id = w.id and not deleted";
const ITS_SOURCE_ROWS = "source = any(p.author || p.targets) and post = p.id";
const postChanged = logChange("'posts', w.tenant, array[w.id::text]");

/** After another edit that raced it, one may find the post "retyped" from `only_type`, or be "emptying" it of content. */
export const editPost = write<
  PostReference & PostEdit & { only_type: string | undefined },
  "edited" | "deleted" | "retyped" | "emptying"
>({
  name: "edit_post",
  fields: "tenant int, id bigint, text text, type text, media json, data json, only_type text",
  declare: "p fanline.posts;",
  body: /* sql */ `
    update fanline.posts set text = coalesce(w.text, text), type = coalesce(w.type, type),
      media = coalesce(w.media, media), data = coalesce(w.data, data), edited = w.at
    where ${THIS_LIVE_POST} and type = coalesce(w.only_type, type) and (repost_of is not null
      or coalesce(w.text, text) ~ '\\S'
      or json_array_length(coalesce(w.media, media)) > 0 or coalesce(w.data, data)::text <> '{}')
    returning * into p;
    result := to_json(case when found then 'edited' else coalesce((
      select case when type <> w.only_type then 'retyped' else 'emptying' end from fanline.posts where ${THIS_LIVE_POST}
    ), 'deleted') end);
    exit write when not found;
    update fanline.source_posts set type = p.type where ${ITS_SOURCE_ROWS} and type <> p.type;
    ${postChanged}`,
});

export const deletePost = write<PostReference>({
  name: "delete_post",
  fields: "tenant int, id bigint",
  declare: "p fanline.posts;",
  body: /* sql */ `
    update fanline.posts set deleted = true, text = default, media = default, data = default
    where ${THIS_LIVE_POST} returning * into p;
    exit write when not found;
    delete from fanline.source_posts where ${ITS_SOURCE_ROWS};
    ${postChanged}
    if p.reply_to is not null then
      changes := array_append(changes, fanline.add_to_count(p.tenant, p.reply_to, '${REPLIES}', -1));
    elsif p.repost_of is not null then
      changes := array_append(changes, fanline.add_to_count(p.tenant, p.repost_of, '${REPOSTS}', -1));
      ${logChange("'marks', array[p.author]")}
    end if;`,
});

interface Hide {
  account: number;
  post: string;
}

const marksChanged = `if found then ${logChange("'marks', array[w.account]")} end if;`;

export const hidePost = write<Hide>({
  name: "hide_post",
  fields: "account int, post bigint",
  body: /* sql */ `
    insert into fanline.hidden (account, post, created)
    select w.account, w.post, w.at where ${isLive("w.account")} on conflict do nothing;
    ${marksChanged}`,
});

export const unhidePost = write<Hide>({
  name: "unhide_post",
  fields: "account int, post bigint",
  body: `delete from fanline.hidden where account = w.account and post = w.post; ${marksChanged}`,
});

export interface KeyedPost {
  id: Position;
  deleted: boolean;
}

const byKey = statement<KeyedPost>("select id, deleted from fanline.posts where author = $1 and key = $2");

export async function findByKey(reader: Reader, author: number, key: string): Promise<KeyedPost | undefined> {
  return (await reader.run(byKey, [author, key]))[0];
}
