import type { Entry } from "../protocol/entry.js";
import { CocError, hasCode } from "../protocol/errors.js";
import { lineToSend } from "../protocol/hosting.js";
import type { ChainContext } from "./context.js";
import { syncChain } from "./sync-chain.js";
import { type AddOptions, checkAddable } from "./write.js";
import { type EntryData, Writer } from "./writer.js";

/** Each try that is lost was won by another writer, so the chain moves all the while. */
const MAX_TRIES = 50;

/** The registry takes the entry before the file does, so an entry that lost a race never needs to be taken back. */
export async function addOnline(
  context: ChainContext,
  type: string,
  data: EntryData,
  options: AddOptions,
): Promise<Entry> {
  await checkAddable(context, type, data);
  for (let tries = 1; tries <= MAX_TRIES; tries++) {
    await syncChain(context, {});
    try {
      const entry = await appendAtHead(context, type, data, options);
      // This checks the receipt. The entry is stored on both sides by now, so a registry that has gone away is no failure.
      await syncChain(context.impatient(), {}).catch((error) => {
        if (!hasCode(error, "unreachable", "unavailable", "rate_limited", "head_moved")) throw error;
      });
      return entry;
    } catch (error) {
      if (!hasCode(error, "head_moved")) throw error;
      await new Promise((resolve) => setTimeout(resolve, Math.random() * 10 * tries));
    }
  }
  throw new CocError("head_moved", `Other writers won ${MAX_TRIES} times in a row, so nothing was added. Try again.`);
}

/** The lock is held over the request: a local add in between would take the same sequence. */
function appendAtHead(context: ChainContext, type: string, data: EntryData, options: AddOptions): Promise<Entry> {
  return context.withLog(async (log) => {
    const { visibility } = await context.profile(log.index);
    const writer = new Writer(context, log.index, visibility);
    const entry = await writer.add(type, data, options);
    await (await context.registry(log.index)).append([lineToSend(entry, visibility)], entry.prev_hash);
    await log.append(writer.steps);
    return entry;
  });
}
