/** Bytes, gzipped or not, as numbered lines of UTF-8, in bounded memory. */
import { isUtf8 } from "node:buffer";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { LIMITS } from "../contract/limits.js";
import { Problem } from "../contract/problems.js";
import { invalid } from "../contract/validate.js";
import { peek } from "./peek.js";

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export interface Line {
  number: number;
  text: string;
  /** Empty on a last line that has none. */
  ending: string;
  fault?: string;
}

/** A longer row fails alone. */
export const ROW_BYTES = LIMITS.bodyBytes;
/** A longer line is no row at all, and the file is refused without reading on. */
const LINE_BYTES = 16 * ROW_BYTES;
const SIGNATURE_BYTES = 8;
/** Rows in small batches die young, which more than halves the garbage collector's work. */
const BLOCK_BYTES = 8 * 1024;
const INFLATED_CHUNK_BYTES = 64 * 1024;
const [LF, CR] = [0x0a, 0x0d];
const ENDING = /(\r\n|\n|\r)/;

async function signatureOf(bytes: Bytes): Promise<[Buffer, AsyncGenerator<Uint8Array>]> {
  const [start, all] = await peek(bytes, (taken) => Buffer.concat(taken).length >= SIGNATURE_BYTES);
  return [Buffer.concat(start).subarray(0, SIGNATURE_BYTES), all];
}

async function* inflate(bytes: Bytes): AsyncGenerator<Uint8Array> {
  const [signature, all] = await signatureOf(bytes);
  if (signature[0] !== 0x1f || signature[1] !== 0x8b) return yield* all;
  try {
    // Whatever fails also destroys the last stream with its error.
    yield* pipeline(Readable.from(all), createGunzip({ chunkSize: INFLATED_CHUNK_BYTES }), () => {});
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "Z_BUF_ERROR") throw invalid("The file is truncated: its gzip data ends early.");
    throw code?.startsWith("Z_") ? invalid(`The file is corrupt: gzip says "${message}".`) : error;
  }
}

export async function* inBlocks(bytes: Bytes): AsyncGenerator<Uint8Array> {
  for await (const chunk of bytes) {
    for (let at = 0; at < chunk.length; at += BLOCK_BYTES) yield chunk.subarray(at, at + BLOCK_BYTES);
  }
}

/** Yields whole lines at a time, so that no character and no CRLF is cut in two. */
async function* wholeLines(bytes: AsyncIterable<Uint8Array>, nextLine: () => number): AsyncGenerator<Buffer> {
  let pending: Uint8Array[] = [];
  let pendingBytes = 0;
  for await (const chunk of inBlocks(bytes)) {
    const end = 1 + Math.max(chunk.lastIndexOf(LF), chunk.subarray(0, -1).lastIndexOf(CR));
    if (end > 0) {
      yield Buffer.concat([...pending, chunk.subarray(0, end)]);
      pending = [];
      pendingBytes = 0;
    }
    pending.push(chunk.subarray(end));
    pendingBytes += chunk.length - end;
    if (pendingBytes > LINE_BYTES) {
      throw new Problem(
        "body_too_large",
        `Line ${nextLine()} is far too long: a row can be ${ROW_BYTES} bytes at most.`,
      );
    }
  }
  yield Buffer.concat(pending);
}

export async function* readLines(bytes: Bytes): AsyncGenerator<Line[]> {
  const [signature, all] = await signatureOf(inflate(bytes));
  if (signature.includes(0)) {
    await all.return(undefined);
    throw invalid('The file is not UTF-8 text. From a spreadsheet, save it as "CSV UTF-8".');
  }
  let count = 0;
  for await (const block of wholeLines(all, () => count + 1)) {
    // Latin-1 keeps every byte, so that each line of a doubtful block can be judged alone.
    const sound = block.length <= ROW_BYTES && isUtf8(block);
    const parts = block.toString(sound ? "utf8" : "latin1").split(ENDING);
    const lines: Line[] = [];
    for (let at = 0; at < parts.length; at += 2) {
      const line: Line = { number: count + 1, text: parts[at] as string, ending: parts[at + 1] ?? "" };
      if (line.text === "" && line.ending === "") break;
      if (!sound) judge(line);
      if (++count === 1) line.text = line.text.replace(/^\uFEFF/, "");
      lines.push(line);
    }
    yield lines;
  }
}

function judge(line: Line): void {
  const bytes = Buffer.from(line.text, "latin1");
  line.text = bytes.toString("utf8", 0, ROW_BYTES);
  if (bytes.length > ROW_BYTES) line.fault = `The row is ${bytes.length} bytes long; the limit is ${ROW_BYTES}.`;
  else if (!isUtf8(bytes)) line.fault = "The row is not UTF-8 text. Save the file as UTF-8.";
}

export function isBlankOrComment({ text }: Line): boolean {
  return text.startsWith("#") || text.trim() === "";
}
