import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import fastifyStatic from "@fastify/static";
import type { FastifyInstance } from "fastify";

const WEB_DIR = join(import.meta.dirname, "../web");

/** A page runs only its own files, talks only to its own server, and can't turn a string into markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
];

/** Serves the console, and the files that all pages share. Their names carry a hash, so they are cached for good. */
export async function serveWeb(app: FastifyInstance): Promise<void> {
  const root = join(WEB_DIR, "assets");
  if (!existsSync(root)) return;
  await app.register(fastifyStatic, {
    root,
    prefix: "/assets/",
    decorateReply: false,
    index: false,
    immutable: true,
    maxAge: "1y",
    setHeaders: (reply) => reply.header("x-content-type-options", "nosniff"),
  });
  for (const path of ["/console", "/console/"]) servePage(app, path, "console/index.html");
}

/** Serves one built page. `mediaSources` says, in the policy's terms, where its pictures and videos may come from. */
export function servePage(app: FastifyInstance, path: string, file: string, mediaSources = "'self'"): void {
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": [...POLICY, `img-src ${mediaSources}`, `media-src ${mediaSources}`].join("; "),
    "cache-control": "no-cache",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
  };
  if (!existsSync(join(WEB_DIR, file))) return;
  app.get(path, { schema: { hide: true } }, async (_, reply) =>
    reply.headers(headers).send(await readFile(join(WEB_DIR, file))),
  );
}
