import { RegistryClient } from "../../client/registry-client.js";
import { keysOf } from "../../client/resolve.js";
import { openUrl, type RemoteOptions, verifyDid } from "../../client/verify-remote.js";
import { FileKeyring } from "../../node/file-keyring.js";
import { inputChunks } from "../../node/read-file.js";
import { CocError, hasCode } from "../../protocol/errors.js";
import { fingerprint } from "../../protocol/keys.js";
import type { ChainReport } from "../../protocol/report.js";
import { verifyChain } from "../../protocol/verify-chain.js";
import { fileOf } from "../chain-flags.js";
import type { FileFlags } from "../define.js";
import { notice, progress, type Result } from "../output.js";
import { reportLines } from "../report-text.js";
import { keysFrom, type TrustFlags, trustFrom } from "../trust-flags.js";

interface VerifyFlags extends FileFlags, TrustFlags {
  key?: string;
  token?: string;
  allowType?: string[];
  quick?: boolean;
}

export async function verify(target: string | undefined, flags: VerifyFlags): Promise<Result> {
  const report = await reportOn(target ?? fileOf(flags), flags);
  return { json: report, lines: reportLines(report), failed: !report.valid };
}

async function reportOn(target: string, flags: VerifyFlags): Promise<ChainReport> {
  const isDid = target.startsWith("did:");
  const asDid = !isDid && flags.key?.startsWith("did:web:") ? flags.key : undefined;
  const options: RemoteOptions = {
    key: flags.key === undefined || asDid ? undefined : (await keysFrom(flags.key))[0],
    token: flags.token ?? (process.env.COC_TOKEN || undefined),
    allowTypes: flags.allowType,
    quick: flags.quick,
    trust: await trustFrom(flags),
    onProgress: (done) => progress({ doing: "checking", done }),
    onNotice: notice,
  };
  if (isDid) return verifyHosted(target, options);
  const source = /^https?:\/\//i.test(target) ? await openUrl(target, options) : inputChunks(target);
  return asDid ? verifyDid(asDid, { ...options, source }) : verifyChain(source, options);
}

/** An operator needs no token for an agent whose key is on this machine. */
async function verifyHosted(did: string, options: RemoteOptions): Promise<ChainReport> {
  try {
    return await verifyDid(did, options);
  } catch (error) {
    if (!hasCode(error, "token_required")) throw error;
    const registry = new RegistryClient(did, options);
    const key = await new FileKeyring().findKey(fingerprint(keysOf(await registry.document())[0] as string));
    if (!key)
      throw new CocError(
        "token_required",
        `${error.message} Pass it as --token, or check a copy with "coc verify FILE --key DID".`,
      );
    return verifyDid(did, { ...options, token: await registry.ownerToken(key) });
  }
}
