import { type ChainState, EMPTY_CHAIN, type Step } from "./chain-state.js";
import { ChainWalk } from "./chain-walk.js";
import { parseEntry } from "./entry.js";
import { CocError } from "./errors.js";
import { emptyHistory, type History, recordStep, type Warn } from "./history.js";
import { vetKey } from "./keys.js";
import { LinkCollector } from "./links.js";
import { type ChainReport, type Finding, failReport } from "./report.js";
import { scanChain } from "./scan.js";
import type { ByteSource } from "./text-stream.js";
import { isoTime } from "./time.js";

export interface VerifyOptions {
  /** A public key in multibase. Identity is confirmed if it signed the last entry. */
  key?: string;
  /** Event types to accept besides the standard ones. */
  allowTypes?: readonly string[];
  /** Check every hash, but only the signatures of the rotations and the last entry, which cover the rest. */
  quick?: boolean;
  /** Called now and then with the number of entries verified so far. */
  onProgress?(entries: number): void;
}

/** Verifies a chain as it streams by. A bad chain gives a report; only a source that cannot be read throws. */
export function verifyChain(source: ByteSource, options: VerifyOptions = {}): Promise<ChainReport> {
  return verifyObserved(source, options, () => {});
}

/** `observe` sees each verified entry, for checks that must ride on the same pass. */
export async function verifyObserved(
  source: ByteSource,
  options: VerifyOptions,
  observe: (step: Step) => void,
  links = new LinkCollector(),
): Promise<ChainReport> {
  if (options.key !== undefined) vetKey(options.key);
  const walk = new ChainWalk(undefined, { extraTypes: options.allowTypes });
  const history = emptyHistory();
  const warnings = new Map<string, Finding>();
  let last: Step | undefined;
  let lastLine = 0;
  const warn: Warn = (code, message) => {
    const first = warnings.get(code) ?? { code, sequence: last?.entry.sequence ?? 0, line: lastLine, message };
    first.count = (first.count ?? 0) + 1;
    warnings.set(code, first);
  };
  const error = await scanChain<Step>(source, {
    step: (text) => walk.step(parseEntry(text)),
    accept(step, line) {
      last = step;
      lastLine = line;
      recordStep(history, step, warn);
      links.add(step.entry);
      observe(step);
    },
    mustCheck: options.quick ? (step) => step.entry.event_type === "KEY_ROTATION" : undefined,
    progress: () => options.onProgress?.(last?.state.length ?? 0),
  });
  const report = reportOf(last?.state ?? EMPTY_CHAIN, history, [...warnings.values()]);
  report.links = links.claims.map(({ link }) => link);
  if (error) failReport(report, error);
  else if (options.key !== undefined) confirmByKey(report, last?.signer ?? null, [options.key]);
  return report;
}

export function confirmByKey(report: ChainReport, signer: string | null, keys: readonly string[]): void {
  if (signer !== null && keys.includes(signer)) {
    report.identity = "confirmed";
    return;
  }
  const cause =
    signer === null ? "The chain has no key, so nothing ties it to" : `The last entry is signed by ${signer}, not by`;
  failReport(
    report,
    new CocError("wrong_identity", `${cause} ${keys.join(" or ")}. Check that you have the right chain and key.`),
  );
}

export function reportOf(state: ChainState, history: History, warnings: Finding[]): ChainReport {
  const time = (value: number | null): string | null => (value === null ? null : isoTime(value));
  return {
    valid: true,
    format: "v1",
    entries: state.length,
    head_hash: state.length > 0 ? state.headHash : null,
    signed: state.authority.key !== null,
    identity: "unchecked",
    errors: [],
    warnings,
    max_backward_drift_seconds: history.maxBackwardSeconds,
    withheld: history.withheld,
    sessions: history.sessions,
    event_counts: history.eventCounts,
    proven_time: null,
    anchors: [],
    links: [],
    claimed: {
      agent_id: state.authority.agentId || null,
      first_time: time(history.firstTime),
      last_time: time(history.lastTime),
    },
  };
}
