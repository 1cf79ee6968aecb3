import { homeOf, registryDid } from "../protocol/did.js";
import { CocError, type ErrorCode, expected, hasCode, quote } from "../protocol/errors.js";
import { isObject, type JsonObject } from "../protocol/json.js";
import { isoTime, MINUTE } from "../protocol/time.js";
import { type CredentialKind, malformed, optionalTime, readStatement, type Statement } from "./credential.js";
import { type OpenedProof, openProof } from "./data-integrity.js";

/** A credential that was just issued must not fail because the issuer's clock runs a little ahead. */
const CLOCK_SKEW = 5 * MINUTE;

export interface CredentialReport {
  valid: boolean;
  errors: { code: ErrorCode; message: string }[];
  kind: CredentialKind | null;
  issuer: string | null;
  subject: string | null;
  valid_from: string | null;
  valid_until: string | null;
  /** The issuer's statements about the subject. Null unless the credential is valid. */
  claims: JsonObject | null;
  /** It rests on a development authority, so its times prove nothing. */
  development: boolean;
  /** The subject's registry was asked, and still holds the history that the credential names. */
  chain_checked: boolean;
}

/** What a check needs from outside. A `CocError` from either is a verdict, unless it is a failure to ask. */
export interface Sources {
  now: number;
  /** The keys that may stand for this method of the issuer's, under assertionMethod. */
  keysFor(issuer: string, verificationMethod: string): Promise<readonly string[]>;
  checkChain?(statement: Statement): Promise<void>;
}

export async function checkCredential(document: unknown, sources: Sources): Promise<CredentialReport> {
  const errors: CredentialReport["errors"] = [];
  const attempt = async <T>(step: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await step();
    } catch (error) {
      if (hasCode(error, "unreachable", "unavailable", "rate_limited", "io_error")) throw error;
      const { code, message } = expected(error);
      errors.push({ code, message });
      return undefined;
    }
  };
  const read = await attempt(() => {
    if (!isObject(document)) throw malformed("A credential is one JSON object.");
    return { statement: readStatement(document), proof: openProof(document) };
  });
  if (read) {
    const { statement, proof } = read;
    await attempt(() => checkPeriod(statement, proof, sources.now));
    await attempt(() => checkStanding(statement));
    await attempt(() => checkSignature(statement, proof, sources));
    if (errors.length === 0) await attempt(() => sources.checkChain?.(statement));
  }
  const valid = errors.length === 0;
  const { kind = null, issuer = null, subject = null, claims = null, validFrom, validUntil } = read?.statement ?? {};
  return {
    valid,
    errors,
    kind,
    issuer,
    subject,
    valid_from: validFrom === undefined ? null : isoTime(validFrom),
    valid_until: validUntil === undefined ? null : isoTime(validUntil),
    claims: valid ? claims : null,
    development: claims?.development === true,
    chain_checked: valid && sources.checkChain !== undefined,
  };
}

function checkPeriod({ validFrom, validUntil }: Statement, { options }: OpenedProof, now: number): void {
  optionalTime(options, "created");
  if (validFrom !== undefined && validFrom > now + CLOCK_SKEW)
    throw new CocError("bad_timestamp", `It is not valid before ${isoTime(validFrom)}. Check this machine's clock.`);
  for (const end of [validUntil, optionalTime(options, "expires")])
    if (end !== undefined && end < now)
      throw new CocError("bad_timestamp", `It expired at ${isoTime(end)}. Ask the issuer for a new one.`);
}

/** Anyone may vouch for a capability, but only the host knows a chain's anchors and its duplicity. */
function checkStanding({ kind, issuer, subject }: Statement): void {
  const home = homeOf(subject);
  if (kind === "attestation" || (home && registryDid(home.host) === issuer)) return;
  throw new CocError(
    "wrong_identity",
    `${quote(issuer)} is not the registry that hosts ${quote(subject)}, and only that registry can issue this credential.`,
  );
}

async function checkSignature({ issuer }: Statement, proof: OpenedProof, { keysFor }: Sources): Promise<void> {
  const method = proof.verificationMethod;
  const keys = method.startsWith(`${issuer}#`) ? await keysFor(issuer, method) : [];
  if (keys.length === 0) {
    throw new CocError(
      "bad_key",
      `${quote(method, 200)} is not a key of ${quote(issuer)} under assertionMethod. If the issuer has rotated its key, ask for a new credential.`,
    );
  }
  for (const key of keys) if (await proof.isSignedBy(key)) return;
  throw new CocError("bad_signature", "The signature is wrong: the credential was changed, or another key signed it.");
}
