import type { AnchorFacts } from "../governance/types.js";
import { timeOrNull } from "./anchors.js";

export interface FactsRow {
  first_anchor: number | null;
  latest_anchor: number | null;
  anchored_size: number;
  anchor_days: number;
}

export interface Standing extends FactsRow {
  id: number;
  status: string;
  operator: string | null;
  genesis_hash: string;
  development: number;
}

export function factsOf({ first_anchor, latest_anchor, anchored_size, anchor_days }: FactsRow): AnchorFacts {
  return {
    first_anchor: timeOrNull(first_anchor),
    latest_anchor: timeOrNull(latest_anchor),
    anchored_size,
    anchor_days,
  };
}

/** An anchor counts at time ?1 if it is of that time or earlier, and had been verified by then. */
const COUNTS = "batch.first_time <= ?1 AND batch.first_seen <= ?1";
const DAYS = `json_each(agents.anchor_days) AS day JOIN batches AS batch ON batch.id = day.value WHERE ${COUNTS}`;
const LATEST = `batch_heads AS head JOIN batches AS batch ON batch.id = head.batch_id
  WHERE head.agent_id = agents.id AND ${COUNTS} ORDER BY head.size DESC LIMIT 1`;
const STANDING = `SELECT id, operator, genesis_hash, development, iif(rewritten_since IS NULL, status, 'rewritten') AS status,
  (SELECT min(batch.first_time) FROM ${DAYS}) AS first_anchor, (SELECT count(*) FROM ${DAYS}) AS anchor_days,
  (SELECT batch.first_time FROM ${LATEST}) AS latest_anchor, coalesce((SELECT head.size FROM ${LATEST}), 0) AS anchored_size
  FROM agents`;

export function standingOf(db: D1Database, name: string, at: number): Promise<Standing | null> {
  return db.prepare(`${STANDING} WHERE name = ?2`).bind(at, name).first<Standing>();
}

export async function standingsAfter(db: D1Database, id: number, at: number, limit: number): Promise<Standing[]> {
  return (await db.prepare(`${STANDING} WHERE id > ?2 ORDER BY id LIMIT ?3`).bind(at, id, limit).all<Standing>())
    .results;
}

/** The sizes whose bundles show a standing's anchors. */
export async function anchorSizes(
  db: D1Database,
  { id, anchor_days, anchored_size }: Standing,
  at: number,
): Promise<number[]> {
  const rows = await db
    .prepare(
      `SELECT size FROM batch_heads WHERE agent_id = ?2 AND batch_id IN (SELECT batch.id FROM agents, ${DAYS} AND agents.id = ?2) ORDER BY size LIMIT ?3`,
    )
    .bind(at, id, anchor_days)
    .raw<[number]>();
  return [...new Set([...rows.flat(), anchored_size])].filter((size) => size > 0);
}
