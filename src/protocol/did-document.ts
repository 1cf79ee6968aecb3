import { keyId } from "./did.js";
import { isObject, type JsonObject } from "./json.js";
import { isEd25519Key } from "./keys.js";
import type { Lineage } from "./lineage.js";

export interface DidDocument {
  "@context": string[];
  id: string;
  verificationMethod: { id: string; type: "Multikey"; controller: string; publicKeyMultibase: string }[];
  authentication: string[];
  assertionMethod: string[];
  service?: { id: string; type: "ChainOfConsciousness"; serviceEndpoint: string }[];
  relationship?: { type: "ForkedFrom"; target: string; forkPoint: number | null; forkDate: string }[];
  movedFrom?: string;
  migratedAt?: string;
  movedTo?: string;
}

/** Only the first key is current. The others still stand behind what they signed. */
export function keysDocument(did: string, keys: readonly string[]): DidDocument {
  const ids = keys.map((key) => keyId(did, key));
  return {
    "@context": ["https://www.w3.org/ns/did/v1", "https://w3id.org/security/multikey/v1"],
    id: did,
    verificationMethod: keys.map((key) => ({
      id: keyId(did, key),
      type: "Multikey",
      controller: did,
      publicKeyMultibase: key,
    })),
    authentication: ids.slice(0, 1),
    assertionMethod: ids,
  };
}

export interface HostedAgent {
  did: string;
  key: string;
  /** The chain's current DID, which differs from `did` once it has moved on. */
  agentId: string;
  lineage: Lineage;
  chainUrl: string;
}

export function agentDocument({ did, key, agentId, lineage, chainUrl }: HostedAgent): DidDocument {
  const document = keysDocument(did, [key]);
  document.service = [{ id: `${did}#chain-of-consciousness`, type: "ChainOfConsciousness", serviceEndpoint: chainUrl }];
  if (lineage.forkedFrom) {
    const { did: target, forkPoint, forkDate } = lineage.forkedFrom;
    document.relationship = [{ type: "ForkedFrom", target, forkPoint, forkDate }];
  }
  if (lineage.movedFrom) {
    document.movedFrom = lineage.movedFrom.did;
    document.migratedAt = lineage.movedFrom.at;
  }
  if (agentId !== did) document.movedTo = agentId;
  return document;
}

/** The multibase keys that a resolved document lets sign statements, by their absolute ids, in its order. */
export function assertionMethods(document: JsonObject): Map<string, string> {
  const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
  const methods = new Map<string, string>();
  if (typeof document.id !== "string") return methods;
  const absolute = (id: string): string => (id.startsWith("#") ? `${document.id}${id}` : id);
  const described = listOf(document.verificationMethod).filter(isObject);
  const find = (reference: string): JsonObject | undefined =>
    described.find(({ id }) => typeof id === "string" && absolute(id) === absolute(reference));
  for (const item of listOf(document.assertionMethod)) {
    const method = typeof item === "string" ? find(item) : item;
    if (!isObject(method) || typeof method.id !== "string" || typeof method.publicKeyMultibase !== "string") continue;
    if (method.controller === document.id) methods.set(absolute(method.id), method.publicKeyMultibase);
  }
  return methods;
}

export function signingKeys(document: JsonObject): string[] {
  return [...assertionMethods(document).values()].filter(isEd25519Key);
}
