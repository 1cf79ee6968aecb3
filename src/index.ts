// The package's portable surface. Whatever is exported here must keep working, so it is only what users need.

export type { AnchorResult, Trust } from "./anchors/anchor.js";
export { verifyAnchor } from "./anchors/check-anchor.js";
export { type BundleReport, verifyBundle } from "./anchors/verify-bundle.js";
export { Chain, type ChainEntry } from "./client/chain.js";
export { compareChains } from "./client/compare.js";
export type { ChainOptions } from "./client/context.js";
export type { NewChain } from "./client/create.js";
export {
  type AttestationTerms,
  type Credential,
  type CredentialReport,
  verifyCredential,
} from "./client/credentials.js";
export { esploraSource } from "./client/esplora.js";
export type { HttpOptions } from "./client/http.js";
export { MemoryKeyring, MemoryStorage } from "./client/memory.js";
export { RegistryClient, type Summary } from "./client/registry-client.js";
export { resolveDid } from "./client/resolve.js";
export type { AgentState } from "./client/sessions.js";
export type { LocalStatus } from "./client/standing.js";
export type { ChainStorage, Keyring } from "./client/storage.js";
export type { SyncResult } from "./client/sync-chain.js";
export { type RemoteOptions, verifyDid, verifyUrl } from "./client/verify-remote.js";
export type { Bundle } from "./protocol/bundle.js";
export type { Comparison } from "./protocol/compare.js";
export { type Evidence, verifyEvidence } from "./protocol/duplicity.js";
export { CocError, type ErrorCode } from "./protocol/errors.js";
export { EVENT_TYPES, type EventType } from "./protocol/events.js";
export type { Visibility } from "./protocol/hosting.js";
export { canonicalJson } from "./protocol/json.js";
export { SecretKey } from "./protocol/keys.js";
export type { Payload } from "./protocol/payloads.js";
export type { ChainReport, Finding } from "./protocol/report.js";
export type { ByteSource } from "./protocol/text-stream.js";
export { type VerifyOptions, verifyChain } from "./protocol/verify-chain.js";
