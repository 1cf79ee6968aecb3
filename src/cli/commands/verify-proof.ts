import type { Trust } from "../../anchors/anchor.js";
import { verifyBundle } from "../../anchors/verify-bundle.js";
import { easChecker } from "../../client/eas-check.js";
import { readJsonFile } from "../../node/read-file.js";
import type { Bundle } from "../../protocol/bundle.js";
import { parseCheckpoint } from "../../protocol/checkpoint.js";
import { type Evidence, verifyEvidence } from "../../protocol/duplicity.js";
import { parseEntry } from "../../protocol/entry.js";
import { CocError } from "../../protocol/errors.js";
import { isObject } from "../../protocol/json.js";
import { agentRow, anchorRow, DEVELOPMENT, whyUnproven } from "../anchor-text.js";
import { entries, type Result, row } from "../output.js";
import { findingText } from "../report-text.js";
import { type TrustFlags, trustFrom } from "../trust-flags.js";

export async function verifyProof(
  file: string,
  flags: TrustFlags & { approver?: string; ethRpc?: string; easContract?: string },
): Promise<Result> {
  const trust = { ...(await trustFrom(flags)), eas: easChecker({ rpcUrl: flags.ethRpc, contract: flags.easContract }) };
  const document = await readJsonFile(file, "a proof bundle");
  if (isObject(document) && "rival" in document) return evidenceResult(document as unknown as Evidence, trust);
  if (isObject(document) && String(document.format).startsWith("coc-memory-proof/")) {
    return (await import("./verify-memory.js")).memoryResult(document, trust, flags.approver);
  }
  if (flags.approver !== undefined)
    throw new CocError("usage", '--approver is for a proof from "coc memory prove", which this is not.');
  const report = await verifyBundle(document, trust);
  if (!report.valid)
    return {
      json: report,
      lines: ["INVALID", ...report.errors.map((error) => row("error", findingText(error)))],
      failed: true,
    };
  const bundle = document as Bundle;
  return {
    json: report,
    lines: [
      `VALID: ${entries(bundle.entries.length)} in a chain of ${parseCheckpoint(bundle.checkpoint).size}`,
      agentRow(bundle.did, report.registry),
      row("existed by", report.proven_time ?? whyUnproven(report.anchors)),
      report.development && row("warning", DEVELOPMENT),
      ...report.anchors.map(anchorRow),
      ...bundle.entries.map(({ sequence, entry_hash, line }) =>
        row(`entry ${sequence}`, line ? disclosed(line) : `${entry_hash} (not disclosed)`),
      ),
    ],
  };
}

function disclosed(line: string): string {
  const { event_type, timestamp, sourceData } = parseEntry(line);
  return `${event_type}, claimed ${timestamp}: ${sourceData ?? "(data withheld)"}`;
}

async function evidenceResult(evidence: Evidence, trust: Trust): Promise<Result> {
  const report = await verifyEvidence(evidence, trust);
  const lines = report.valid
    ? [
        `VALID evidence of duplicity: ${report.key} signed a second entry ${evidence.sequence}`,
        agentRow(evidence.did, report.registry),
      ]
    : ["INVALID", ...report.errors.map(({ code, message }) => row("error", `${code}: ${message}`))];
  return { json: report, lines, failed: !report.valid };
}
