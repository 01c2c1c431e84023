import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Problem } from "../dist/contract/problems.js";
import { bundle, unbundle } from "../dist/transfer/bundle.js";
import { fileSource } from "../dist/transfer/files.js";
import { readTimeMs } from "../dist/transfer/times.js";

const SEEDED = { seed: 20240301, numRuns: 300 };
const EDGES = { columns: "follower,followee" };

function* cut(content, size) {
  const bytes = Buffer.from(content);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function rowsOf(bytes, options = {}) {
  return (await Array.fromAsync(fileSource("file", bytes, options).batches)).flat();
}

const read = (content, options = {}, size = 4096) => rowsOf(cut(content, size), options);
const records = async (...given) => (await read(...given)).map(({ record, fault }) => fault ?? record);
const follow = (follower, followee) => ({ record: "follow", follower, followee });

describe("tables as people save them", () => {
  const clean = "follower,followee\n007,12345678901234567890\nzoë,ada\n";
  const expected = [follow("007", "12345678901234567890"), follow("zoë", "ada")];

  it.each([
    ["clean", clean],
    ["gzipped", gzipSync(clean)],
    ["a byte order mark and CRLF", `\uFEFF${clean.replaceAll("\n", "\r\n")}`],
    ["CR", clean.replaceAll("\n", "\r")],
    ["no last line break", clean.trim()],
    ...[";", "\t", "|", " ", ", ", " ,  ", "   "].map((by) => [`separated by "${by}"`, clean.replaceAll(",", by)]),
    ["every cell quoted", clean.replace(/[^,\n]+/g, '"$&"')],
    ["quoted and padded", clean.replace(/[^,\n]+/g, '"$&"').replaceAll(",", ", ")],
    ["another letter case", clean.replace("follower,followee", "FOLLOWER, Followee ")],
    ["a title", `Follows of March,\n,\n${clean}`],
    ["Excel's separator line", `sep=;\n${clean.replaceAll(",", ";")}`],
    ["empty rows and comments", `# by hand\n\n${clean.replaceAll("\n", "\n,\n\n# note\n")}`],
    ["empty columns on both sides", clean.replace(/.+/g, ",$&,,")],
    ["a repeated header", clean.replace("zoë", "follower,followee\nzoë")],
  ])("%s", async (_, content) => {
    expect(await records(content)).toEqual(expected);
    expect(await records(content, {}, 1)).toEqual(expected);
  });

  it.each([
    ["# Nodes: 3\r\n1\t2\r\n3\t4\r\n", EDGES],
    ["% sym unweighted\n1 2 1\n3 4 7\n", EDGES],
    ["1,2,x\n3,4\n", EDGES],
    ["Follower;Followee\n1;2\n3;4\n", EDGES],
    ["9 1 2\n9 3 4\n", { columns: ",follower,followee" }],
    ["src,trg,weight\n1,2,5\n3,4,5\n", { map: "src=follower,trg=followee,weight=" }],
    ["src,trg\n1,2\n3,4\n", { ...EDGES, skip: 1 }],
    ["src_node_id,trg_node_id\n1,2\n3,4\n", EDGES],
    ["1:2\n3:4\n", { ...EDGES, separator: ":" }],
  ])("edge list %j", async (content, options) => {
    expect(await records(content, options)).toEqual([follow("1", "2"), follow("3", "4")]);
  });

  it("types cells, and reads references in each of their forms", async () => {
    expect(await records("id,Private,open,data\nada,t,FALSE,\n")).toEqual([
      { record: "account", id: "ada", private: true, open: false },
    ]);
    const table =
      'author,text,to,reply_to,repost_of_author,repost_of_key\nada," a,\r\n#""b""","[""x""]",17,,\nbo,,,,ada,p1\n';
    expect(await records(table)).toEqual([
      { record: "post", author: "ada", text: ' a,\r\n#"b"', to: ["x"], replyTo: { id: "17" } },
      { record: "post", author: "bo", repostOf: { author: "ada", key: "p1" } },
    ]);
  });

  it("keeps the spaces around a post's text, unless the header shows that they are padding", async () => {
    expect(await records("author,text\nada, hi\n")).toMatchObject([{ text: " hi" }]);
    expect(await records("author, text\nada, hi\n")).toMatchObject([{ text: "hi" }]);
  });

  it.each(["1 2\n", "\0\0\n", "[\n"])("closes a file that it refuses: %j", async (line) => {
    const stream = Readable.from(cut(line.repeat(100_000), 1000));
    await expect(rowsOf(stream)).rejects.toThrow(Problem);
    expect(stream.destroyed).toBe(true);
  });

  it("takes no row of COPY's for a comment", async () => {
    const rows = await records("% of\tA\n#bikes\tB\n\n#cars\tC\n", { format: "copy", columns: "id,name" });
    expect(rows.map(({ id }) => id)).toEqual(["% of", "#bikes", "#cars"]);
  });

  it("reads backslashes either way once it is told which", async () => {
    const table = "author\ttext\tkey\nada\tC:\\new\t\\N\n";
    await expect(read(table)).rejects.toThrow(/Line 2 .* --format copy .* --format tsv/);
    expect(await records(table, { format: "copy" })).toEqual([{ record: "post", author: "ada", text: "C:\new" }]);
    expect(await records(table, { format: "tsv" })).toEqual([{ record: "post", author: "ada", text: "C:\\new" }]);
  });

  it.each([
    ["1 2\n3 4\n", {}, /--columns/],
    ["src,trg\n1,2\n", {}, /--map/],
    ["follower,followee,weight\n1,2,3\n", {}, /"weight" is not a field.*--map "weight="/],
    ["account,target\n1,2\n", {}, /--record block or --record mute/],
    ["account,post\n1,2\n", {}, /--record hide/],
    ["left,right\n1,2\n3,4\n", EDGES, /looks like a header.*--skip 1/],
    ["followee,follower\na,b\n", EDGES, /looks like a header/],
    ["a,b\nfollower,followee\nc,d\n", {}, /Line 1 is above the header.*--skip 1/],
    ["a,b;c\nd,e;f\n", EDGES, /--separator/],
    ["follower,followee,Follower\n", {}, /Two columns/],
    ["a,b\n", { map: "a=nonsense" }, /--map takes COLUMN=FIELD/],
    ['[{"record":"account","id":"a"}]', {}, /one JSON document/],
    ['[\n{"record":"account","id":"a"},\n{"record":"account","id":"b"}\n]\n', {}, /one JSON document/],
    [Buffer.from(`\uFEFF${clean}`, "utf16le"), {}, /not UTF-8/],
    [gzipSync(clean).subarray(0, -9), {}, /^file: The file is truncated/],
    [gzipSync(clean).fill(7, 20, 26), {}, /^file: The file is corrupt/],
  ])("refuses %j, naming the cause", async (content, options, message) => {
    await expect(read(content, options)).rejects.toThrow(message);
  });

  it.each(
    [
      ["a", /only 1 of the table's 2 columns/],
      ["a,b,c", /"c" is under no column/],
      ['"a"x,b', /closing quote/],
      ['"a,b', /never closed/],
      ["1.23457E+17,b", /spreadsheet has rounded/],
      ["z\xebe,b", /not UTF-8/],
      [`a,${"b".repeat(1_100_000)}`, /the limit is/],
    ].map(([row, fault]) => ({ row, fault })),
  )("a bad row fails alone: $fault", async ({ row, fault }) => {
    const rows = await read(Buffer.from(`follower,followee\n1,2\n${row}\n3,4\n"5",6\n`, "latin1"));
    expect(rows).toEqual([
      { line: 2, record: follow("1", "2") },
      expect.objectContaining({ line: 3, fault: expect.stringMatching(fault) }),
      { line: 4, record: follow("3", "4") },
      { line: 5, record: follow("5", "6") },
    ]);
  });

  it("says that JSON Lines cut off in a row may be truncated", async () => {
    const rows = await read('{"record":"account","id":"a"}\n{"record":"acc');
    expect(rows[1]).toMatchObject({ line: 2, fault: expect.stringContaining("truncated") });
  });

  it("refuses an endless line after reading a little of it", async () => {
    const megabyte = Buffer.alloc(2 ** 20, "x");
    let given = 0;
    function* gigabyte() {
      yield Buffer.from("follower,followee\n");
      for (; given < 1024; given++) yield megabyte;
    }
    await expect(rowsOf(gigabyte())).rejects.toThrow(/Line 2 is far too long/);
    expect(given).toBeLessThan(20);
  });
});

describe("times", () => {
  it.each([
    "2024-03-31T22:05:00Z",
    "2024-03-31t22:05:00.000z",
    "2024-04-01T03:35:00+05:30",
    "2024-03-31 17:05:00.000123-05",
    "2024-03-31 22:05",
    "2024/3/31 10:05 PM",
    "31/03/2024 22:05",
    "3/31/2024, 10:05:00\u202fpm",
    "31.03.2024 22:05:00",
    "31-Mar-24 22:05",
    "March 31st, 2024 at 22:05 UTC",
    "Sun, 31 Mar 2024 22:05:00 GMT",
    "Sun Mar 31 22:05:00 +0000 2024",
    "1711922700",
    "1711922700000",
  ])("reads %s", (text) => {
    expect(new Date(readTimeMs(text, "createdAt")).toISOString()).toBe("2024-03-31T22:05:00.000Z");
  });

  it("reads an ambiguous date only in the order that it is told", () => {
    expect(() => readTimeMs("03/04/2024", "createdAt")).toThrow(/--date-order/);
    expect(readTimeMs("03/04/2024", "createdAt", "dmy")).toBe(Date.UTC(2024, 3, 3));
    expect(readTimeMs("03/04/24", "createdAt", "mdy")).toBe(Date.UTC(2024, 2, 4));
  });

  it.each([
    ...["2023-02-29T00:00:00Z", "2024-13-01T00:00:00Z", "2024-03-00", "2024-03-01 25:00", "45353", "yesterday", ""].map(
      (text) => [text, /must be a time/],
    ),
    ["2024-03-01 10:00 PST", /must be a time/],
    ["1969-12-31T23:59:59Z", /before 1970/],
    ["0024-03-01", /before 1970/],
    ["2999-01-01", /in the future/],
  ])("refuses %j", (text, message) => {
    expect(() => readTimeMs(text, "createdAt")).toThrow(message);
  });
});

describe("fuzzing", () => {
  const piece = fc.constantFrom(...'ab7é😀 ,;|"#\\\t\n\r{}', '""', "\r\n");
  const text = fc.string({ unit: piece, minLength: 1, maxLength: 12 }).filter((cell) => cell.trim() !== "");
  const posts = fc.array(fc.record({ author: text, text }), { minLength: 1, maxLength: 8 });
  const chunkSize = fc.integer({ min: 1, max: 40 });
  const ending = fc.constantFrom("\n", "\r\n", "\r");

  it("a table reads back as it was written, with the right line numbers", async () => {
    const dialect = fc.constantFrom(",", ";", "|", "\t");
    await fc.assert(
      fc.property(posts, dialect, ending, chunkSize, fc.boolean(), async (rows, by, end, size, zipped) => {
        const cell = (value) => (/^[ab7é😀]+$/u.test(value) ? value : `"${value.replaceAll('"', '""')}"`);
        let table = `author${by}text${end}`;
        const expected = rows.map((row) => {
          const line = table.split(/\r\n|\n|\r/).length;
          table += cell(row.author) + by + cell(row.text) + end;
          return { line, record: { record: "post", ...row } };
        });
        const options = by === "\t" ? { format: "tsv" } : {};
        expect(await read(zipped ? gzipSync(table) : table, options, size)).toEqual(expected);
      }),
      SEEDED,
    );
  });

  it("JSON Lines read back as they were written", async () => {
    await fc.assert(
      fc.property(posts, ending, chunkSize, async (rows, end, size) => {
        const expected = rows.map((row) => ({ record: "post", ...row }));
        expect(await records(expected.map((row) => JSON.stringify(row)).join(end), {}, size)).toEqual(expected);
      }),
      SEEDED,
    );
  });

  it("any bytes give rows or a Problem, and the same however they arrive", async () => {
    const start = fc.constantFrom(
      "",
      "follower,followee\n",
      "author\ttext\n",
      "id\n",
      '{"record":"post"}\n',
      "\x1f\x8b",
    );
    const noise = fc.string({ unit: fc.oneof(piece, fc.constantFrom("\0", "\xff", "%", "follower")), maxLength: 60 });
    const options = fc.constantFrom({}, EDGES, { format: "copy" }, { separator: "space" }, { columns: "id" });
    await fc.assert(
      fc.property(start, noise, options, chunkSize, async (head, rest, given, size) => {
        const outcome = (each) =>
          read(Buffer.from(head + rest, "latin1"), given, each).catch((error) => {
            expect(error).toBeInstanceOf(Problem);
            return error.code;
          });
        expect(await outcome(size)).toEqual(await outcome(4096));
      }),
      { ...SEEDED, numRuns: 1000 },
    );
  });

  it("no line of a table is lost, whatever quotes come before it", async () => {
    const line = fc.string({ unit: fc.constantFrom('"', '"', ",", "a"), maxLength: 5 }).map((cells) => `${cells}x`);
    await fc.assert(
      fc.property(fc.array(line, { maxLength: 12 }), async (lines) => {
        const rows = await read(`author,text\n${lines.join("\n")}\n`);
        const kept = rows.map(({ record }) => record.unread ?? `${record.author ?? ""}${record.text ?? ""}`).join("");
        expect(kept.split("x").length - 1).toBe(lines.length);
      }),
      SEEDED,
    );
  });

  it("a bundle keeps files apart", async () => {
    const file = fc.record({ name: fc.string({ unit: piece }), bytes: fc.array(fc.uint8Array({ maxLength: 50 })) });
    await fc.assert(
      fc.property(fc.array(file, { maxLength: 3 }), async (files) => {
        let sent = "";
        for await (const line of bundle(files)) sent += line;
        const received = [];
        for await (const { name, bytes } of unbundle(cut(sent, 7))) {
          const chunks = [];
          for await (const chunk of bytes) chunks.push(chunk);
          received.push([name, Buffer.concat(chunks)]);
        }
        expect(received).toEqual(files.map(({ name, bytes }) => [name, Buffer.concat(bytes)]));
      }),
      { ...SEEDED, numRuns: 50 },
    );
  });
});
