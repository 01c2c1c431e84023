/** Lists of types, in which a final `*` matches a prefix. */
export interface TypeFilter {
  wanted: readonly string[];
  excluded: readonly string[];
}

export interface TypeQuery {
  types?: string;
  excludeTypes?: string;
}

export function typeFilterOf({ types, excludeTypes }: TypeQuery): TypeFilter | undefined {
  if (types === undefined && excludeTypes === undefined) return undefined;
  return { wanted: types?.split(",") ?? ["*"], excluded: excludeTypes?.split(",") ?? [] };
}

export function passes(filter: TypeFilter | undefined, type: string): boolean {
  if (!filter) return true;
  const matches = (pattern: string): boolean =>
    pattern.endsWith("*") ? type.startsWith(pattern.slice(0, -1)) : type === pattern;
  return filter.wanted.some(matches) && !filter.excluded.some(matches);
}

/** The type that a post has unless the server key gives it a custom one. */
export function defaultType({ replyTo, repostOf }: { replyTo?: unknown; repostOf?: unknown }): string {
  return repostOf ? "repost" : replyTo ? "reply" : "post";
}
