import type { AnchorResult, HeaderSource } from "../anchors/anchor.js";
import { isAllowed } from "../anchors/ots/allow-list.js";
import { BlockCheck, couldBeRoot } from "../anchors/ots/confirm.js";
import { readOts, readTree, writeOts } from "../anchors/ots/file.js";
import {
  attested,
  type BitcoinClaim,
  bitcoinClaimsOf,
  claimsOf,
  graft,
  merge,
  type PendingClaim,
  pathOf,
  promisesOf,
  type Tree,
} from "../anchors/ots/tree.js";
import { checkOts } from "../anchors/ots/verify.js";
import { toHex } from "../protocol/bytes.js";
import { CocError, expected, hasCode, quote } from "../protocol/errors.js";
import { callService, type ServiceOptions, serviceName } from "./service-call.js";

export { isUpgradePattern } from "../anchors/ots/allow-list.js";

/** What the stock client reads at most. */
const MAX_REPLY_BYTES = 10_000;
/** A real reply holds one. With many, one calendar could crowd the others out of an upgrade. */
const MAX_REPLY_PROMISES = 2;
/** Twice the usual number of calendars. */
const MAX_ASKED = 8;
const HEADERS = { Accept: "application/vnd.opentimestamps.v1" };

const endpoint = (url: string, path: string): string => url.replace(/\/+$/, "") + path;
const falseReply = (why: string): CocError => new CocError("bad_anchor", why);

/** What went wrong with each calendar. One calendar's failure stops no other. */
class Failures {
  private readonly errors: CocError[] = [];

  async spare<T>(url: string, action: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await action();
    } catch (error) {
      const { code, message } = expected(error);
      // A failed call names its service already.
      this.errors.push(new CocError(code, code === "unreachable" ? message : `${serviceName(url)}: ${message}`));
      return undefined;
    }
  }

  get any(): boolean {
    return this.errors.length > 0;
  }

  summary(lead: string): CocError {
    const code = this.errors.some((error) => hasCode(error, "bad_anchor")) ? "bad_anchor" : "unreachable";
    const reasons = new Set(this.errors.map(({ message }) => message.replace(/\.?$/, ".")));
    return new CocError(code, [lead, ...reasons].join(" "));
  }
}

async function askPromise(url: string, digest: Uint8Array, options: ServiceOptions): Promise<Tree> {
  const call = { body: digest, headers: HEADERS, maxBytes: MAX_REPLY_BYTES };
  const reply = await callService(endpoint(url, "/digest"), call, options);
  if (!reply) throw new CocError("unreachable", `${serviceName(url)} failed: HTTP 404`);
  const tree = readTree(reply, digest);
  const promises = promisesOf(tree).length;
  if (promises === 0) throw falseReply("Its reply holds no promise.");
  if (promises > MAX_REPLY_PROMISES) throw falseReply(`Its reply holds more than ${MAX_REPLY_PROMISES} promises.`);
  // Stored unchecked, a false block would fail every bundle of the batch.
  if (claimsOf(tree).some(({ kind }) => kind === "bitcoin")) throw falseReply("Its reply claims a block already.");
  return tree;
}

/** Sends a SHA-256 digest to all the calendars at once. Returns one .ots file with every sound promise. */
export async function submitToCalendars(
  urls: readonly string[],
  digest: Uint8Array,
  options: ServiceOptions,
): Promise<Uint8Array> {
  const failures = new Failures();
  let merged: Tree | undefined;
  let proof: Uint8Array | undefined;
  const submit = async (url: string): Promise<void> => {
    const reply = await askPromise(url, digest, options);
    const tree = merged ? merge(merged, reply) : reply;
    proof = writeOts(tree);
    merged = tree;
  };
  await Promise.all(urls.map((url) => failures.spare(url, () => submit(url))));
  if (!proof) throw failures.summary("No calendar took the digest.");
  return proof;
}

/** A calendar's way from one of its promises to Bitcoin. */
interface Offer {
  promise: PendingClaim;
  claim: BitcoinClaim;
}

async function askOffers(promise: PendingClaim, options: ServiceOptions): Promise<Offer[]> {
  const url = endpoint(promise.url, `/timestamp/${toHex(promise.message)}`);
  const reply = await callService(url, { headers: HEADERS, maxBytes: MAX_REPLY_BYTES }, options);
  const claims = reply ? bitcoinClaimsOf(readTree(reply, promise.message)) : [];
  if (!claims.every(couldBeRoot)) throw falseReply("Its path to Bitcoin does not end in a Merkle root.");
  if (claims.length > MAX_REPLY_PROMISES) throw falseReply(`Its reply names more than ${MAX_REPLY_PROMISES} blocks.`);
  return claims.map((claim) => ({ promise, claim }));
}

/** The path to the block alone: whatever else the reply held is left out. */
const branchOf = ({ promise, claim: { operations, height } }: Offer): Tree =>
  pathOf(promise.message, operations, (root) => attested(root, { kind: "bitcoin", height }));

function allowedPromises(tree: Tree, allowed: readonly string[]): PendingClaim[] {
  const all = promisesOf(tree);
  const promises = all.filter(({ url }) => isAllowed(url, allowed)).slice(0, MAX_ASKED);
  if (promises.length > 0) return promises;
  if (all.length === 0) throw new CocError("bad_anchor", "The proof holds no calendar's promise to upgrade.");
  const urls = all.slice(0, MAX_ASKED).map(({ url }) => quote(url));
  throw new CocError(
    "bad_setting",
    `No calendar of this proof is allowed for upgrades: ${urls.join(", ")}. Add one that you trust to the allow-list.`,
  );
}

export interface Upgrade {
  proof: Uint8Array;
  /** The header of the block that confirms it, if there was a source. */
  header?: Uint8Array;
  result: AnchorResult;
}

/**
 * Asks the allowed calendars of a proof for their paths to Bitcoin. Undefined means "not yet".
 * With a source, the earliest path that it confirms is merged, since later ones prove less. Without one, all are.
 */
export async function upgradeProof(
  proof: Uint8Array,
  allowed: readonly string[],
  bitcoin: HeaderSource | undefined,
  options: ServiceOptions,
): Promise<Upgrade | undefined> {
  const { hashTag, tree: original } = readOts(proof);
  const failures = new Failures();
  const replies = await Promise.all(
    allowedPromises(original, allowed).map((promise) => failures.spare(promise.url, () => askOffers(promise, options))),
  );
  const offers = replies.flatMap((reply) => reply ?? []).sort((a, b) => a.claim.height - b.claim.height);
  const blocks = bitcoin && new BlockCheck(bitcoin);
  let tree = original;
  let upgraded: Omit<Upgrade, "result"> | undefined;
  for (const offer of offers) {
    await failures.spare(offer.promise.url, async () => {
      const found = await blocks?.first([offer.claim]);
      if (typeof found === "string") throw falseReply(found);
      const grown = graft(tree, branchOf(offer));
      upgraded = { proof: writeOts(grown, hashTag), header: found?.header };
      tree = grown;
    });
    if (upgraded?.header) break;
  }
  if (!upgraded) {
    if (failures.any) throw failures.summary("No calendar confirmed the proof.");
    return undefined;
  }
  const result = await checkOts(upgraded.proof, { digest: tree.message, header: upgraded.header }, { bitcoin });
  return { ...upgraded, result };
}
