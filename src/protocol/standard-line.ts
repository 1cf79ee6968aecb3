import type { Entry } from "./entry.js";
import { JsonReader } from "./json-reader.js";

// Nearly every line has its fields in the usual order, with nothing escaped outside its data. Two patterns then do
// the work of a general parse. They accept only what that parse accepts, and a property test holds the two together.

const TEXT = '"([ !#-[\\]-~]*)"';
const HEAD = new RegExp(
  `\\{"version": ?1, ?"sequence": ?(0|[1-9]\\d{0,14}), ?"timestamp": ?${TEXT}, ?"event_type": ?${TEXT}, ?"agent_id": ?"([ !#-[\\]-{}~]+)", ?("data": ?(?=\\{))?`,
  "y",
);
/** The length is checked apart, since V8 runs a counted repeat more slowly. */
const HEX = '"([0-9a-f]+)"';
const TAIL = new RegExp(
  `"data_hash": ?${HEX}, ?"prev_hash": ?${HEX}, ?"entry_hash": ?${HEX}(?:, ?"signature": ?${HEX})?\\}$`,
  "y",
);
const NONE: readonly string[] = [];

/** The entry, or undefined if the line needs the general reader. A fault inside the data throws, as it would there. */
export function parseStandardLine(line: string): Entry | undefined {
  HEAD.lastIndex = 0;
  const head = HEAD.exec(line);
  if (!head) return undefined;
  let position = HEAD.lastIndex;
  let canonicalData: string | undefined;
  let sourceData: string | undefined;
  if (head[5] !== undefined) {
    const reader = new JsonReader(line, position);
    canonicalData = reader.value(1);
    sourceData = line.slice(position, reader.position);
    if (line.charCodeAt(reader.position) !== 0x2c) return undefined;
    position = reader.position + (line.charCodeAt(reader.position + 1) === 0x20 ? 2 : 1);
  }
  TAIL.lastIndex = position;
  const tail = TAIL.exec(line);
  if (tail?.[1]?.length !== 64 || tail[2]?.length !== 64 || tail[3]?.length !== 64 || (tail[4]?.length ?? 128) !== 128)
    return undefined;
  return {
    sequence: Number(head[1]),
    timestamp: head[2] as string,
    event_type: head[3] as string,
    agent_id: head[4] as string,
    data_hash: tail[1],
    prev_hash: tail[2],
    entry_hash: tail[3],
    signature: tail[4],
    canonicalData,
    sourceData,
    unhashedFields: NONE,
    line,
  };
}
