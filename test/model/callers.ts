/** Ways to call the API that need no help from the server. */
import { createHmac } from "node:crypto";
import { Api, SERVER_KEY, withQuery } from "../support/fanline.ts";

const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
const IN_A_DAY = Math.floor(Date.now() / 1000) + 86_400;

/** A user token, signed as any backend could sign it. */
export function signJwt(claims: object, key = SERVER_KEY) {
  const signed = `${encode({ alg: "HS256", typ: "JWT" })}.${encode({ exp: IN_A_DAY, ...claims })}`;
  return `${signed}.${createHmac("sha256", key).update(signed).digest("base64url")}`;
}

export const bearer = ({ url }: Api, secret: string) => new Api(url, { authorization: `Bearer ${secret}` });

/** The account's own token, or without one a guest's, in the tenant of `api`. */
export function userOf(api: Api, account?: string, claims = {}) {
  const tenant = api.headers["fanline-tenant"];
  return bearer(api, signJwt({ sub: account, tenant: tenant && decodeURIComponent(tenant), ...claims }));
}

export async function importLines(api: Api, records: object[], query = {}) {
  const response = await fetch(api.url + withQuery("/v1/admin/import", query), {
    method: "POST",
    headers: { ...api.headers, "content-type": "application/x-ndjson" },
    body: records.map((record) => JSON.stringify(record)).join("\n"),
  });
  return { status: response.status, headers: response.headers, body: await response.json() };
}
