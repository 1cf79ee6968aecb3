import { asBundle, type Bundle, checkInclusion } from "./bundle.js";
import { isHash } from "./bytes.js";
import { type ChainState, EMPTY_CHAIN, type Step } from "./chain-state.js";
import { ChainWalk } from "./chain-walk.js";
import { dataOf, type Entry, lineWith, parseEntry } from "./entry.js";
import { CocError, expected } from "./errors.js";
import { isControlType } from "./events.js";
import { isCount, isObject } from "./json.js";
import { sha256Hex } from "./primitives.js";

export type EvidenceStatus = "open" | "retired_key" | "resolved";

/** Two signed entries for one place in a chain. */
export interface Evidence {
  id: string;
  did: string;
  sequence: number;
  status: EvidenceStatus;
  /** The line that was refused. */
  rival: string;
  /** The entry that stayed, and the entries from which its key follows. */
  bundle: Bundle;
}

export function evidenceId(oneHash: string, otherHash: string): string {
  return sha256Hex([oneHash, otherHash].sort().join("|"));
}

/** Evidence is public, so it carries no data but a control entry's. */
export function evidenceLine(entry: Entry): string {
  return isControlType(entry.event_type) ? entry.line : lineWith(entry);
}

/** The evidence ids that an entry declares resolved. */
export function resolvedIds(entry: Entry): string[] {
  const ids = entry.event_type === "RECOVERY" ? dataOf(entry)?.resolves : undefined;
  return Array.isArray(ids) ? ids.filter(isHash) : [];
}

/** A rotation that the committed key signed. Only the owner can make one, so it never counts against the chain. */
export function isCommittedRotation({ entry, signer, state }: Step): boolean {
  return entry.event_type === "KEY_ROTATION" && signer !== null && signer === state.authority.key;
}

export interface EvidenceReport {
  valid: boolean;
  /** Whether a supplied registry key ties the chain to the DID. */
  registry: "confirmed" | "unchecked";
  /** The key that signed the rival. */
  key: string | null;
  errors: { code: string; message: string }[];
}

/** Checks, offline, that a chain's own key signed two entries for one place. `status` remains the registry's word. */
export async function verifyEvidence(
  evidence: unknown,
  trust: { registryKeys?: readonly string[] } = {},
): Promise<EvidenceReport> {
  try {
    const key = await rivalKey(evidence, trust.registryKeys);
    return { valid: true, registry: trust.registryKeys ? "confirmed" : "unchecked", key, errors: [] };
  } catch (error) {
    const { code, message } = expected(error);
    return { valid: false, registry: "unchecked", key: null, errors: [{ code, message }] };
  }
}

async function rivalKey(evidence: unknown, registryKeys: readonly string[] | undefined): Promise<string> {
  if (!isObject(evidence) || typeof evidence.rival !== "string" || !isCount(evidence.sequence)) {
    throw notEvidence("it needs a sequence, a rival and a bundle");
  }
  const bundle = asBundle(evidence.bundle);
  const { disclosed } = await checkInclusion(bundle, registryKeys);
  const rival = parseEntry(evidence.rival);
  const stayed = disclosed.get(evidence.sequence);
  if (bundle.did !== evidence.did) throw notEvidence("its bundle is of another DID");
  if (!stayed || stayed.sequence === 0 || !disclosed.has(0))
    throw notEvidence("its bundle lacks an entry that it needs");
  if (rival.entry_hash === stayed.entry_hash) throw notEvidence("the two entries are the same");
  if (evidence.id !== evidenceId(rival.entry_hash, stayed.entry_hash))
    throw notEvidence("its id is not that of its entries");

  let state = EMPTY_CHAIN;
  const earlier = [...disclosed.values()].filter((entry) => entry.sequence < stayed.sequence);
  for (const entry of earlier.sort((a, b) => a.sequence - b.sequence))
    state = (await stepAt(state, entry, entry)).state;
  // The entry that stayed must fit too. That shows that no rotation was left out, so the key is not a retired one.
  await stepAt(state, stayed, stayed);
  const step = await stepAt(state, stayed, rival);
  if (step.signer === null) throw notEvidence("the chain has no key, so anyone could have written the rival");
  if (isCommittedRotation(step)) throw notEvidence("the rival is the owner's own rotation");
  return step.signer;
}

/** Verifies `entry` in the place of `place`, skipping the entries between, which leave the authority as it is. */
async function stepAt({ authority }: ChainState, place: Entry, entry: Entry): Promise<Step> {
  const state = { length: place.sequence, headHash: place.prev_hash, authority };
  const [step] = await new ChainWalk(state, { extraTypes: [entry.event_type] }).verify([entry]);
  return step as Step;
}

function notEvidence(why: string): CocError {
  return new CocError("bad_proof", `This is no evidence of duplicity: ${why}.`);
}
