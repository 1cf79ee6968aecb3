import { CocError } from "./errors.js";
import { JsonReader, type Member, tooDeep } from "./json-reader.js";
import { MAX_NESTING } from "./limits.js";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

/** Byte for byte what Python's `json.dumps(json.loads(text), sort_keys=True)` gives. */
export function canonicalJson(text: string): string {
  return canonicalAt(text, 0);
}

/** The canonical form of a value that will lie inside `depth` arrays and objects. */
export function canonicalAt(text: string, depth: number): string {
  const reader = new JsonReader(text);
  const canonical = reader.value(depth);
  reader.end();
  return canonical;
}

/** The members of a JSON object, or undefined if the text is valid JSON of another kind. */
export function readMembers(text: string): Member[] | undefined {
  const reader = new JsonReader(text);
  const members = reader.peek() === 0x7b ? reader.members(1) : void reader.value(0);
  reader.end();
  return members;
}

/** `JSON.parse` for untrusted documents: two readers must never see different values in one text. */
export function parseJson(text: string): unknown {
  canonicalJson(text);
  return JSON.parse(text);
}

/** Removes the white space between tokens, and changes nothing else. */
export function compactJson(text: string): string {
  const parts: string[] = [];
  let start = 0;
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    if (unit === 0x22) inString = !inString;
    else if (inString) index += unit === 0x5c ? 1 : 0;
    else if (unit === 0x20 || unit === 0x0a || unit === 0x0d || unit === 0x09) {
      if (index > start) parts.push(text.slice(start, index));
      start = index + 1;
    }
  }
  return parts.join("") + text.slice(start);
}

/** `JSON.stringify` that keeps a bigint, and refuses what it would otherwise turn into `null` or `{}`. */
export function writeJson(value: unknown, depth = 1): string {
  if (depth > MAX_NESTING + 1) throw tooDeep();
  if (value instanceof Date && Number.isNaN(value.getTime())) throw unwritable("an invalid date");
  if (isObject(value) && typeof value.toJSON === "function") return writeJson(value.toJSON(), depth + 1);
  if (typeof value === "bigint") return String(value);
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) {
    return JSON.stringify(value);
  }
  if (Array.isArray(value)) return `[${Array.from(value, (item) => writeJson(item, depth + 1)).join(",")}]`;
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (kind !== "Object") throw unwritable(typeof value === "number" ? String(value) : `a value of type ${kind}`);
  const members = Object.entries(value as JsonObject).filter(([, item]) => item !== undefined);
  return `{${members.map(([key, item]) => `${JSON.stringify(key)}:${writeJson(item, depth + 1)}`).join(",")}}`;
}

function unwritable(what: string): CocError {
  return new CocError("invalid_json", `JSON cannot hold ${what}. Convert it to text, a number, a list or an object.`);
}

/** For people: compact, with letters in place of their escapes, and every number as it was hashed. */
export function readableJson(text: string): string {
  const letter = (escaped: string, hex = ""): string =>
    hex >= "00a0" ? String.fromCharCode(Number.parseInt(hex, 16)) : escaped;
  return compactJson(text).replace(/\\\\|\\u([0-9a-f]{4})/g, letter);
}
