import { earliestVerified } from "../anchors/anchor.js";
import type { AnchorResult, ChainReport, Finding, Link, Predecessor } from "../protocol/report.js";
import { describeSpan } from "../protocol/time.js";
import { anchorRow, DEVELOPMENT, whyUnproven } from "./anchor-text.js";
import { counted, entries, number, type Result, row } from "./output.js";

type Lines = Result["lines"];

/** A folder can hold years of anchors. The JSON has them all. */
const MAX_ANCHORS_SHOWN = 6;

export function findingText({ code, sequence, line, message, count = 1 }: Finding): string {
  const place = [sequence !== null && `entry ${sequence}`, line !== null && `line ${line}`].filter(Boolean).join(", ");
  return `${code}${place && ` at ${place}`}${count > 1 ? ` (${number(count)} times)` : ""}: ${message}`;
}

export const errorLines = (errors: readonly Finding[]): Lines =>
  errors.flatMap((error) => [row("error", findingText(error)), error.excerpt && row("the line", error.excerpt)]);

const since = (time: string): string => `${describeSpan(Date.now() - Date.parse(time))}, since ${time}`;

/** The verdict, then age, identity, sessions and gaps, then the details. */
export function reportLines(report: ChainReport): Lines {
  const { valid, claimed, anchors, head_hash } = report;
  const kind = `${report.signed ? "signed" : "with no signature checked"}${report.format === "reference" ? ", in the reference tools' format" : ""}`;
  const head = `entry ${report.entries - 1}, of ${claimed.last_time}, ${head_hash}`;
  if (!valid)
    return [
      "INVALID",
      ...errorLines(report.errors),
      row("last good", head_hash ? head : "none"),
      ...warningLines(report),
    ];
  return [
    `VALID: ${entries(report.entries)}, ${kind}`,
    claimed.first_time && row("claimed age", since(claimed.first_time)),
    row("proven age", provenAge(report.proven_time, anchors)),
    earliestVerified(anchors)?.development && row("warning", DEVELOPMENT),
    row("identity", identityText(report)),
    row("sessions", sessionsText(report)),
    row("gaps", `${number(report.gaps.recovered)} recorded, ${number(report.gaps.unrecorded)} unrecorded`),
    report.withheld > 0 && row("withheld", `the data of ${entries(report.withheld)}`),
    row("head", head),
    ...predecessorLines(report.predecessor),
    ...report.links.map(linkRow),
    ...anchors.slice(0, MAX_ANCHORS_SHOWN).map(anchorRow),
    anchors.length > MAX_ANCHORS_SHOWN && row("", `and ${anchors.length - MAX_ANCHORS_SHOWN} more; --json lists them`),
    ...warningLines(report),
  ];
}

const warningLines = ({ warnings }: ChainReport): Lines =>
  warnings.map((warning) => row("warning", findingText(warning)));

function provenAge(time: string | null, anchors: readonly AnchorResult[]): string {
  if (time !== null) return since(time);
  return anchors.length > 0
    ? whyUnproven(anchors)
    : "none: no timestamp was checked (a DID, or a folder given as --anchors, can supply one)";
}

function identityText({ identity, signed, format, claimed }: ChainReport): string {
  if (identity === "confirmed") return `confirmed; the chain calls itself ${claimed.agent_id}`;
  const why = signed
    ? "Check it with --key"
    : format === "reference"
      ? "Its signatures, if it has any, are checked only with --key"
      : "It has no key, so anyone could have written it";
  return `unchecked; the chain calls itself ${claimed.agent_id}. ${why}`;
}

export function sessionsText({ sessions, event_counts }: Pick<ChainReport, "sessions" | "event_counts">): string {
  const started = (event_counts.SESSION_START ?? 0) + (event_counts.session_start ?? 0);
  const unchecked = sessions.unchecked > 0 ? `, ${number(sessions.unchecked)} unchecked as their data is withheld` : "";
  return `${number(started)} started; ${counted(sessions.bridges, "bridge")}, ${counted(sessions.mismatches, "mismatch", "mismatches")}${unchecked}`;
}

function predecessorLines(older: Predecessor | null): Lines {
  if (!older) return [];
  if (older.status === "claimed")
    return [row("predecessor", `${entries(older.entries)} (claimed). Check it with --predecessor FILE`)];
  return [
    row(
      "predecessor",
      `${entries(older.entries)}; the link holds. Anyone with a copy could have made it, so this age stands apart:`,
    ),
    row("  claimed", since(older.claimed_since as string)),
    row(
      "  proven",
      provenAge(older.proven_time, older.anchors) +
        (earliestVerified(older.anchors)?.development ? " (development)" : ""),
    ),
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
