import type { BitString, OctetString } from "asn1js";
import { type AlgorithmIdentifier, CryptoEngine, type PublicKeyInfo, RSAPublicKey } from "pkijs";
import { unshared } from "../../protocol/bytes.js";
import { OID } from "./oids.js";

/** Shorter moduli are within reach of factoring. */
const MIN_RSA_BYTES = 2048 / 8;

/** Bare rsaEncryption names no hash: in a token, that is the signer's digest algorithm. */
const SCHEMES = new Map<string, { key: string; hash?: string }>([
  [OID.rsa, { key: OID.rsa }],
  ["1.2.840.113549.1.1.11", { key: OID.rsa, hash: "SHA-256" }],
  ["1.2.840.113549.1.1.12", { key: OID.rsa, hash: "SHA-384" }],
  ["1.2.840.113549.1.1.13", { key: OID.rsa, hash: "SHA-512" }],
  [OID.ecdsaWithSha256, { key: OID.ellipticCurve, hash: "SHA-256" }],
  ["1.2.840.10045.4.3.3", { key: OID.ellipticCurve, hash: "SHA-384" }],
  ["1.2.840.10045.4.3.4", { key: OID.ellipticCurve, hash: "SHA-512" }],
]);

export interface Signed {
  data: Uint8Array;
  signature: BitString | OctetString;
  algorithm: AlgorithmIdentifier;
  defaultHash?: string;
}

export const isKnownScheme = ({ algorithmId }: AlgorithmIdentifier): boolean => SCHEMES.has(algorithmId);

export const isWeakKey = ({ parsedKey }: PublicKeyInfo): boolean =>
  parsedKey instanceof RSAPublicKey && parsedKey.modulus.valueBlock.valueHexView.length < MIN_RSA_BYTES;

export async function isSignedBy(signed: Signed, key: PublicKeyInfo): Promise<boolean> {
  const { data, signature, algorithm, defaultHash } = signed;
  const scheme = SCHEMES.get(algorithm.algorithmId);
  const hash = scheme?.hash ?? defaultHash;
  if (!hash || scheme?.key !== key.algorithm.algorithmId) return false;
  const engine = new CryptoEngine({ crypto: crypto as never });
  // A malformed key or signature throws, where a wrong one gives false.
  return engine.verifyWithPublicKey(unshared(data), signature, key, algorithm, hash).catch(() => false);
}

export async function digestOf(hash: string, data: Uint8Array): Promise<Uint8Array> {
  return new Uint8Array(await crypto.subtle.digest(hash, unshared(data)));
}
