import { sha256Hex } from "./primitives.js";

/** The fields that `entry_hash` covers, besides the version. */
export interface HashedFields {
  sequence: number;
  timestamp: string;
  event_type: string;
  agent_id: string;
  data_hash: string;
  prev_hash: string;
}

export function hashEntry(fields: HashedFields): string {
  const { sequence, timestamp, event_type, agent_id, data_hash, prev_hash } = fields;
  return sha256Hex(`1|${sequence}|${timestamp}|${event_type}|${agent_id}|${data_hash}|${prev_hash}`);
}

export const isSignature = (text: string): boolean => /^[0-9a-f]{128}$/.test(text);
