import type { ChainStatus, Visibility } from "../protocol/hosting.js";

export interface Head {
  name: string;
  status: ChainStatus;
  visibility: Visibility;
  inception: string;
  length: number;
  headHash: string;
  root: string;
}

export async function saveHead(db: D1Database, head: Head): Promise<void> {
  await db
    .prepare(
      `INSERT INTO agents (name, status, visibility, inception, length, head_hash, root) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
       ON CONFLICT (name) DO UPDATE SET status = ?2, visibility = ?3, inception = ?4, length = ?5, head_hash = ?6, root = ?7`,
    )
    .bind(head.name, head.status, head.visibility, head.inception, head.length, head.headHash, head.root)
    .run();
}

export interface Listing {
  name: string;
  status: ChainStatus;
  visibility: Visibility;
  inception: string;
  length: number;
  head_hash: string;
}

export interface Page<T> {
  items: T[];
  next: string | null;
}

/** Cuts rows that were read with one to spare. */
export function pageOf<T>(rows: T[], limit: number, cursorOf: (row: T) => string | number): Page<T> {
  const items = rows.slice(0, limit);
  return { items, next: rows.length > limit ? String(cursorOf(items[limit - 1] as T)) : null };
}

/** Agents in name order. The search is by prefix, so it stays on the index. */
export async function listAgents(
  db: D1Database,
  query: { after: string; prefix: string; limit: number },
): Promise<Page<Listing>> {
  const { results } = await db
    .prepare(
      `SELECT name, status, visibility, inception, length, head_hash FROM agents
       WHERE name >= max(?1, ?2) AND name != ?1 AND name < ?2 || '~' ORDER BY name LIMIT ?3`,
    )
    .bind(query.after, query.prefix, query.limit + 1)
    .all<Listing>();
  return pageOf(results, query.limit, (row) => row.name);
}

export async function pingDirectory(db: D1Database): Promise<void> {
  await db.prepare("SELECT 1 FROM agents LIMIT 1").all();
}
