import type { BundleEntry } from "../src/protocol/bundle.js";
import type { Step } from "../src/protocol/chain-state.js";
import { type EvidenceStatus, evidenceId, evidenceLine, resolvedIds } from "../src/protocol/duplicity.js";
import { type Entry, parseEntry } from "../src/protocol/entry.js";
import { MIB } from "../src/protocol/limits.js";
import type { EntryStore } from "./entry-store.js";

/** Whoever holds a key can sign rivals without end, and a few prove as much as many. */
const MAX_RECORDS_PER_STATUS = 16;
const PAGE_RECORDS = 32;
const PAGE_LENGTH = MIB;

type EvidenceRow = { position: number; id: string; sequence: number; status: EvidenceStatus; rival: string };

export interface EvidencePage {
  items: (Omit<EvidenceRow, "position"> & { entries: BundleEntry[] })[];
  next: number | null;
}

/** The rivals that a chain has met. */
export class EvidenceStore {
  constructor(
    private readonly sql: SqlStorage,
    private readonly entries: EntryStore,
  ) {}

  /** A verified rival's evidence id, or null if no more of its kind are kept; and its status if it is to be added. */
  judge({ entry, signer }: Step, currentKey: string | null): { id: string | null; added?: EvidenceStatus } {
    const id = this.idOf(entry);
    if (this.has("evidence", id)) return { id };
    if (this.has("confessions", id)) return { id, added: "resolved" };
    // If a retired key could flag the chain, one old leak would be a veto for ever.
    const added = signer === currentKey ? "open" : "retired_key";
    return this.count(added) < MAX_RECORDS_PER_STATUS ? { id, added } : { id: null };
  }

  add({ entry, signer }: Step, status: EvidenceStatus): void {
    const row = [this.idOf(entry), entry.sequence, status, signer, evidenceLine(entry)];
    this.sql.exec("INSERT INTO evidence VALUES (NULL, ?, ?, ?, ?, ?)", ...row);
  }

  /** Applies what a stored entry declares resolved. Returns whether it declared anything. */
  resolve({ entry, signer }: Step): boolean {
    const ids = resolvedIds(entry);
    for (const id of ids) {
      if (!this.has("evidence", id)) this.sql.exec("INSERT OR IGNORE INTO confessions VALUES (?)", id);
      // A clone holds the rival's key, and must not clear its own flag.
      else this.sql.exec("UPDATE evidence SET status = 'resolved' WHERE id = ? AND signer != ?", id, signer);
    }
    return ids.length > 0;
  }

  count(status: EvidenceStatus): number {
    return this.sql.exec<{ n: number }>("SELECT count(*) AS n FROM evidence WHERE status = ?", status).one().n;
  }

  /** The records after position `cursor`, with their proofs in the tree of `size`. */
  page(cursor: number, size: number): EvidencePage {
    const query =
      "SELECT position, id, sequence, status, rival FROM evidence WHERE position > ? ORDER BY position LIMIT ?";
    const items: EvidencePage["items"] = [];
    let [length, last] = [0, cursor];
    for (const { position, ...record } of this.sql.exec<EvidenceRow>(query, cursor, PAGE_RECORDS + 1).toArray()) {
      if (items.length === PAGE_RECORDS || length > PAGE_LENGTH) return { items, next: last };
      const entries = [...this.entries.authoritySequences(record.sequence), record.sequence].map((sequence) => {
        const line = evidenceLine(parseEntry(this.entries.line(sequence)));
        length += line.length;
        return { ...this.entries.proof(sequence, size), line };
      });
      items.push({ ...record, entries });
      last = position;
    }
    return { items, next: null };
  }

  private idOf(rival: Entry): string {
    return evidenceId(rival.entry_hash, this.entries.entryHash(rival.sequence));
  }

  private has(table: "evidence" | "confessions", id: string): boolean {
    return this.sql.exec(`SELECT 1 FROM ${table} WHERE id = ?`, id).toArray().length > 0;
  }
}
