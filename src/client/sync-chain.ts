import { hasCode } from "../protocol/errors.js";
import { noteAnchors } from "./anchor-notes.js";
import type { ChainContext } from "./context.js";
import { settleVisibility } from "./disclosure.js";
import { Sync, type SyncResult } from "./sync.js";

export interface SyncOptions {
  /** Record new anchors as EXTERNAL_ANCHOR entries: at most one a day for each tier. */
  noteAnchors?: boolean;
}

/** All that one `sync` does, around the transfer itself. */
export async function syncChain(context: ChainContext, options: SyncOptions): Promise<SyncResult> {
  const index = await context.index();
  const registry = await context.registry(index);
  const sync = new Sync(context, registry, index);
  const result = await sync.run();
  await settleVisibility(context, registry, index);
  if (!options.noteAnchors) return result;
  try {
    const noted = await noteAnchors(context, registry);
    return noted > 0 ? { ...(await sync.run()), noted } : result;
  } catch (error) {
    // The user's entries are through. A note is not worth failing for, and the next sync takes it up.
    if (hasCode(error, "unavailable", "unreachable", "rate_limited", "missing_key", "held_for_rotation")) return result;
    throw error;
  }
}
