import { capAgents, capOperators } from "./caps.js";
import { RULES } from "./proposal.js";
import { fraction, sum, toShare, toWeight } from "./shares.js";
import type { Choice, Count, Outcome, Tally, Terms, Voter } from "./types.js";

/** Every quorum and threshold is a whole number of sixtieths, which is how they are compared exactly. */
const SIXTIETHS = 60;
const margin = (part: bigint, whole: bigint, needed: number): bigint =>
  part * BigInt(SIXTIETHS) - whole * BigInt(Math.round(needed * SIXTIETHS));

/** `voters` is the whole electorate, with those who did not vote. Their order changes no bit of the result. */
export function tally(voters: readonly Voter[], terms: Pick<Terms, "proposal_type" | "subject">): Tally {
  const { quorum, threshold, strict } = RULES[terms.proposal_type];
  const plain = voters.map(({ weight }) => toShare(weight));
  const total = sum(plain);

  function count(shares: readonly bigint[]): Count {
    const whole = sum(shares);
    const cast = (choice: Choice): bigint => sum(shares.filter((_, index) => voters[index]?.vote === choice));
    const weigh = (part: bigint): number => (whole === 0n ? 0 : toWeight((part * total) / whole));
    const approve = cast("approve");
    const reject = cast("reject");
    const decided = approve + reject;
    const base = terms.subject === "caps" ? whole : decided;
    const lead = margin(approve, base, threshold);
    let outcome: Outcome = lead > 0n || (lead === 0n && !strict) ? "passed" : "rejected";
    if (decided === 0n || margin(decided, whole, quorum) < 0n) outcome = "no_quorum";
    return {
      approve: weigh(approve),
      reject: weigh(reject),
      abstain: weigh(cast("abstain")),
      turnout: fraction(decided, whole),
      approval: fraction(approve, base),
      outcome,
    };
  }

  const operators = voters.map(({ operator }) => operator);
  const byAgent = capAgents(plain);
  const byOperator = capOperators(byAgent.shares, operators);
  const uncapped = count(plain);
  const capped = count(byOperator.shares);
  const outcomes = [uncapped.outcome, capped.outcome];
  return {
    eligible: voters.length,
    total: toWeight(total),
    quorum,
    threshold,
    uncapped,
    capped,
    caps: { agent: byAgent.state, operator: byOperator.state },
    outcome: (["no_quorum", "rejected"] as const).find((failure) => outcomes.includes(failure)) ?? "passed",
  };
}
