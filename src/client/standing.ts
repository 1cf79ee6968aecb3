import { parseCheckpoint } from "../protocol/checkpoint.js";
import type { Visibility } from "../protocol/hosting.js";
import { hostedDid } from "./context.js";
import type { LocalLog } from "./local-log.js";
import type { Hosting, Profile } from "./profile.js";

/** How the local chain stands to the registry's last receipt. */
export type Standing = "unhosted" | "synced" | "ahead" | "behind" | "diverged";

export interface LocalStatus {
  did: string;
  length: number;
  head_hash: string;
  /** What this machine sends. The registry's own setting is in its summary. */
  visibility: Visibility;
  /** The DID under which the chain is synced, or null if it has no registry. */
  hosted_as: string | null;
  /** How many entries the registry has signed for. */
  receipted: number;
  standing: Standing;
  session_open: boolean;
  /** A crash left half a line, which the next write moves aside. */
  torn: boolean;
}

export const receiptedSize = (hosting: Hosting | undefined): number =>
  hosting?.receipt ? parseCheckpoint(hosting.receipt).size : 0;

export async function localStatus(log: LocalLog, profile: Profile): Promise<LocalStatus> {
  const { state, history, tornBytes } = log.index;
  const hosted = hostedDid(log.index, profile);
  const hosting = hosted ? profile.hostings[hosted] : undefined;
  return {
    did: state.authority.agentId,
    length: state.length,
    head_hash: state.headHash,
    visibility: profile.visibility,
    hosted_as: hosted ?? null,
    receipted: receiptedSize(hosting),
    standing: hosted ? await standingOf(log, hosting) : "unhosted",
    session_open: history.openSession !== null,
    torn: tornBytes > 0,
  };
}

async function standingOf(log: LocalLog, hosting: Hosting | undefined): Promise<Standing> {
  if (receiptedSize(hosting) > log.length) return "behind";
  const synced = hosting?.synced;
  if (!synced) return "ahead";
  if ((await log.entry(synced.edge.size - 1)).entry_hash !== synced.headHash) return "diverged";
  return synced.edge.size === log.length ? "synced" : "ahead";
}
