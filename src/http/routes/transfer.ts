import { once } from "node:events";
import { PassThrough, Readable } from "node:stream";
import type { FastifyInstance, FastifyReply } from "fastify";
import { Problem } from "../../contract/problems.js";
import type { ImportCounts, Notice } from "../../contract/records.js";
import { type ImportEvent, JSON_LINES, REPORTED_NOTICES, transferRoutes } from "../../contract/transfer-routes.js";
import type { Engine } from "../../engine.js";
import { unbundle } from "../../transfer/bundle.js";
import { exportText } from "../../transfer/export.js";
import { type ImportOptions, importFiles } from "../../transfer/import.js";
import { peek } from "../../transfer/peek.js";
import type { Router } from "../router.js";

type Start = (listeners: ImportOptions) => Promise<ImportCounts>;

/** The first event comes once the body has been read, so a bad file still gets its own status. */
async function answerWithEvents(start: Start, reply: FastifyReply): Promise<FastifyReply> {
  const events = new PassThrough();
  const leaving = new AbortController();
  const { signal } = leaving;
  reply.raw.once("close", () => leaving.abort());
  let begun = false;

  function send(event: ImportEvent): boolean {
    if (!begun) reply.type(JSON_LINES).send(events);
    begun = true;
    return events.write(`${JSON.stringify(event)}\n`);
  }

  try {
    const counts = await start({
      signal,
      onProgress: (progress) => events.writableNeedDrain || send({ progress }),
      onSkips: (reason, rows) => send({ skips: { reason, rows } }),
      async onNotice(notice) {
        if (!send({ notice })) await once(events, "drain", { signal });
      },
    });
    send({ counts });
  } catch (error) {
    if (signal.aborted) return reply;
    if (!begun) throw error;
    if (!(error instanceof Problem))
      reply.log.error({ reqId: reply.request.id, stack: (error as Error).stack }, "An import failed");
    const problem = error instanceof Problem ? error : new Problem("internal_error", "See the server's log.");
    send({ error: problem.toJSON() });
  }
  events.end();
  return reply;
}

export function addTransferRoutes(router: Router, engine: Engine, app: FastifyInstance): void {
  app.register(async (scope) => {
    // The body is left unread, whatever it is labelled, for the import to stream.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", async () => undefined);

    router(
      transferRoutes,
      {
        async importRecords({ caller, query: { bundle, events, ...options }, request, reply }) {
          // Destroying the request would cut off the answer that says what was wrong with it.
          const bytes = request.raw.iterator({ destroyOnReturn: false });
          const discardRest = (): void => void bytes.return?.().then(() => request.raw.resume());
          const files = bundle ? unbundle(bytes) : [{ name: "body", bytes }];
          const start: Start = (listeners) =>
            importFiles(engine, files, { ...options, ...listeners, tenant: caller.tenant.name }).finally(discardRest);
          if (events) return answerWithEvents(start, reply);

          const notices: Notice[] = [];
          const onNotice = (notice: Notice): void => void (notices.length < REPORTED_NOTICES && notices.push(notice));
          return { ...(await start({ onNotice })), notices };
        },

        /** A failure after the first batch breaks the connection, so that a partial export never looks whole. */
        async exportRecords({ caller, query, reply }) {
          const options = { tenant: caller.tenant.name, account: query.account ?? caller.account?.id };
          const [, text] = await peek(exportText(engine, options), (taken) => taken.length > 0);
          return reply.type(JSON_LINES).send(Readable.from(text, { highWaterMark: 1 }));
        },
      },
      scope,
    );
  });
}
