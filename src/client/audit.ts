import type { Trust } from "../anchors/anchor.js";
import { verifyBundle } from "../anchors/verify-bundle.js";
import { adoptionOf, readProposal } from "../governance/proposal.js";
import { tally } from "../governance/tally.js";
import type { Choice, FrozenVoter, Proposal, Submission, Tally, Terms, Vote } from "../governance/types.js";
import { choiceOf, DATA_ADDED_LATER, voteBar } from "../governance/vote.js";
import { weightAt } from "../governance/weight.js";
import { parseCheckpoint } from "../protocol/checkpoint.js";
import { agentDid } from "../protocol/did.js";
import { checkHashes, dataOf, parseEntry } from "../protocol/entry.js";
import { CocError, expected, hasCode } from "../protocol/errors.js";
import { isObject, type JsonObject } from "../protocol/json.js";
import { DAY } from "../protocol/time.js";
import { GovernanceClient, proposalHash, weightOf } from "./governance.js";
import type { HttpOptions } from "./http.js";
import { RegistryClient } from "./registry-client.js";
import { discoverRegistry } from "./resolve.js";
import { about } from "./verify-entry.js";

export type AuditOptions = HttpOptions & { trust?: Trust };

export interface AuditReport {
  valid: boolean;
  errors: string[];
  /** As recomputed here. Null if no weights are frozen. */
  tally: Tally | null;
  /** How many agents the tally holds, and how many of them voted. */
  voters: number;
  votes: number;
}

/** Sums taken in another order differ in their last digits. */
const TOLERANCE = 1e-9;

/**
 * Recomputes a result from what the registry publishes. Times of receipt, operators, who was left out, the facts of
 * agents that did not vote, and that the lists are whole remain the registry's word.
 */
export async function auditTally(registryUrl: string, hash: string, options: AuditOptions = {}): Promise<AuditReport> {
  const wanted = proposalHash(hash);
  const { url, host } = await discoverRegistry(registryUrl, options);
  return new Audit(url, host, wanted, options).run();
}

class Audit {
  readonly #errors: string[] = [];
  #keys: readonly string[] | undefined;

  constructor(
    private readonly url: string,
    private readonly host: string,
    private readonly hash: string,
    private readonly options: AuditOptions,
  ) {
    this.#keys = options.trust?.registryKeys;
  }

  async run(): Promise<AuditReport> {
    const governance = new GovernanceClient(this.url, this.options);
    const proposal = await governance.proposal(this.hash);
    const terms = await this.#attempt("The proposal", () => this.#termsOf(proposal));
    if (!terms || !proposal.tally) {
      const possible = proposal.ignored === null ? ["upcoming", "open"] : ["ignored"];
      if (terms !== undefined && (proposal.tally || !possible.includes(proposal.status)))
        this.#errors.push(`The status ${proposal.status} does not fit the proposal and its tally.`);
      return this.#report(null, []);
    }
    const voters = new Map<string, FrozenVoter>();
    for await (const voter of governance.voters(this.hash)) {
      if (voters.has(voter.name)) this.#errors.push(`${voter.name} is listed twice as a voter.`);
      voters.set(voter.name, voter);
    }
    const choices = await this.#countVotes(governance.votes(this.hash), voters, terms);
    const held: FrozenVoter[] = [];
    for (const voter of voters.values()) {
      const { name } = voter;
      const { weight, eligible, reasons } = weightAt(voter, "active", Date.parse(terms.voting_opens));
      this.#compare(`${name}'s weight`, voter.weight, weight);
      if (!eligible) this.#errors.push(`${name} was not eligible at the opening. ${reasons.join(" ")}`);
      if (voter.left_out) continue;
      const vote = choices.get(name) ?? null;
      this.#compare(`${name}'s vote`, voter.vote, vote);
      if (vote) await this.#attempt(`${name}'s anchors`, () => this.#checkAnchors(voter, terms));
      held.push({ ...voter, weight, vote });
    }
    const result = tally(held, terms);
    this.#compare("tally", proposal.tally, result);
    if (proposal.status !== "open") this.#compare("status", proposal.status, result.outcome);
    this.#compare("adoption", proposal.adoption, proposal.status === "passed" ? adoptionOf(terms) : null);
    return this.#report(result, held);
  }

  /** Null for a proposal that is ignored. */
  async #termsOf(proposal: Proposal): Promise<Terms | null> {
    const { data, own } = this.#read(proposal);
    await this.#bundle(proposal, proposal);
    this.#compare("proposal_hash", proposal.proposal_hash, this.hash);
    if (proposal.ignored !== null) return null;
    const { terms, ignored } = readProposal(data, Date.parse(proposal.received_at));
    if (!own) throw new CocError("wrong_agent", "It was written under another DID.");
    if (ignored !== null) throw new CocError("invalid_entry", `It should be ignored. ${ignored}`);
    this.#compare("terms", proposal.terms, terms);
    return terms;
  }

  async #countVotes(
    votes: AsyncIterable<Vote>,
    voters: ReadonlyMap<string, FrozenVoter>,
    terms: Terms,
  ): Promise<Map<string, Choice | null>> {
    const label = ({ name, sequence }: Vote) => `${name}'s vote in entry ${sequence}`;
    const last = new Map<string, Vote>();
    const listed: Vote[] = [];
    for await (const vote of votes) {
      await this.#attempt(label(vote), async () => {
        const { data, own } = this.#read(vote);
        const choice = choiceOf(data);
        this.#compare(label(vote), vote.vote, choice);
        const read = { ...vote, vote: choice };
        listed.push(read);
        const voter = voters.get(vote.name);
        if (vote.ignored === DATA_ADDED_LATER) return;
        if (!own || !voter || voter.left_out || voteBar(choice, Date.parse(vote.received_at), terms)) return;
        if (vote.sequence > (last.get(vote.name)?.sequence ?? -1)) last.set(vote.name, read);
      });
    }
    for (const vote of listed) {
      const counts = last.get(vote.name) === vote;
      if (counts !== (vote.ignored === null))
        this.#errors.push(
          `${label(vote)} ${counts ? "counts, but is listed as ignored" : "is counted, but must not be"}.`,
        );
      if (counts) await this.#attempt(label(vote), () => this.#bundle(vote, vote));
    }
    return new Map([...last].map(([name, { vote }]) => [name, vote]));
  }

  async #checkAnchors(voter: FrozenVoter, terms: Terms): Promise<void> {
    const { anchor_sizes } = await weightOf(this.#agent(voter), terms.voting_opens);
    const genesis = { sequence: 0, entry_hash: voter.genesis_hash };
    const timesAt = new Map<number, number[]>();
    let doubt = "";
    for (const asked of new Set([...anchor_sizes, voter.anchored_size])) {
      const { size, anchors } = await this.#bundle(voter, genesis, asked);
      const verified = anchors.filter(({ status }) => status === "verified").map(({ time }) => Date.parse(time ?? ""));
      timesAt.set(
        size,
        verified.filter((time) => time <= Date.parse(terms.voting_opens)),
      );
      doubt ||= anchors.find(({ status }) => status !== "verified")?.detail ?? "";
    }
    const shows = (times: number[] | undefined, time: string | null) => times?.includes(Date.parse(time ?? ""));
    const days = distinctDays([...timesAt.values()]);
    const unproven = [
      !shows([...timesAt.values()].flat(), voter.first_anchor) && `first_anchor ${voter.first_anchor}`,
      !shows(timesAt.get(voter.anchored_size), voter.latest_anchor) &&
        `latest_anchor ${voter.latest_anchor} at anchored_size ${voter.anchored_size}`,
      days < voter.anchor_days && `anchor_days ${voter.anchor_days} (they show ${days})`,
    ].filter(Boolean);
    if (unproven.length > 0)
      throw new CocError("bad_anchor", `Those that verify do not show ${unproven.join(", ")}. ${doubt}`.trim());
  }

  /** `own` is false for an entry that came in with a migration. */
  #read({ line, sequence, entry_hash, did }: Submission): { data: JsonObject; own: boolean } {
    const entry = parseEntry(line);
    checkHashes(entry);
    const data = dataOf(entry);
    if (entry.sequence !== sequence || entry.entry_hash !== entry_hash)
      throw new CocError("invalid_entry", "Its line is that of another entry.");
    if (entry.event_type !== "DECISION" || data?.proposal_hash !== this.hash)
      throw new CocError("invalid_entry", "Its line is not a DECISION on this proposal.");
    return { data, own: entry.agent_id === did };
  }

  #agent({ name, did }: Pick<Submission, "name" | "did">): RegistryClient {
    if (did === agentDid({ host: this.host, name })) return new RegistryClient(did, { ...this.options, url: this.url });
    throw new CocError("wrong_identity", `${did} is not the DID of ${name} at this registry.`);
  }

  /** Verifies an entry's proof under the registry's key. `size` in the result is the one that the checkpoint signs. */
  async #bundle(
    owner: Pick<Submission, "name" | "did">,
    entry: Pick<Submission, "sequence" | "entry_hash">,
    size?: number,
  ) {
    const agent = this.#agent(owner);
    this.#keys ??= await agent.registryKeys();
    const bundle = await agent.proof(entry.sequence, { entry_hash: entry.entry_hash, size });
    const { anchors, errors } = await verifyBundle(
      { ...about(entry, bundle), did: agent.did },
      { ...this.options.trust, registryKeys: this.#keys },
    );
    if (errors[0]) throw new CocError("bad_proof", errors[0].message);
    return { anchors, size: parseCheckpoint(bundle.checkpoint).size };
  }

  /** A refusal is a finding. A registry that cannot be reached says nothing of its tally, so that throws. */
  async #attempt<T>(what: string, check: () => Promise<T>): Promise<T | undefined> {
    try {
      return await check();
    } catch (error) {
      if (hasCode(error, "unreachable", "unavailable", "rate_limited")) throw error;
      this.#errors.push(`${what}: ${expected(error).message}`);
      return undefined;
    }
  }

  #compare(name: string, published: unknown, computed: unknown): void {
    if (isObject(published) && isObject(computed)) {
      for (const key of Object.keys(computed)) this.#compare(`${name}.${key}`, published[key], computed[key]);
      return;
    }
    const same =
      typeof published === "number" && typeof computed === "number"
        ? Math.abs(published - computed) <= TOLERANCE * Math.max(1, Math.abs(computed))
        : published === computed;
    if (!same)
      this.#errors.push(`${name} is published as ${JSON.stringify(published)}, but is ${JSON.stringify(computed)}.`);
  }

  #report(result: Tally | null, held: FrozenVoter[]): AuditReport {
    const errors = this.#errors;
    const votes = held.filter(({ vote }) => vote).length;
    return { valid: errors.length === 0, errors, tally: result, voters: held.length, votes };
  }
}

/** The most UTC days that bundles can stand for, when each stands for the day of only one of its anchors. */
function distinctDays(bundles: number[][]): number {
  const holders = new Map<number, number[]>();
  const place = (times: number[], tried: Set<number>): boolean =>
    times.some((time) => {
      const day = Math.floor(time / DAY);
      if (tried.has(day)) return false;
      tried.add(day);
      const holder = holders.get(day);
      if (holder && !place(holder, tried)) return false;
      holders.set(day, times);
      return true;
    });
  return bundles.filter((times) => place(times, new Set())).length;
}
