/** Each whole part of a body, as it arrives. */
export async function* partsOf({ body }: Response, separator: string): AsyncGenerator<string> {
  const reader = (body as NonNullable<typeof body>).pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const parts = (unfinished + chunk.value).split(separator);
    unfinished = parts.pop() ?? "";
    yield* parts;
  }
}
