/** The listening socket. It opens before the rest of Fanline and closes before it, and says so with a 503. */
import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse, STATUS_CODES } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../contract/problems.js";
import { invalid } from "../contract/validate.js";
import { type Settings, SetupError } from "../core/settings.js";
import { headersOf, PROBLEM_TYPE } from "./errors.js";

export interface Listener {
  url: string;
  serve(handler: RequestListener): void;
  /** Refuses new requests, and waits a while for those in progress. */
  drain(): Promise<void>;
}

/** Longer than the idle timeouts of common load balancers, so that they are the ones to close a connection. */
const KEEP_ALIVE_MS = 72_000;
const PROBES = ["/healthz", "/readyz"];
const EARLY_WAIT_MS = 4000;
const BACKLOG = 8192;
const DRAIN_MS = 10_000;
const DRAIN_CHECK_MS = 20;

export async function listen({ host, port }: Settings): Promise<Listener> {
  const early = new Map<ServerResponse, IncomingMessage>();
  const refuseEarly = refuse("Fanline is starting.");
  // A start is usually over in a moment, so a request waits a little before it is refused. A probe wants to know now.
  let handler: RequestListener = (request, response) => {
    if (PROBES.includes(request.url ?? "")) return refuseEarly(request, response);
    early.set(response, request);
    setTimeout(() => early.delete(response) && refuseEarly(request, response), EARLY_WAIT_MS).unref();
  };
  // An import is one long request, so only the headers have a deadline.
  const server = createServer(
    { keepAliveTimeout: KEEP_ALIVE_MS, requestTimeout: 0, headersTimeout: KEEP_ALIVE_MS },
    (request, response) => handler(request, response),
  );
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  server.on("clientError", refuseMalformed);
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "EADDRINUSE" ? "another program is using that port" : message;
    throw new SetupError(`Can't listen on ${host}:${port} (FANLINE_HOST, FANLINE_PORT): ${cause}.`);
  }

  return {
    url: urlOf(server.address() as AddressInfo),
    serve(next) {
      handler = next;
      for (const [response, request] of early) next(request, response);
      early.clear();
    },
    async drain() {
      handler = refuse("Fanline is shutting down.");
      // The port stays open meanwhile, and connections that are only refused don't prolong the wait.
      const earlier = [...sockets];
      for (const deadline = Date.now() + DRAIN_MS; Date.now() < deadline; await sleep(DRAIN_CHECK_MS)) {
        server.closeIdleConnections();
        // Node doesn't count as idle a connection that has yet to send anything, as a browser's spare ones have.
        if (earlier.every(({ destroyed, bytesRead }) => destroyed || bytesRead === 0)) break;
      }
      server.close();
      server.closeAllConnections();
    },
  };
}

function refuse(detail: string): RequestListener {
  const problem = new Problem("unavailable", detail);
  return ({ url }, response) => {
    response.setHeader("connection", "close");
    // Otherwise a supervisor would kill the process in the middle of a long migration.
    if (url === "/healthz") response.writeHead(200, { "content-type": "application/json" }).end('{"status":"alive"}');
    else response.writeHead(problem.status, headersOf(problem)).end(JSON.stringify(problem));
  };
}

function refuseMalformed(error: NodeJS.ErrnoException, socket: Duplex): void {
  const tooLong = error.code === "HPE_HEADER_OVERFLOW";
  const problem = invalid(
    tooLong ? "The URL and headers are too long." : `The request is not valid HTTP: ${error.message}.`,
  );
  const body = JSON.stringify(problem);
  const head = `HTTP/1.1 400 ${STATUS_CODES[400]}\r\ncontent-type: ${PROBLEM_TYPE}\r\ncontent-length: ${Buffer.byteLength(body)}`;
  if (socket.writable) socket.write(`${head}\r\nconnection: close\r\n\r\n${body}`);
  socket.destroy();
}

/** An address at which this machine can reach the server. */
function urlOf({ address, port }: AddressInfo): string {
  const host = address === "0.0.0.0" ? "127.0.0.1" : address === "::" ? "::1" : address;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}
