/** The files that a command is given to read. */
import { createReadStream, fstatSync, type Stats, statSync } from "node:fs";
import { addAbortSignal } from "node:stream";
import { invalid } from "../contract/validate.js";

export const STANDARD_INPUT = "-";

function unreadable(path: string, error: unknown): Error {
  const { code, message } = error as NodeJS.ErrnoException;
  return invalid(`Can't read ${path}: ${code === "ENOENT" ? "there is no such file" : message}.`);
}

export function statOf(path: string): Stats {
  try {
    return path === STANDARD_INPUT ? fstatSync(process.stdin.fd) : statSync(path);
  } catch (error) {
    throw unreadable(path, error);
  }
}

export async function* bytesAt(path: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
  try {
    const stream = path === STANDARD_INPUT ? process.stdin : createReadStream(path);
    yield* signal ? addAbortSignal(signal, stream) : stream;
  } catch (error) {
    throw unreadable(path, error);
  }
}
