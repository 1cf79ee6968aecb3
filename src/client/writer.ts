import { exceedsBytes, randomBytes, toHex } from "../protocol/bytes.js";
import type { ChainState, Step } from "../protocol/chain-state.js";
import type { ChainWalk } from "../protocol/chain-walk.js";
import { type Entry, parseEntry, sealEntry } from "../protocol/entry.js";
import { CocError } from "../protocol/errors.js";
import { checkHostable, isPermanent, lineTooLarge, lineToSend, type Visibility } from "../protocol/hosting.js";
import { canonicalAt, isObject, type JsonObject, readMembers, writeJson } from "../protocol/json.js";
import type { SecretKey } from "../protocol/keys.js";
import { MAX_FILE_LINE_BYTES } from "../protocol/limits.js";
import { formatTimestamp } from "../protocol/time.js";
import type { ChainContext } from "./context.js";
import { type LogIndex, walkFrom } from "./log-index.js";

/** An object, or the JSON text of one. Text keeps what JavaScript's numbers cannot, such as `1.0`. */
export type EntryData = JsonObject | string;

export function canonicalData(data: EntryData): string {
  const canonical =
    typeof data === "string" || isObject(data) ? canonicalAt(typeof data === "string" ? data : writeJson(data), 1) : "";
  if (canonical.startsWith("{")) return canonical;
  throw new CocError("invalid_entry", 'The data of an entry must be a JSON object, such as {"topic": "tides"}.');
}

/** Builds the next entries of a chain, each checked as a registry would. It writes nothing itself. */
export class Writer {
  readonly steps: Step[] = [];
  private readonly walk: ChainWalk;

  constructor(
    private readonly context: ChainContext,
    readonly base: LogIndex,
    private readonly visibility: Visibility,
  ) {
    this.walk = walkFrom(base);
  }

  get state(): ChainState {
    return this.walk.state;
  }

  /** Adds new data. What will be withheld is salted, or its hash would confirm any guess at it. */
  add(type: string, data: EntryData): Promise<Entry> {
    const canonical = canonicalData(data);
    const withheld = this.visibility !== "public" && !isPermanent(type, canonical);
    return this.seal(type, withheld ? salted(canonical) : canonical);
  }

  /** Adds data exactly as it is. `key` and `agentId` default to the chain's current ones. */
  async seal(type: string, canonical: string, by: { key?: SecretKey; agentId?: string } = {}): Promise<Entry> {
    const { length, headHash, authority } = this.state;
    const draft = {
      sequence: length,
      timestamp: formatTimestamp(this.context.now()),
      event_type: type,
      agent_id: by.agentId ?? authority.agentId,
      prev_hash: headHash,
      canonicalData: canonical,
    };
    const entry = await sealEntry(draft, by.key ?? (await this.context.secretKey(authority.key)));
    if (exceedsBytes(entry.line, MAX_FILE_LINE_BYTES)) throw lineTooLarge(MAX_FILE_LINE_BYTES);
    checkHostable(parseEntry(lineToSend(entry, this.visibility)));
    await this.take([entry]);
    return entry;
  }

  /** Takes entries that are signed already. */
  async take(entries: readonly Entry[]): Promise<void> {
    for (const step of await this.walk.verify(entries)) this.steps.push(step);
  }
}

function salted(canonical: string): string {
  const taken = new Set(readMembers(canonical)?.map((member) => member.key));
  let name = "salt";
  while (taken.has(name)) name += "_";
  const rest = canonical === "{}" ? "}" : `,${canonical.slice(1)}`;
  return canonicalAt(`{"${name}":"${toHex(randomBytes(16))}"${rest}`, 1);
}
