import { type Bundle, checkInclusion } from "../protocol/bundle.js";
import { parseCheckpoint } from "../protocol/checkpoint.js";
import { type Entry, lineWith } from "../protocol/entry.js";
import { CocError } from "../protocol/errors.js";
import { isCount } from "../protocol/json.js";
import type { ChainContext } from "./context.js";
import { orMissing } from "./http.js";
import type { RegistryClient } from "./registry-client.js";

export interface ProveOptions {
  /** Show each entry's type, time and hashes, but not its data. */
  hideData?: boolean;
}

/** The paths come from the registry and the lines from the local chain, so withheld data can be disclosed. */
export async function prove(
  context: ChainContext,
  sequences: readonly number[],
  options: ProveOptions,
): Promise<Bundle> {
  if (sequences.length === 0 || !sequences.every(isCount)) {
    throw new CocError("usage", "Name the entries to prove by their sequences: whole numbers, from 0.");
  }
  const entries: Entry[] = [];
  const index = await context.withLog(async (log) => {
    for (const sequence of [...new Set(sequences)].sort((a, b) => a - b)) entries.push(await log.entry(sequence));
    return log.index;
  });
  const registry = await context.registry(index);
  // The last entry decides the tree, since a tree that covers it covers the others.
  const last = await proofOf(registry, entries.at(-1) as Entry);
  const { size } = parseCheckpoint(last.checkpoint);
  const bundle: Bundle = { ...last, entries: [] };
  for (const entry of entries) {
    const { sequence, entry_hash } = entry;
    const { path = [] } = (entry === entries.at(-1) ? last : await proofOf(registry, entry, size)).entries[0] ?? {};
    bundle.entries.push({ sequence, entry_hash, path, line: options.hideData ? lineWith(entry) : entry.line });
  }
  await checkInclusion(bundle, await registry.registryKeys());
  return bundle;
}

async function proofOf(registry: RegistryClient, { sequence, entry_hash }: Entry, size?: number): Promise<Bundle> {
  const bundle = await orMissing(registry.proof(sequence, { entry_hash, size }));
  if (bundle) return bundle;
  throw new CocError("not_found", `The registry does not have entry ${sequence} yet. Run "coc sync" first.`, {
    sequence,
  });
}
