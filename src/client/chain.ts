import type { Bundle } from "../protocol/bundle.js";
import { dataOf, type Entry } from "../protocol/entry.js";
import type { Visibility } from "../protocol/hosting.js";
import type { JsonObject } from "../protocol/json.js";
import { ChainContext, type ChainOptions } from "./context.js";
import { foundChain, type NewChain, planChain } from "./create.js";
import { checkVisibility, setVisibility } from "./disclosure.js";
import { type ProveOptions, prove } from "./prove.js";
import type { Summary } from "./registry-client.js";
import { type LocalStatus, localStatus } from "./standing.js";
import type { ChainStorage, Keyring } from "./storage.js";
import type { SyncResult } from "./sync.js";
import { type SyncOptions, syncChain } from "./sync-chain.js";
import { addEntry } from "./write.js";
import type { EntryData } from "./writer.js";

/** An entry as programs read it. `line` is exact; numbers in `data` are rounded as JavaScript rounds them. */
export interface ChainEntry {
  sequence: number;
  timestamp: string;
  event_type: string;
  agent_id: string;
  /** Undefined if it is withheld. */
  data: JsonObject | undefined;
  entry_hash: string;
  line: string;
}

export function publicEntry(entry: Entry): ChainEntry {
  const { sequence, timestamp, event_type, agent_id, entry_hash, line } = entry;
  return { sequence, timestamp, event_type, agent_id, data: dataOf(entry), entry_hash, line };
}

/** An agent's own chain. It keeps nothing in memory between calls, so any number of processes may share one. */
export class Chain {
  readonly #context: ChainContext;

  constructor(storage: ChainStorage, keyring: Keyring, options: ChainOptions = {}) {
    this.#context = new ChainContext(storage, keyring, options);
  }

  /** Makes the keys and writes entry 0. With a registry, the next `sync` registers the name. */
  async init(chain: NewChain): Promise<void> {
    checkVisibility(chain.visibility ?? "private");
    await foundChain(this.#context, chain, await planChain(this.#context, chain), { type: "GENESIS" });
  }

  /** Appends an entry, locally and durably. It works with the registry down. */
  async add(type: string, data: EntryData = {}): Promise<ChainEntry> {
    return publicEntry(await addEntry(this.#context, type, data));
  }

  /** Pushes when ahead and pulls when behind, and checks each receipt. It may be repeated at any point. */
  sync(options: SyncOptions = {}): Promise<SyncResult> {
    return syncChain(this.#context, options);
  }

  /** Reads nothing from the network. */
  status(): Promise<LocalStatus> {
    return this.#context.withLog(async (log) => localStatus(log, await this.#context.profile(log.index)));
  }

  /** What the registry says of the chain now. */
  async summary(): Promise<Summary> {
    return (await this.#context.registry(await this.#context.index())).summary();
  }

  /** The last entries, oldest first. */
  tail(count = 10): Promise<ChainEntry[]> {
    return this.#context.withLog(async (log) => {
      const entries: ChainEntry[] = [];
      for await (const entry of log.entries(Math.max(0, log.length - count))) entries.push(publicEntry(entry));
      return entries;
    });
  }

  /** A bundle that discloses these entries, and that anyone can check offline. They must have been synced. */
  prove(sequences: readonly number[], options: ProveOptions = {}): Promise<Bundle> {
    return prove(this.#context, sequences, options);
  }

  setVisibility(visibility: Visibility): Promise<void> {
    return setVisibility(this.#context, visibility);
  }
}
