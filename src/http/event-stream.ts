/** One Server-Sent Events stream. Each `id` is a head, which a client that reconnects sends back. */
import type { OutgoingHttpHeaders } from "node:http";
import type { FastifyReply } from "fastify";
import type { Actor } from "../core/caller.js";
import type { Position } from "../core/positions.js";
import type { Live } from "../feeds/live.js";

export interface StreamRequest {
  actor: Actor;
  /** The process's present position. */
  head: Position;
  since: Position | undefined;
  expiresAtMs: number;
}

const HEARTBEAT_MS = 15_000;
/** Beyond the system's own buffers. A client that leaves this much unread is dropped. */
const UNREAD_BYTES = 1024;

export async function streamEvents(
  live: Live,
  { actor, head, since, expiresAtMs }: StreamRequest,
  reply: FastifyReply,
): Promise<void> {
  const response = reply.raw;
  let timer: NodeJS.Timeout | undefined;
  let announced: Position | undefined;
  let ended = false;

  function send(text: string): void {
    if (response.writableLength > UNREAD_BYTES) response.destroy();
    else if (!ended) response.write(text);
  }

  function announce(position: Position): void {
    announced = position;
    if (response.headersSent) send(`event: new\nid: ${position}\ndata: {}\n\n`);
  }

  function end(): void {
    ended = true;
    leave();
    clearTimeout(timer);
    if (response.headersSent) response.end();
  }

  function beat(): void {
    const leftMs = expiresAtMs - Date.now();
    send(":\n\n");
    timer = leftMs > HEARTBEAT_MS ? setTimeout(beat, HEARTBEAT_MS) : setTimeout(end, leftMs);
  }

  // The subscription covers what is above `head`, and the check what is below, so nothing falls between them.
  const leave = live.subscribe(actor, { announce, end });
  response.once("close", end);
  if (await live.hasNew(actor, since ?? head, head)) announced ??= head;

  reply.hijack();
  // An event is then one write, where a chunk is four. The stream ends with its connection.
  response.removeHeader("transfer-encoding");
  response.writeHead(200, {
    ...(reply.getHeaders() as OutgoingHttpHeaders),
    "content-type": "text/event-stream",
    "cache-control": "no-store",
    connection: "close",
    "x-accel-buffering": "no",
  });
  if (ended || response.destroyed) return end();
  if (announced === undefined) send(`id: ${head}\n\n`);
  else announce(announced);
  beat();
}
