import { DEFAULT_HITS, MAX_HITS, searchNodes } from "../../memory/search.js";
import { CocError } from "../../protocol/errors.js";
import type { Result } from "../output.js";
import { type VaultFlags, vaultOf } from "../vault-flags.js";

export async function search(words: string[], flags: VaultFlags & { limit?: number }): Promise<Result> {
  const { limit = DEFAULT_HITS } = flags;
  if (limit < 1 || limit > MAX_HITS) throw new CocError("usage", `--limit must be from 1 to ${MAX_HITS}.`);
  const results = await searchNodes(vaultOf(flags), words.join(" "), limit);
  const lines = results.flatMap(({ title, path, summary }) => [`${title}  (${path})`, `  ${summary}`]);
  return { json: { results }, lines: results.length > 0 ? lines : ["No node has any of those words."] };
}
