import type { ChainReport, Finding, Link } from "../protocol/report.js";
import { anchorRow, whyUnproven } from "./anchor-text.js";
import { counted, entries, type Result, row } from "./output.js";

export function findingText({ code, sequence, line, message, count = 1 }: Finding): string {
  const place = [sequence !== null && `entry ${sequence}`, line !== null && `line ${line}`].filter(Boolean).join(", ");
  return `${code}${place && ` at ${place}`}${count > 1 ? ` (${count} times)` : ""}: ${message}`;
}

export function reportLines(report: ChainReport): Result["lines"] {
  const { valid, claimed, sessions } = report;
  return [
    valid ? `VALID: ${entries(report.entries)}, ${report.signed ? "signed" : "NOT signed"}` : "INVALID",
    ...report.errors.map((error) => row("error", findingText(error))),
    claimed.agent_id &&
      row("agent", `${claimed.agent_id} (${report.identity === "confirmed" ? "identity confirmed" : "claimed"})`),
    report.anchors.length > 0 && row("existed by", report.proven_time ?? whyUnproven(report.anchors)),
    ...report.anchors.map(anchorRow),
    report.head_hash && row(valid ? "head" : "last good", `entry ${report.entries - 1}, ${report.head_hash}`),
    sessions.bridges > 0 &&
      row(
        "sessions",
        `${counted(sessions.bridges, "bridge")}, ${counted(sessions.mismatches, "mismatch", "mismatches")}`,
      ),
    ...report.links.map(linkRow),
    ...report.warnings.map((warning) => row("warning", findingText(warning))),
  ];
}

const LINK_LABELS: Record<Link["type"], string> = {
  movedFrom: "moved from",
  movedTo: "moved to",
  ForkedFrom: "forked from",
  transferredBy: "handed on by",
  operator: "operator",
};

function linkRow({ type, did, status, detail, inherited_since, development }: Link): string {
  const age = inherited_since ? ` Inherited age: since ${inherited_since}${development ? " (development)" : ""}.` : "";
  return row(LINK_LABELS[type], `${did} (${status}). ${detail}${age}`);
}
