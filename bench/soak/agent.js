import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { base58 } from "@scure/base";

export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const base64url = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const TOKEN_SECONDS = 7 * 86_400;

/** A key, and entries signed with it. It uses none of the product's code. */
export class Agent {
  /** The longest that the registry has said the chain is. */
  length = 0;
  #key;

  constructor(name, { did, url }) {
    const { privateKey, publicKey } = generateKeyPairSync("ed25519");
    const raw = Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url");
    this.#key = privateKey;
    this.name = name;
    this.path = `/agents/${name}`;
    this.did = `${did}:agents:${name}`;
    this.publicKey = `z${base58.encode(Uint8Array.of(0xed, 0x01, ...raw))}`;
    const exp = Math.floor(Date.now() / 1000) + TOKEN_SECONDS;
    const claims = { iss: this.did, aud: url, scope: "read", jti: "soak", exp };
    const signed = `${base64url({ alg: "EdDSA", typ: "JWT" })}.${base64url(claims)}`;
    this.asReader = { headers: { authorization: `Bearer ${signed}.${this.#sign(signed, "base64url")}` } };
  }

  #sign(text, encoding) {
    return sign(null, Buffer.from(text), this.#key).toString(encoding);
  }

  /** `data` has one ASCII string, which keeps its canonical form simple. */
  entry(sequence, prev_hash, note) {
    const [field, value] = sequence === 0 ? ["signing_key", this.publicKey] : ["note", note];
    const hashed = {
      version: 1,
      sequence,
      timestamp: new Date().toISOString(),
      event_type: sequence === 0 ? "GENESIS" : "KNOWLEDGE_ADD",
      agent_id: this.did,
      data_hash: sha256(`{"${field}": "${value}"}`),
      prev_hash,
    };
    const entry_hash = sha256(Object.values(hashed).join("|"));
    return { ...hashed, data: { [field]: value }, entry_hash, signature: this.#sign(entry_hash, "hex") };
  }
}
