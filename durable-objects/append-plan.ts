import { type ChainState, firstForged, type Step } from "../src/protocol/chain-state.js";
import { ChainWalk } from "../src/protocol/chain-walk.js";
import { isCommittedRotation } from "../src/protocol/duplicity.js";
import { type Entry, parseEntry } from "../src/protocol/entry.js";
import { CocError, expected, hasCode } from "../src/protocol/errors.js";
import { checkHostable } from "../src/protocol/hosting.js";
import type { ChainRecord } from "./chain-record.js";
import type { EntryStore } from "./entry-store.js";
import type { Quotas } from "./quota.js";

export interface AppendRequest {
  name: string;
  did: string;
  lines: string[];
  /** The tags of an If-Match header, without quotes. */
  ifMatch: string[] | undefined;
  /** Why this caller may not register a name, if it may not. */
  registrationBar: "token_required" | "bad_token" | undefined;
  /** Where registration is open: its limit, and the caller's address if it is known. */
  openRegistration?: { perMinute: number; address: string | undefined };
  extraTypes: readonly string[];
  quotas: Quotas;
}

/** What a request comes to. Making a plan writes nothing. */
export type AppendPlan =
  | { outcome: "append"; steps: Step[] }
  | { outcome: "rival"; rival: Step; hold: boolean }
  | { outcome: "refuse"; error: CocError; hold: boolean };

export function parseRequest(lines: readonly string[]): Entry[] {
  const entries: Entry[] = [];
  for (const line of lines) {
    let entry: Entry | undefined;
    try {
      entry = parseEntry(line);
      checkHostable(entry);
      entries.push(entry);
    } catch (error) {
      const previous = entries.at(-1);
      throw expected(error).at({ sequence: entry?.sequence ?? (previous && previous.sequence + 1) });
    }
  }
  return entries;
}

/** Judges one request against one version of the chain's record. */
export class AppendPlanner {
  private readonly state: ChainState;
  /** How many of the request's first entries are stored already. */
  private readonly stored: number;

  constructor(
    private readonly request: AppendRequest,
    private readonly entries: readonly Entry[],
    private readonly record: ChainRecord,
    private readonly store: EntryStore,
  ) {
    this.state = record.state;
    const firstNew = entries.findIndex(
      ({ sequence, entry_hash }) => sequence >= record.state.length || store.entryHash(sequence) !== entry_hash,
    );
    this.stored = firstNew < 0 ? entries.length : firstNew;
  }

  async plan(): Promise<AppendPlan> {
    const refuse = (error: CocError, hold = false): AppendPlan => ({ outcome: "refuse", error, hold });
    const bar = this.nameRefusal();
    if (bar) return refuse(bar);
    if (!this.conditionHolds()) return refuse(headMoved(), await this.hasStaleRotation());

    const fresh = this.entries[this.stored];
    const isRival = fresh !== undefined && fresh.sequence < this.state.length;
    // What follows a rival is of no account.
    const { steps, error } = await this.walk(isRival ? this.stored + 1 : this.entries.length);
    const next = steps[this.stored];
    const hold = (isRival || error !== undefined) && (await this.hasStaleRotation());
    if (error) return refuse(error, hold);
    if (next && isRival) {
      if (isCommittedRotation(next)) return refuse(staleRotation(next.entry, this.state), hold);
      return { outcome: "rival", rival: next, hold };
    }
    if (next && this.record.held && !isCommittedRotation(next)) return refuse(heldForRotation(next.entry));
    return { outcome: "append", steps: steps.slice(this.stored) };
  }

  private nameRefusal(): CocError | undefined {
    const { name, registrationBar } = this.request;
    if (this.entries[0]?.sequence !== 0) return undefined;
    if (this.state.length > 0 && this.stored === 0) {
      return new CocError("name_taken", `Another chain has the name "${name}". Choose another.`, { sequence: 0 });
    }
    if (this.state.length > 0 || !registrationBar) return undefined;
    return new CocError(
      registrationBar,
      `Registering here needs ${registrationBar === "bad_token" ? "another" : "a"} token. Ask the registry's host for it, and send it as "Authorization: Bearer" (for coc, set COC_REGISTRATION_TOKEN).`,
    );
  }

  /** A request whose reply was lost has moved the head itself, so it must pass when it is sent again. */
  private conditionHolds(): boolean {
    const { ifMatch } = this.request;
    const { headHash, length } = this.state;
    return (
      ifMatch === undefined ||
      ifMatch.includes(headHash) ||
      (ifMatch.includes("*") && length > 0) ||
      this.stored === this.entries.length ||
      this.entries[this.stored - 1]?.entry_hash === headHash
    );
  }

  /** Runs the state machine over the first `count` entries, from the state in which the first of them was due. */
  private async walk(count: number): Promise<{ steps: Step[]; error: CocError | undefined }> {
    const start = this.entries[0]?.sequence ?? 0;
    const walk = this.walkFrom(start < this.state.length ? this.store.stateAt(start) : this.state);
    const steps: Step[] = [];
    let error: CocError | undefined;
    try {
      for (const entry of this.entries.slice(0, count)) steps.push(checkKeyed(walk.step(entry)));
    } catch (caught) {
      const sequence = start + steps.length;
      const isPastLink = hasCode(caught, "broken_link") && sequence < this.state.length;
      error = (isPastLink ? brokenPastLink() : expected(caught)).at({ sequence });
    }
    return { steps, error: (await firstForged(steps)) ?? error };
  }

  private walkFrom(state: ChainState): ChainWalk {
    return new ChainWalk(state, {
      extraTypes: this.request.extraTypes,
      usedBefore: (print, sequence) => this.state.length > 0 && this.store.keyUsedBefore(print, sequence),
    });
  }

  /** Whether the request was built on an old head, and holds a rotation that the committed key signed. */
  private async hasStaleRotation(): Promise<boolean> {
    const { length, headHash, authority } = this.state;
    const fresh = this.entries.slice(this.stored);
    const [first] = fresh;
    const stale = first && (first.sequence < length || (first.sequence === length && first.prev_hash !== headHash));
    const rotation = fresh.find((entry) => entry.event_type === "KEY_ROTATION");
    if (!stale || !rotation || authority.commitment === null) return false;
    // A thief may have migrated the chain since, so the rotation's own DID is taken as it is.
    const place = {
      length: rotation.sequence,
      headHash: rotation.prev_hash,
      authority: { ...authority, agentId: rotation.agent_id },
    };
    try {
      await this.walkFrom(place).verify([rotation]);
      return true;
    } catch (error) {
      expected(error);
      return false;
    }
  }
}

function checkKeyed(step: Step): Step {
  if (step.signer !== null) return step;
  throw new CocError("bad_key", "A registry hosts only signed chains. Put a signing_key in the first entry's data.");
}

/** The state machine's own message names the right hash, and a past entry's hash opens its proof on a private chain. */
function brokenPastLink(): CocError {
  return new CocError(
    "broken_link",
    'prev_hash is not the hash of the stored entry before it, so this entry belongs to another branch. Run "coc sync".',
  );
}

function headMoved(): CocError {
  return new CocError(
    "head_moved",
    'The head is no longer the one in If-Match. Fetch the new entries ("coc sync"), and build on them.',
  );
}

function staleRotation({ sequence }: Entry, { length }: ChainState): CocError {
  return new CocError(
    "bad_sequence",
    `Expected entry ${length} but got ${sequence}. Sign the rotation again on the current head.`,
    {
      sequence,
    },
  );
}

function heldForRotation({ sequence }: Entry): CocError {
  return new CocError(
    "held_for_rotation",
    'The owner has begun a key rotation, and nothing else is taken until it is done. If you are the owner, run "coc rotate".',
    { sequence },
  );
}
