import { onTestFinished, vi } from "vitest";

let tenants = 0;

/** A tenant of its own, with an Api for the server key and one for each account. */
export async function worldOf(api, ...accounts: string[]) {
  const tenant = `world-${++tenants}`;
  const admin = api.tenant(tenant);
  const cast = await admin.cast(...accounts);
  return { tenant, admin, ...Object.fromEntries(accounts.map((id, index) => [id, cast[index]])) };
}

/** Publishes in order, and gives the ids. */
export async function publish(admin, authors: string[], fields = {}) {
  const posts = authors.map((author, index) => ({ author, text: `${index}`, ...fields }));
  return (await admin.post("/v1/batch", { posts })).results.map(({ id }) => id);
}

export const inTurn = (authors: string[], count: number) =>
  Array.from({ length: count }, (_, index) => authors[index % authors.length]);
export const follow = (viewer, ...ids: string[]) => Promise.all(ids.map((id) => viewer.put(`/v1/following/${id}`)));
export const like = (viewer, id: string) => viewer.put(`/v1/posts/${id}/reactions/like`);
export const signal = (viewer, kind: string, ids: string[]) =>
  viewer.post("/v1/signals", { signals: ids.map((post) => ({ kind, post })) });

export const top = (viewer, query = {}) => viewer.get("/v1/feed", { order: "top", ...query });
export const walkTop = (viewer, query = {}) => viewer.walk("/v1/feed", { order: "top", limit: 100, ...query });
export const idsOf = (items) => items.map(({ id }) => id);

/** Each post's parts of its score, by id. */
export async function partsFor(viewer) {
  return Object.fromEntries((await walkTop(viewer, { explain: true })).map(({ id, explain }) => [id, explain.parts]));
}

/** Stops the clock of the servers in this process, some time ahead, until the test ends. */
export function stopClock(aheadMs: number) {
  vi.setSystemTime(Date.now() + aheadMs);
  onTestFinished(() => void vi.useRealTimers());
}
