import { didDocumentUrl, parseDidWeb, parseUrl } from "../protocol/did.js";
import { keysDocument, signingKeys } from "../protocol/did-document.js";
import { CocError, quote } from "../protocol/errors.js";
import type { JsonObject } from "../protocol/json.js";
import { vetKey } from "../protocol/keys.js";
import { fetchObject, type HttpOptions } from "./http.js";

/** Resolves a did:key or a did:web to its document. */
export async function resolveDid(did: string, options: HttpOptions = {}): Promise<JsonObject> {
  if (did.startsWith("did:key:")) return { ...keysDocument(did, [vetKey(did.slice("did:key:".length))]) };
  return fetchDocument(didDocumentUrl(did), did, options);
}

export async function fetchDocument(url: string, did: string, options: HttpOptions): Promise<JsonObject> {
  const document = await fetchObject(url, {}, options);
  if (document.id === did) return document;
  throw new CocError(
    "wrong_identity",
    `The document at ${url} is of ${quote(String(document.id))}, not of ${did}. Use that DID.`,
  );
}

export function keysOf(document: JsonObject): string[] {
  const keys = signingKeys(document);
  if (keys.length > 0) return keys;
  throw new CocError(
    "bad_key",
    `The document of ${quote(String(document.id))} lists no Ed25519 Multikey under assertionMethod.`,
  );
}

/** The registry at an address. Its DID names its public host, which may differ from the address used to reach it. */
export async function discoverRegistry(address: string, options: HttpOptions): Promise<{ url: string; host: string }> {
  const url = parseUrl(address)?.origin;
  if (!url)
    throw new CocError("usage", `${quote(address)} is not a registry's address. Give one like http://localhost:8787.`);
  const { id } = await fetchObject(`${url}/.well-known/did.json`, {}, options);
  const web = parseDidWeb(String(id));
  if (web?.path.length === 0) return { url, host: web.host };
  throw new CocError("io_error", `${url} does not publish a registry's DID document. Check the address.`);
}
