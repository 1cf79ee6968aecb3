import { isTimed } from "../../client/prove.js";
import { homeOf, isLocalhost } from "../../protocol/did.js";
import { CocError, quote } from "../../protocol/errors.js";
import { MINUTE } from "../../protocol/time.js";
import { chainOf } from "../chain-flags.js";
import type { FileFlags } from "../define.js";
import { deliver } from "../out-file.js";
import { COC, entries, type Result, shellWord } from "../output.js";

/** Twice the interval at which a registry cuts batches by default. */
export const MAX_ANCHOR_WAIT = 10 * MINUTE;

export const NO_ANCHOR_YET = "It has no confirmed anchor yet, so it proves no time. Add --wait to wait for one.";

export function sequencesFrom(words: readonly string[]): number[] {
  const wrong = words.find((word) => !/^\d{1,15}$/.test(word));
  if (wrong === undefined) return words.map(Number);
  throw new CocError("usage", `${quote(wrong)} is not a sequence. Give whole numbers, as "coc tail" shows them.`);
}

export async function prove(
  words: string[],
  flags: FileFlags & { hideData?: boolean; wait?: boolean; eas?: boolean; out?: string },
): Promise<Result> {
  const bundle = await chainOf(flags).prove(sequencesFrom(words), {
    hideData: flags.hideData,
    eas: flags.eas,
    waitForAnchor: flags.wait ? MAX_ANCHOR_WAIT : 0,
  });
  return deliver(bundle, flags.out, [
    `Wrote a proof of ${entries(bundle.entries.length)} to ${flags.out}, ${flags.hideData ? "without" : "with"} the data.`,
    !isTimed(bundle) && (flags.eas ? "Its attestation is off chain, so it proves no time." : NO_ANCHOR_YET),
    `Next: ${COC} verify-proof ${shellWord(flags.out ?? "")}${bundle.anchors.some((anchor) => anchor.type === "eas" && !anchor.offchain) ? " --eth-rpc URL" : ""}`,
    isLocalhost(homeOf(bundle.did)?.host ?? "") &&
      'Add the --tsa-root that "coc serve" printed, to trust its development authority.',
  ]);
}
