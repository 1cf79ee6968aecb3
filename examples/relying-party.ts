// A service that admits only agents of a proven age.
//   service: const gate = new Gate(policy), and sends gate.challenge()
//   agent:   sends await answer(chain, keyring, audience, nonce)
//   service: await gate.admit(thatAnswer)

import {
  type Chain,
  CocError,
  fingerprint,
  type Keyring,
  RegistryClient,
  type Trust,
  verifyDid,
  verifySignature,
} from "coc-registry";

export interface Policy {
  /** This service's name. It is signed, so an answer given to another service is worthless here. */
  audience: string;
  /** The DIDs of the registries that you trust to report duplicity. No other host is contacted. */
  registries: string[];
  /** In milliseconds. */
  minimumAge: number;
  trust?: Trust;
  /** Whoever runs a development authority can make it sign any time. */
  allowDevelopment?: boolean;
  now?(): number;
}

export interface Answer {
  did: string;
  nonce: string;
  /** In hex. */
  signature: string;
  /** Opens a chain that is not public. Data that the agent withholds stays withheld. */
  token?: string;
}

export type Decision = { admitted: true; did: string; since: string } | { admitted: false; reason: string };

/** Long enough for a slow agent, and short enough that unanswered challenges do not pile up. */
const CHALLENGE_LIFE = 5 * 60_000;

/** The key also signs entries, so it must never sign a stranger's bare text. */
const statement = (audience: string, did: string, nonce: string): string =>
  JSON.stringify(["admission/v1", audience, did, nonce]);

const refuse = (reason: string): Decision => ({ admitted: false, reason });

async function currentKey(registry: RegistryClient): Promise<string> {
  const { verificationMethod } = await registry.document();
  return (verificationMethod as { publicKeyMultibase: string }[] | undefined)?.[0]?.publicKeyMultibase ?? "";
}

/** The agent's side. `audience` is the service that the agent means to enter, not a name that it was sent. */
export async function answer(chain: Chain, keyring: Keyring, audience: string, nonce: string): Promise<Answer> {
  const { did } = await chain.status();
  const key = await keyring.findKey(fingerprint(await currentKey(new RegistryClient(did))));
  if (!key) throw new Error(`The current key of ${did} is not in ${keyring.name}.`);
  const signature = Buffer.from(await key.sign(statement(audience, did, nonce))).toString("hex");
  return { did, nonce, signature, token: (await chain.grant({ days: 1 })).token };
}

export class Gate {
  readonly #policy: Policy;
  readonly #expiries = new Map<string, number>();

  constructor(policy: Policy) {
    this.#policy = policy;
  }

  challenge(): string {
    for (const [nonce, expiry] of this.#expiries) if (expiry < this.#now()) this.#expiries.delete(nonce);
    const nonce = crypto.randomUUID();
    this.#expiries.set(nonce, this.#now() + CHALLENGE_LIFE);
    return nonce;
  }

  async admit(given: Answer): Promise<Decision> {
    if (![given?.did, given?.nonce, given?.signature].every((field) => typeof field === "string"))
      return refuse("An answer needs a did, a nonce and a signature.");
    const expiry = this.#expiries.get(given.nonce) ?? 0;
    this.#expiries.delete(given.nonce);
    if (expiry < this.#now()) return refuse("The nonce is unknown, used or expired.");
    if (!this.#policy.registries.some((registry) => given.did.startsWith(`${registry}:agents:`)))
      return refuse("Its registry is not one that this service trusts.");
    try {
      return await this.#examine(given);
    } catch (error) {
      if (error instanceof CocError) return refuse(error.message);
      throw error;
    }
  }

  async #examine({ did, nonce, signature, token }: Answer): Promise<Decision> {
    const { audience, minimumAge, trust, allowDevelopment } = this.#policy;
    const key = await currentKey(new RegistryClient(did));
    if (!/^[0-9a-f]{128}$/.test(signature) || !(await verifySignature(key, statement(audience, did, nonce), signature)))
      return refuse("The signature is not by the DID's current key, over this challenge.");

    // With `key`, the chain itself must end in that key. Open evidence of duplicity makes the report invalid.
    const report = await verifyDid(did, { key, token, trust });
    if (!report.valid) return refuse(report.errors.map(({ code, message }) => `${code}: ${message}`).join(" "));
    if (report.claimed.agent_id !== did) return refuse("The agent has moved to another DID.");

    // An agent writes its own timestamps, so only anchors that were verified here give it an age.
    const times = report.anchors
      .filter(({ status, development }) => status === "verified" && (allowDevelopment || !development))
      .map(({ time }) => Date.parse(time ?? ""));
    if (times.length === 0) return refuse("No trusted anchor proves its age.");
    const since = new Date(Math.min(...times));
    if (this.#now() - since.getTime() >= minimumAge) return { admitted: true, did, since: since.toISOString() };
    return refuse(`It is too young: proven only since ${since.toISOString()}.`);
  }

  #now(): number {
    return this.#policy.now?.() ?? Date.now();
  }
}
