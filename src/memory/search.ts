import { catalogOf } from "./catalog.js";
import { refuseIfAny } from "./refusal.js";
import type { Vault } from "./vault.js";

/** More would crowd a model's context. */
export const MAX_HITS = 50;
export const DEFAULT_HITS = 8;
/** A query is a few words or a paragraph. */
const MAX_QUERY_LENGTH = 4096;

export interface Hit {
  title: string;
  path: string;
  id: string;
  summary: string;
  updated: string;
  score: number;
}

/** Best first. A hit says nothing of approval. */
export async function searchNodes(vault: Vault, query: string, k = DEFAULT_HITS): Promise<Hit[]> {
  refuseIfAny([
    ...(Number.isInteger(k) && k >= 1 && k <= MAX_HITS ? [] : [`Ask for 1 to ${MAX_HITS} results, not ${k}.`]),
    ...(query.length > MAX_QUERY_LENGTH ? [`The query is over ${MAX_QUERY_LENGTH} characters. Shorten it.`] : []),
  ]);
  return (await catalogOf(vault)).search(query, k).map(({ node: { title, path, id, summary, updated }, score }) => ({
    title,
    path,
    id,
    summary,
    updated,
    score: Number(score.toFixed(4)),
  }));
}
