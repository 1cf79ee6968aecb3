import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Chain } from "../client/chain.js";
import { withFileLock } from "../node/file-lock.js";
import { openChain } from "../node/open-chain.js";
import { isAlive } from "../node/process-mark.js";
import { hasCode, messageOf } from "../protocol/errors.js";
import { MINUTE } from "../protocol/time.js";
import { type LifeEvent, spooled, spoolFolder } from "./spool.js";
import { readState, writeState } from "./state-file.js";

const FORMAT = "coc-hook-life/v1";
/** Only for a conversation whose process cannot be asked. */
const PRESUMED_DEAD_AFTER = 24 * 60 * MINUTE;

interface Life {
  /** The conversations that share the chain's open session. */
  open: LifeEvent[];
  error?: string;
}

const lifeFile = (path: string): string => join(spoolFolder(path), "life.json");

export const readLife = async (path: string): Promise<Life> =>
  (await readState<Life>(lifeFile(path), FORMAT)) ?? { open: [] };

async function crashedAmong(path: string, open: LifeEvent[], now: number): Promise<LifeEvent[]> {
  const gone = open.filter(
    ({ owner, at }) => !((owner ? isAlive(owner) : undefined) ?? now - at < PRESUMED_DEAD_AFTER),
  );
  // Read second: a process that ended well has spooled its end by now.
  const ends = (await spooled(path)).filter(({ kind }) => kind === "end");
  return gone.filter((one) => !ends.some((end) => end.conversation === one.conversation && end.owner === one.owner));
}

/** Returns the conversations that are open afterwards. */
async function record(chain: Chain, path: string, open: LifeEvent[], event: LifeEvent): Promise<LifeEvent[]> {
  if (event.kind === "compact") {
    await chain.compact({ method: "summarization" });
    return open;
  }
  const crashed = await crashedAmong(path, open, event.at);
  const living = open.filter((one) => !crashed.includes(one));
  const isOther = (one: LifeEvent) => one.conversation !== event.conversation;
  if (event.kind === "start") {
    // Starting over an open session writes the RECOVERY.
    if (crashed.length > 0 || living.length === 0 || !(await chain.status()).session_open) await chain.startSession();
    return [...living.filter(isOther), event];
  }
  if (open.every(isOther) || living.some(isOther)) return open.filter(isOther);
  await chain.endSession({ reason: crashed.length > 0 ? "crash" : "manual" }).catch((error) => {
    if (!hasCode(error, "no_session")) throw error;
  });
  return [];
}

/** Writes the spool to the local chain. After a failure the events stay, and the status says why. */
export function drainSpool(path: string): Promise<void> {
  return withFileLock(join(spoolFolder(path), "lock"), async () => {
    let { open } = await readLife(path);
    try {
      const chain = await openChain(path);
      for (const event of await spooled(path)) {
        open = await record(chain, path, open, event);
        await writeState(lifeFile(path), FORMAT, { open });
        await rm(event.path);
      }
    } catch (error) {
      await writeState(lifeFile(path), FORMAT, { open, error: messageOf(error) });
    }
  });
}
