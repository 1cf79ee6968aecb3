import { approverKey, unlockApprover } from "../../memory/approver.js";
import { APPROVALS, PERMANENT } from "../../memory/baselines.js";
import { checkDecision, type Decision, decide } from "../../memory/decisions.js";
import { readLedger } from "../../memory/ledger.js";
import { regionDiff } from "../../memory/region-diff.js";
import { type RegionView, viewRegion, viewRegions } from "../../memory/regions.js";
import { discardedFolder } from "../../memory/restore.js";
import type { Vault } from "../../memory/vault.js";
import { recordOnChain } from "../chronicle.js";
import { COC, type Result, shellWord } from "../output.js";
import { askSecret, confirm, requireTerminal } from "../terminal.js";
import { type VaultFlags, vaultOf } from "../vault-flags.js";

export interface DecisionFlags extends VaultFlags {
  reason?: string;
}

/** A folder as a shell completes it. */
export function folderIn(vault: Vault, typed: string): string {
  const path = typed.replace(/^\.\/|\/$/g, "");
  vault.locate(path);
  return path;
}

const regionsJson = (views: RegionView[]) =>
  Object.fromEntries(
    views.map(({ region, state, approved, working, changes }) => [region, { state, approved, working, changes }]),
  );

function statusLines({ region, state, doubt, changes: { moves, ...files } }: RegionView): string[] {
  return [
    `${state.padEnd(12)} ${region}${doubt ? ` (${doubt})` : ""}`,
    ...Object.entries(files).flatMap(([change, paths]) => paths.map((path) => `  ${change}: ${path}`)),
    ...moves.map(({ from, to }) => `  moved: ${from} -> ${to}`),
  ];
}

export async function status(flags: VaultFlags): Promise<Result> {
  const vault = vaultOf(flags);
  const views = await viewRegions(vault);
  const key = await approverKey(vault);
  const waiting = PERMANENT.filter((path) => vault.exists(path) && !views.some(({ region }) => region === path));
  return {
    json: { regions: regionsJson(views) },
    lines: [
      ...(await readLedger(vault, APPROVALS)).damage,
      ...views.flatMap(statusLines),
      views.length === 0 && "No region is protected.",
      ...waiting.map((path) => `${path} has no baseline yet. Run: ${COC} memory protect ${shellWord(path)}`),
      key
        ? `Approvals are checked against the key ${key}.`
        : `No approver key is set, so any program with a shell could write an approval. Run: ${COC} memory key`,
    ],
  };
}

export async function diff(region: string | undefined, flags: VaultFlags): Promise<Result> {
  const vault = vaultOf(flags);
  const views = region
    ? [await viewRegion(vault, folderIn(vault, region))]
    : (await viewRegions(vault)).filter(({ state }) => state === "pending" || state === "stale");
  const lines = (await Promise.all(views.map((view) => regionDiff(vault, view)))).flat();
  return { json: { regions: regionsJson(views), diff: lines }, lines: lines.length > 0 ? lines : ["No changes."] };
}

const DONE: Record<Decision, string> = {
  protect: "Protected",
  approve: "Approved",
  seal: "Sealed",
  revert: "Reverted",
  unprotect: "Unprotected",
};

async function ask(wanted: Decision, typed: string, flags: DecisionFlags): Promise<Result> {
  requireTerminal(`${wanted} a region`);
  const vault = vaultOf(flags);
  const view = await viewRegion(vault, folderIn(vault, typed));
  const decision = wanted === "approve" && view.state === "stale" ? "seal" : wanted;
  await checkDecision(vault, decision, view);
  await confirm(`${decision} ${view.region}`, await regionDiff(vault, view));
  const sign = await unlockApprover(() => askSecret("Passphrase of the approver key: "));
  const row = await decide(vault, decision, view, { reason: flags.reason, sign });
  if (row.accepted) await recordOnChain(vault, flags);
  return {
    json: row,
    lines: [
      `${DONE[decision]} ${view.region}.`,
      decision === "revert" && `Any text that it discarded is in ${discardedFolder(view)}.`,
    ],
  };
}

export const protect = (region: string, flags: DecisionFlags) => ask("protect", region, flags);
export const unprotect = (region: string, flags: DecisionFlags) => ask("unprotect", region, flags);
export const approve = (region: string, flags: DecisionFlags) => ask("approve", region, flags);
export const revert = (region: string, flags: DecisionFlags) => ask("revert", region, flags);
