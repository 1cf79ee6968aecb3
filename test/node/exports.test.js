import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.js";

const names = (text) => text.trim().split(/\s+/).sort();
const PORTABLE = `
  Chain CocError EVENT_TYPES MemoryKeyring MemoryStorage RegistryClient SecretKey canonicalJson compareChains esploraSource
  easChecker fingerprint resolveDid verifyAnchor verifyBundle verifyChain verifyCredential verifyDid verifyEvidence verifySignature
  verifyThreshold verifyUrl auditTally fleetWeight tally votingWeight`;
const NODE = "FileKeyring FileStorage initChain openChain restoreChain verifyFile";
const TYPES = `
  ThresholdOptions ThresholdProof ThresholdReport ThresholdRequest
  AddOptions AgentState AnchorResult AttestationTerms Bundle BundleReport ByteSource ChainEntry ChainOptions ChainReport
  ChainStatus ChainStorage Compaction CompareOptions Comparison Credential CredentialOptions CredentialReport ErrorCode
  ErrorDetails EventType Evidence EvidenceReport Finding HeaderSource HttpOptions JsonObject Keyring Link LocalStatus Move
  AnchorEasOptions EasAnchored NewChain Payload Predecessor ProveOptions Receipt RegistryOptions RemoteOptions Resolved RotateOptions Rotated
  SessionOptions Summary SyncOptions SyncResult Transfer Trust VerifyOptions Visibility AuditOptions AuditReport Tally Terms Voter`;

function typesOf(path) {
  const lists = readFileSync(join(ROOT, "dist/types/src", path), "utf8").matchAll(/export (type )?\{(.*?)\}/gs);
  return [...lists]
    .flatMap(([, all, list]) => list.split(",").filter((name) => all || /\btype /.test(name)))
    .map((name) => name.replace("type ", "").trim())
    .filter(Boolean)
    .sort();
}

/** Every file and package that an entry can load, at once or later. */
async function reach(entry) {
  const options = { bundle: true, write: false, metafile: true, format: "esm", platform: "node", packages: "external" };
  const { inputs } = (await build({ ...options, absWorkingDir: ROOT, entryPoints: [entry] })).metafile;
  return Object.entries(inputs).flatMap(([path, { imports }]) => [path, ...imports.map((item) => item.path)]);
}

const HEAVY = /^(miniflare|commander|hono|@modelcontextprotocol|src\/(cli|worker|node\/server)\/|dist\/cli)/;

test("the package exports these names and no others", async () => {
  expect(Object.keys(await import("coc-registry")).sort()).toEqual(names(PORTABLE));
  expect(Object.keys(await import("coc-registry/node")).sort()).toEqual(names(`${PORTABLE} ${NODE}`));
  expect(typesOf("index.d.ts")).toEqual(names(TYPES));
  expect(typesOf("node/index.d.ts")).toEqual(["FileChainOptions", "FileVerifyOptions"]);
});

test.each(["src/node/index.ts", "dist/index.js", "dist/node.js"])(
  "%s loads neither Miniflare nor the CLI",
  async (entry) => {
    expect((await reach(entry)).filter((path) => HEAVY.test(path))).toEqual([]);
  },
);

test("the same search finds both in the CLI", async () => {
  expect(await reach("dist/cli.js")).toEqual(expect.arrayContaining(["miniflare", "commander"]));
});

test("the portable entry needs nothing of Node", async () => {
  expect((await reach("dist/index.js")).filter((path) => path.startsWith("node:"))).toEqual([]);
});
