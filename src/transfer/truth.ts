const WORDS = new Map([
  ..."true t yes y 1".split(" ").map((word) => [word, true] as const),
  ..."false f no n 0".split(" ").map((word) => [word, false] as const),
]);

/** A boolean as people spell it. Undefined for any other text. */
export function truthOf(text: string): boolean | undefined {
  return WORDS.get(text.toLowerCase());
}
