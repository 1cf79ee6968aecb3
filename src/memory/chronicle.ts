import type { Chain } from "../client/chain.js";
import type { JsonObject } from "../protocol/json.js";
import { approverKey, rowIsSignedBy } from "./approver.js";
import { unrecordedWrites } from "./journal.js";
import { LOCAL } from "./layout.js";
import { type Row, readLedger } from "./ledger.js";
import { hashOf, type Vault } from "./vault.js";

const RECORDED = `${LOCAL}/recorded.json`;
const FORMAT = "coc-recorded/v1";
/** After a crash between an entry and its mark, the entry is among the chain's last. */
const LOOK_BACK = 50;

/**
 * Writes to the chain what the vault has done and the chain lacks. The vault is always written first, so after a
 * crash between the two the next call makes it good. Nothing is ever read back from the chain as approval.
 */
export function chronicle(vault: Vault, chain: Chain): Promise<void> {
  return vault.locked(async () => {
    let recent: JsonObject[] | undefined;
    const record = async (type: string, data: JsonObject, ...identity: string[]): Promise<void> => {
      recent ??= (await chain.tail(LOOK_BACK)).map((entry) => entry.data ?? {});
      if (!recent.some((old) => identity.every((field) => old[field] === data[field]))) await chain.add(type, data);
    };
    for await (const { id, path, hash, note } of unrecordedWrites(vault)) {
      // The note comes before the write, which a crash may have kept from happening.
      const content = await vault.read(path);
      if (content && hashOf(content) === hash)
        await record("KNOWLEDGE_ADD", { node_id: id, file_hash: hash }, "node_id", "file_hash");
      await vault.remove(note);
    }
    const approvals = (await readLedger(vault, "approvals")).rows.filter((row) => typeof row.accepted === "string");
    if (approvals.length === 0) return;
    const recorded = await recordedRows(vault);
    for (const row of approvals.filter(({ rid }) => !recorded.has(rid))) {
      const approver = await approverKey(vault);
      if (approver !== undefined && !(await rowIsSignedBy(row, approver))) continue;
      await record("KNOWLEDGE_PROMOTE", { ...promotionOf(row), approver }, "rid");
      await vault.write(RECORDED, JSON.stringify({ format: FORMAT, rids: [...recorded.add(row.rid)] }));
    }
  });
}

/** What the chain holds of an approval. The row's reason is the user's own text, and stays off it. */
export const promotionOf = ({ region, accepted, rid, signature }: Row): JsonObject => ({
  region,
  tree_hash: accepted,
  rid,
  signature,
});

/** If the file is lost, approvals are recorded a second time, which does no harm. */
async function recordedRows(vault: Vault): Promise<Set<string>> {
  try {
    const { format, rids } = JSON.parse((await vault.readText(RECORDED)) ?? "{}");
    return new Set(format === FORMAT ? rids : []);
  } catch {
    return new Set();
  }
}

/** For a vault that is used with no chain. */
export async function forgetWrites(vault: Vault): Promise<void> {
  await vault.locked(async () => {
    for await (const { note } of unrecordedWrites(vault)) await vault.remove(note);
  });
}
