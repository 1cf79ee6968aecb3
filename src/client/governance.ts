import { MAX_STREAK, readProposal, streakBar } from "../governance/proposal.js";
import type { Choice, FrozenVoter, Proposal, ProposalType, Vote, Weight } from "../governance/types.js";
import { voteBar } from "../governance/vote.js";
import { isHash } from "../protocol/bytes.js";
import { CocError, quote } from "../protocol/errors.js";
import type { JsonObject } from "../protocol/json.js";
import { fetchObject, type HttpOptions, orMissing } from "./http.js";
import type { RegistryClient } from "./registry-client.js";

export interface PublishedWeight extends Weight {
  did: string;
  development: boolean;
  /** The tree sizes whose bundles show the first anchor, the latest, and one for each counted day. */
  anchor_sizes: number[];
}

export function proposalHash(text: string): string {
  const hash = text.toLowerCase();
  if (isHash(hash)) return hash;
  throw new CocError("usage", `${quote(text)} is not a proposal's hash. Give all 64 hex digits.`);
}

/** A registry's proposals. All of it is the registry's word until it is audited. */
export class GovernanceClient {
  constructor(
    readonly url: string,
    private readonly options: HttpOptions = {},
  ) {}

  /** Newest first. */
  proposals(): AsyncGenerator<Proposal> {
    return this.#pages("");
  }

  async proposal(hash: string): Promise<Proposal> {
    return (await this.#get(`/${proposalHash(hash)}`)) as unknown as Proposal;
  }

  voters(hash: string): AsyncGenerator<FrozenVoter> {
    return this.#pages(`/${proposalHash(hash)}/voters`);
  }

  votes(hash: string): AsyncGenerator<Vote> {
    return this.#pages(`/${proposalHash(hash)}/votes`);
  }

  #get(path: string): Promise<JsonObject> {
    return fetchObject(`${this.url}/governance/proposals${path}`, {}, this.options);
  }

  async *#pages<T>(path: string): AsyncGenerator<T> {
    for (let query = ""; ; ) {
      const { items, next } = await this.#get(path + query);
      if (!Array.isArray(items) || items.length === 0) return;
      yield* items;
      const following = typeof next === "string" ? `?${new URLSearchParams({ cursor: next })}` : query;
      if (following === query) return;
      query = following;
    }
  }
}

export async function weightOf(agent: RegistryClient, at?: string): Promise<PublishedWeight> {
  const query = at === undefined ? "" : `?${new URLSearchParams({ at })}`;
  return (await agent.call(`/weight${query}`)) as unknown as PublishedWeight;
}

/** Why a proposal that `agent` sent now would be ignored. Empty if it would stand. */
export async function proposalWarnings(
  agent: RegistryClient,
  data: JsonObject,
  options: HttpOptions,
): Promise<string[]> {
  const governance = new GovernanceClient(agent.url, options);
  const { terms, ignored } = readProposal(data, Date.now());
  const { eligible, reasons } = await weightOf(agent);
  const earlier = await orMissing(governance.proposal(String(data.proposal_hash)));
  const type = terms?.proposal_type;
  return [
    ignored,
    !eligible && `This agent is not eligible. ${reasons.join(" ")}`,
    earlier?.ignored === null && `${earlier.did} has proposed this document already.`,
    type && streakBar(type, agent.home.name, await lastProposers(governance, type)),
  ].filter((warning) => typeof warning === "string");
}

async function lastProposers(governance: GovernanceClient, type: ProposalType): Promise<string[]> {
  const names: string[] = [];
  for await (const { name, terms, ignored } of governance.proposals()) {
    if (ignored === null && terms?.proposal_type === type && names.push(name) === MAX_STREAK) break;
  }
  return names;
}

/** Why a vote that `agent` sent now would be ignored. Empty if it would count. */
export async function voteWarnings(
  agent: RegistryClient,
  hash: string,
  choice: Choice,
  options: HttpOptions,
): Promise<string[]> {
  const proposal = await orMissing(new GovernanceClient(agent.url, options).proposal(hash));
  if (!proposal) return ["The registry lists no proposal with this hash."];
  const { terms, ignored } = proposal;
  if (ignored !== null || !terms) return [`The proposal is ignored. ${ignored}`];
  const bar = voteBar(choice, Date.now(), terms);
  if (bar) return [bar];
  const { eligible, reasons } = await weightOf(agent, terms.voting_opens);
  return eligible ? [] : [`This agent was not eligible when voting opened. ${reasons.join(" ")}`];
}
