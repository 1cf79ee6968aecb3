import { checkHashes, type Entry, lineWith, parseEntry } from "../src/protocol/entry.js";
import { checkErasable } from "../src/protocol/erasure.js";
import { checkHostable } from "../src/protocol/hosting.js";
import { canonicalJson, compactJson } from "../src/protocol/json.js";

/** The entry's line with `text` as its data. Data that is stored already keeps its spelling. */
export function lineWithData(entry: Entry, text: string): string {
  // The text goes into a line, so it must be one JSON value and nothing more.
  canonicalJson(text);
  const data = text.trim();
  const whole = parseEntry(lineWith(entry, /[\r\n]/.test(data) ? compactJson(data) : data));
  checkHashes(whole);
  if (entry.sourceData !== undefined) return entry.line;
  checkHostable(whole);
  return whole.line;
}

export function lineWithoutData(entry: Entry): string {
  checkErasable(entry);
  return entry.sourceData === undefined ? entry.line : lineWith(entry);
}
