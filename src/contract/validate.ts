import { Ajv, type ErrorObject, type ValidateFunction } from "ajv";
import type { Static, TSchema } from "typebox";
import { LIMITS } from "./limits.js";
import { Problem } from "./problems.js";

const options = { strict: false, verbose: true, validateFormats: false, validateSchema: false } as const;
const forJson = new Ajv(options);
const forStrings = new Ajv({ ...options, coerceTypes: true });

/** PostgreSQL refuses NUL, and silently replaces a lone surrogate, so that two ids would compare equal. */
const UNSTORABLE = /[\0\p{Cs}]/u;

/**
 * Makes a function that returns its input, typed, or throws a Problem that names the field at fault.
 * `subject` names the whole input in messages. With `fromStrings`, numbers and booleans may be spelled as text.
 */
export function checker<Schema extends TSchema>(
  schema: Schema,
  subject: string,
  { fromStrings = false }: { fromStrings?: boolean } = {},
): (input: unknown) => Static<Schema> {
  let validate: ValidateFunction | undefined;
  return (input) => {
    validate ??= (fromStrings ? forStrings : forJson).compile(schema);
    if (!validate(input)) throw invalid(describe(causeAmong(validate.errors as ErrorObject[]), subject));
    for (const [field, value] of Object.entries(input as object)) {
      if (field === "data") checkData(value);
      // `posts` are ids, which their schema covers, or a batch, whose posts are each checked alone.
      else if (field !== "posts") checkStorable(value, field, LIMITS.dataDepth);
    }
    return input as Static<Schema>;
  };
}

export function invalid(detail: string): Problem {
  return new Problem("invalid_request", detail);
}

/** A union gives an error for each of its forms and then its own, which is the clearest if it says what the forms are. */
function causeAmong(errors: ErrorObject[]): ErrorObject {
  return (
    errors.find(({ keyword, parentSchema }) => keyword === "anyOf" && parentSchema?.description) ??
    (errors[0] as ErrorObject)
  );
}

function describe({ keyword, instancePath, params, message, parentSchema }: ErrorObject, subject: string): string {
  const place = instancePath ? `"${instancePath.slice(1).replaceAll("/", ".")}" in ${subject}` : subject;
  const start = place.charAt(0).toUpperCase() + place.slice(1);
  switch (keyword) {
    case "additionalProperties":
      return `${start} has an unknown field, ${JSON.stringify(String(params.additionalProperty).slice(0, LIMITS.idLength))}.`;
    case "anyOf":
    case "pattern":
      return `${start} must be ${parentSchema?.description}.`;
    case "enum":
      return `${start} must be one of: ${params.allowedValues.join(", ")}.`;
    case "minLength":
      return `${start} must not be empty.`;
    default:
      return `${start} ${message?.replace("NOT", "not")}.`;
  }
}

function checkData(data: unknown): void {
  checkStorable(data, "data", LIMITS.dataDepth);
  const bytes = Buffer.byteLength(JSON.stringify(data));
  if (bytes > LIMITS.dataBytes) throw invalid(`"data" is ${bytes} bytes as JSON; the limit is ${LIMITS.dataBytes}.`);
}

function checkStorable(value: unknown, field: string, levelsLeft: number): void {
  if (typeof value === "string") {
    if (UNSTORABLE.test(value)) throw invalid(`"${field}" contains a NUL or a lone surrogate.`);
  } else if (typeof value === "number") {
    if (losesDigits(value))
      throw invalid(`"${field}" contains a number too large to keep exactly. Send it as a string.`);
  } else if (typeof value === "object" && value !== null) {
    if (levelsLeft === 0) throw invalid(`"${field}" is nested more than ${LIMITS.dataDepth} levels deep.`);
    for (const [key, inner] of Object.entries(value)) {
      checkStorable(key, field, 0);
      checkStorable(inner, field, levelsLeft - 1);
    }
  }
}

/** True for an overflow, and for a 64-bit id that JSON parsing has rounded. Larger numbers are plainly approximate. */
function losesDigits(value: number): boolean {
  return !Number.isFinite(value) || (Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 64);
}
