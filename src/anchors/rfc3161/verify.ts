import { equalBytes, toHex } from "../../protocol/bytes.js";
import { hasCode, messageOf, quote } from "../../protocol/errors.js";
import { isoTime } from "../../protocol/time.js";
import { type AnchorResult, invalidAnchor, type Trust } from "../anchor.js";
import { type Cert, isDevelopment, nameOf, readCertificate, signerFault } from "./certificate.js";
import { refuse, unsigned } from "./der.js";
import { hashWithOid } from "./oids.js";
import { bestPath } from "./path.js";
import { certificatesIn } from "./pem.js";
import { BUILT_IN_ROOTS } from "./roots.js";
import { provenSigner } from "./signer.js";
import { readToken, type Token } from "./token.js";

const TYPE = "rfc3161";

export interface Expected {
  digest: Uint8Array;
  /** Only the one who asked for the token knows it. */
  nonce?: Uint8Array;
}

/** Checks a whole response or a bare token. It never throws. Revocation is not checked. */
export async function checkTimestamp(bytes: Uint8Array, expected: Expected, trust: Trust): Promise<AnchorResult> {
  try {
    return await check(readToken(bytes), expected, trust);
  } catch (error) {
    // asn1js and pkijs report malformed input with errors of every type.
    const reason = messageOf(error);
    return invalidAnchor(TYPE, hasCode(error, "bad_anchor") ? reason : `The timestamp is malformed: ${quote(reason)}.`);
  }
}

async function check(token: Token, expected: Expected, trust: Trust): Promise<AnchorResult> {
  checkSubject(token, expected);
  const pool = distinct([...pinnedBy(trust), ...token.certificates]);
  const signer = await provenSigner(token, pool);
  const fault = signerFault(signer, token.time);
  if (fault) refuse(`The signer ${nameOf(signer)} ${fault}.`);
  const end = await bestPath(signer, pool, token.time);
  if (end.kind === "broken") refuse(end.reason);

  const pinned = end.kind === "pinned";
  const above = end.top === signer ? "" : ` under ${nameOf(end.top)}`;
  return {
    type: TYPE,
    status: pinned ? "verified" : "unconfirmed",
    time: isoTime(token.time),
    detail: pinned
      ? `Signed by the timestamp authority ${nameOf(signer)}, under the trusted root ${nameOf(end.top)}.`
      : `Signed by ${nameOf(signer)}${above}, which leads to no trusted root.`,
    development: isDevelopment(signer) || isDevelopment(end.top),
  };
}

function checkSubject({ info }: Token, { digest, nonce }: Expected): void {
  const hash = hashWithOid(info.messageImprint.hashAlgorithm.algorithmId);
  const imprint = info.messageImprint.hashedMessage.valueBlock.valueHexView;
  if (hash?.length !== imprint.length) refuse("The token's imprint is not a SHA-256, SHA-384 or SHA-512 digest.");
  if (!equalBytes(imprint, digest)) refuse(`The token is for another digest: ${toHex(imprint)}, not ${toHex(digest)}.`);
  if (nonce && !info.nonce?.isEqual(unsigned(nonce))) refuse("The token lacks the nonce of this request.");
}

const readPinned = (pems: readonly string[]): Cert[] =>
  pems.flatMap((pem) => certificatesIn(pem)).map((der) => readCertificate(der, true));

let builtIn: Cert[] | undefined;

function pinnedBy({ tsaRoots = [] }: Trust): Cert[] {
  builtIn ??= readPinned(BUILT_IN_ROOTS);
  try {
    return [...builtIn, ...readPinned(tsaRoots)];
  } catch (error) {
    return refuse(`The token was not checked, since a trusted root cannot be read: ${quote(messageOf(error))}.`);
  }
}

/** The first copy stays, so a pinned root hides the token's copy of it. */
const distinct = (certs: Cert[]): Cert[] =>
  certs.filter((cert, index) => certs.findIndex(({ der }) => equalBytes(der, cert.der)) === index);
