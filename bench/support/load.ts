/**
 * A load generator that is cheap enough to share its cores with the server: requests are finished bytes, and of an
 * answer it reads only the status and the length.
 */
import { once } from "node:events";
import { connect, type Socket } from "node:net";

export interface Plan {
  url: string;
  next(index: number): Buffer;
  /** It ends after this long, or after `count` requests. */
  seconds?: number;
  count?: number;
  /**
   * Requests a second. Each is timed from when it was due, so a stall counts against all that it held up. Without a
   * rate, each connection sends its next request as soon as it has an answer.
   */
  rate?: number;
  connections?: number;
  /** Counts an answer that is not a success, which is otherwise an error. */
  mayFail?: boolean;
  onBody?(body: string, index: number): void;
}

export interface Load {
  done: number;
  failed: number;
  seconds: number;
  bytes: number;
  /** In the order sent. A failure counts as endless. */
  latenciesMs: number[];
}

type Send = (request: Buffer, answered: (status: number, body: string, bytes: number) => void) => void;

const CONNECTIONS = 16;
const CONNECTIONS_AT_A_RATE = 128;
const SILENCE_MS = 60_000;
const readBuffer = Buffer.allocUnsafe(256 * 1024);

export function requestOf(method: string, path: string, headers: Record<string, string>, body?: unknown): Buffer {
  const json = body === undefined ? "" : JSON.stringify(body);
  const content = json ? { "content-type": "application/json", "content-length": Buffer.byteLength(json) } : {};
  const lines = Object.entries({ host: "127.0.0.1", ...headers, ...content }).map(([name, text]) => `${name}: ${text}`);
  return Buffer.from(`${method} ${path} HTTP/1.1\r\n${lines.join("\r\n")}\r\n\r\n${json}`);
}

export function cycle<Item>(items: readonly Item[]): (index: number) => Item {
  return (index) => items[index % items.length] as Item;
}

export async function drive(plan: Plan): Promise<Load> {
  const { url, next, rate, mayFail, onBody, seconds = Infinity } = plan;
  const { count = Math.ceil(seconds * (rate ?? Infinity)) } = plan;
  const { connections = rate ? CONNECTIONS_AT_A_RATE : CONNECTIONS } = plan;
  const load: Load = { done: 0, failed: 0, seconds: 0, bytes: 0, latenciesMs: [] };
  const sockets: Socket[] = [];
  let timer: NodeJS.Timeout | undefined;

  async function run(finish: () => void, fail: (error: Error) => void): Promise<void> {
    const idle = await Promise.all(Array.from({ length: connections }, () => open(url, !!onBody, sockets, fail)));
    const startMs = performance.now();
    let sent = 0;

    function sendDue(): void {
      const nowMs = performance.now();
      const isOver = (): boolean => sent >= count || (!rate && nowMs - startMs >= seconds * 1000);
      while (idle.length > 0 && !isOver()) {
        const dueMs = rate ? startMs + (1000 * sent) / rate : nowMs;
        if (dueMs > nowMs) {
          wakeIn(dueMs - nowMs);
          return;
        }
        sendOne(idle.pop() as Send, sent++, dueMs);
      }
      load.seconds = (nowMs - startMs) / 1000;
      if (idle.length === connections) finish();
    }

    function wakeIn(ms: number): void {
      timer ??= setTimeout(() => {
        timer = undefined;
        sendDue();
      }, ms);
    }

    function sendOne(send: Send, index: number, dueMs: number): void {
      const request = next(index);
      load.latenciesMs.push(Infinity);
      send(request, (status, body, bytes) => {
        if (status < 300) {
          load.done++;
          load.bytes += bytes;
          load.latenciesMs[index] = performance.now() - dueMs;
          onBody?.(body, index);
        } else if (mayFail) load.failed++;
        else return fail(new Error(`${request.toString().split(" HTTP", 1)} gave ${status}: ${body}`));
        idle.push(send);
        sendDue();
      });
    }

    sendDue();
  }

  try {
    await new Promise<void>((finish, fail) => run(finish, fail).catch(fail));
    return load;
  } finally {
    clearTimeout(timer);
    for (const socket of sockets) socket.destroy();
  }
}

async function open(url: string, keepsBodies: boolean, sockets: Socket[], fail: (error: Error) => void): Promise<Send> {
  let answered: Parameters<Send>[1] | undefined;
  let status = 0;
  let length = 0;
  let missing = 0;
  let parts: Buffer[] = [];

  /** A server writes its headers at once, so on loopback they arrive whole. */
  function read(size: number): boolean {
    let start = 0;
    if (missing === 0) {
      start = readBuffer.indexOf("\r\n\r\n", 0, "latin1") + 4;
      const head = readBuffer.toString("latin1", 0, start);
      status = Number(head.slice(9, 12));
      missing = length = Number(/content-length: (\d+)/i.exec(head)?.[1] ?? 0);
    }
    missing -= size - start;
    if (keepsBodies || status >= 300) parts.push(Buffer.from(readBuffer.subarray(start, size)));
    if (missing < 0) fail(new Error("An answer was longer than its Content-Length."));
    if (missing !== 0) return true;
    const body = parts.length > 0 ? Buffer.concat(parts).toString() : "";
    const deliver = answered;
    parts = [];
    answered = undefined;
    deliver?.(status, body, length);
    return true;
  }

  const { hostname: host, port } = new URL(url);
  const socket = connect({ host, port: Number(port), noDelay: true, onread: { buffer: readBuffer, callback: read } });
  sockets.push(socket);
  socket.on("error", fail);
  socket.on("close", () => answered && fail(new Error("The server closed a connection without answering.")));
  socket.setTimeout(SILENCE_MS).on("timeout", () => answered && fail(new Error("The server stopped answering.")));
  await once(socket, "connect");
  return (request, callback) => {
    answered = callback;
    socket.write(request);
  };
}
