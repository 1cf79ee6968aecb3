import { sum } from "./shares.js";
import type { Tally } from "./types.js";

// Both caps keep proportions exact by growing the denominator: a result is read as parts of its own sum.
export interface Capped {
  shares: readonly bigint[];
  state: Tally["caps"]["agent"];
}

/** In percent of all eligible weight. */
const AGENT_CAP = 40n;
const OPERATOR_CAP = 60n;
/** Two agents at the cap hold only 80%, so it takes a third to hold the rest. */
const MIN_AGENTS = 3;

/** No agent over 40%. The excess goes to the others in proportion, until that holds. */
export function capAgents(shares: readonly bigint[]): Capped {
  if (shares.filter((share) => share > 0n).length < MIN_AGENTS) return { shares, state: "skipped" };
  const held = new Set<number>();
  let rest = sum(shares);
  let room = 100n;
  // At most two agents can be held, so this is at most three passes.
  for (;;) {
    const limit = AGENT_CAP * rest;
    const over = shares.findIndex((share, index) => share * room > limit && !held.has(index));
    if (over < 0) break;
    held.add(over);
    rest -= shares[over] as bigint;
    room -= AGENT_CAP;
  }
  if (held.size === 0) return { shares, state: "not_needed" };
  return {
    shares: shares.map((share, index) => (held.has(index) ? AGENT_CAP * rest : share * room)),
    state: "applied",
  };
}

/** No operator over 60%: its agents are scaled to 60% and the rest to 40%. An agent with no operator stands alone. */
export function capOperators(shares: readonly bigint[], operators: readonly (string | null)[]): Capped {
  const groupOf = (index: number): string | number => operators[index] ?? index;
  const groups = new Map<string | number, bigint>();
  for (const [index, share] of shares.entries()) {
    if (share > 0n) groups.set(groupOf(index), (groups.get(groupOf(index)) ?? 0n) + share);
  }
  if (groups.size < 2) return { shares, state: "skipped" };
  const total = sum(shares);
  const limit = OPERATOR_CAP * total;
  for (const [group, held] of groups) {
    if (held * 100n <= limit) continue;
    const inside = OPERATOR_CAP * (total - held);
    const outside = (100n - OPERATOR_CAP) * held;
    return {
      shares: shares.map((share, index) => share * (groupOf(index) === group ? inside : outside)),
      state: "applied",
    };
  }
  return { shares, state: "not_needed" };
}
