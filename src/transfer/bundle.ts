/**
 * Several files in one stream, so that they reach a server as one import. Each line is either a file's name, as a JSON
 * string, or the next of that file's bytes, in base64.
 */
import { invalid } from "../contract/validate.js";
import { type Bytes, inBlocks, readLines } from "./lines.js";

export interface File {
  name: string;
  bytes: Bytes;
}

const NAME = /^"([^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"$/iu;
const BASE64 = /^[\w+/]*=*$/;

export async function* bundle(files: Iterable<File>): AsyncGenerator<string> {
  for (const { name, bytes } of files) {
    yield `${JSON.stringify(name)}\n`;
    for await (const block of inBlocks(bytes)) yield `${Buffer.from(block).toString("base64")}\n`;
  }
}

/** Each file must be read to its end before the next is taken. */
export async function* unbundle(bundled: Bytes): AsyncGenerator<File> {
  const lines = (async function* () {
    for await (const batch of readLines(bundled)) yield* batch;
  })();
  let { value: line } = await lines.next();

  async function* bytes(): AsyncGenerator<Buffer> {
    while (line && !line.fault && BASE64.test(line.text)) {
      yield Buffer.from(line.text, "base64");
      line = (await lines.next()).value;
    }
  }

  try {
    while (line) {
      if (!NAME.test(line.text))
        throw invalid(`Line ${line.number} of the bundle is neither a file's name nor base64.`);
      const name = JSON.parse(line.text);
      line = (await lines.next()).value;
      yield { name, bytes: bytes() };
    }
  } finally {
    await lines.return();
  }
}
