// The program of the helper thread. It only ever vouches for a line. Whatever is wrong with one, the main thread finds.

import { parentPort } from "node:worker_threads";
import type { Entry } from "../protocol/entry.js";
import { expected } from "../protocol/errors.js";
import { parseStandardLine } from "../protocol/standard-line.js";
import type { Findings } from "./helper.js";
import { useNativeCrypto } from "./native-crypto.js";

function soundEntry(line: string): Entry | undefined {
  try {
    return parseStandardLine(line);
  } catch (error) {
    expected(error);
    return undefined;
  }
}

function check(lines: string[]): Findings {
  const entries = lines.map(soundEntry);
  return {
    canonicalData: entries.map((entry) => entry?.canonicalData),
    sourceDataLengths: entries.map((entry) => entry && (entry.sourceData?.length ?? 0)),
  };
}

useNativeCrypto();
parentPort?.on("message", (lines: string[]) => parentPort?.postMessage(check(lines)));
