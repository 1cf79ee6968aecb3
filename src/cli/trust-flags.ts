import { keysOf, resolveDid } from "../client/resolve.js";
import { readPublicKey } from "../node/key-files.js";
import { CocError, hasCode } from "../protocol/errors.js";

/** The keys that a KEY argument stands for. Only a did:web goes online. */
export async function keysFrom(key: string): Promise<string[]> {
  try {
    return key.startsWith("did:") ? keysOf(await resolveDid(key)) : [await readPublicKey(key)];
  } catch (error) {
    // A mistyped key says nothing about what was to be checked, so it must not exit as a verdict.
    throw hasCode(error, "bad_key") ? new CocError("usage", error.message) : error;
  }
}
