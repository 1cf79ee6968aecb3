import type { BundleEntry } from "../protocol/bundle.js";
import { fromHex, toBase64 } from "../protocol/bytes.js";

/** C2SP's tlog-proof. The leaf, the 32 bytes of the entry's hash, travels apart from it. */
export function tlogProof({ sequence, path }: BundleEntry, checkpoint: string): string {
  return [
    "c2sp.org/tlog-proof@v1",
    `index ${sequence}`,
    ...path.map((hash) => toBase64(fromHex(hash))),
    "",
    checkpoint,
  ].join("\n");
}
