import { posix } from "node:path";
import { readBaselines } from "./baselines.js";
import { DELEGATION, isWithin } from "./layout.js";
import { readTracked, workingManifest } from "./manifest.js";
import { readManifest } from "./objects.js";
import { approvalOf } from "./regions.js";
import type { Vault } from "./vault.js";

export interface Delegation {
  path: string;
  effective: boolean;
  /** Faults in its form. One that merely awaits approval has none. */
  problems: string[];
}

const LABELS = [
  ["대상", "action"],
  ["범위", "scope"],
  ["조건", "conditions"],
  ["종료", "expiry"],
];

function formProblems(text: string): string[] {
  const section = text
    .normalize("NFC")
    .split(/^(?=#{1,2} )/m)
    .find((part) => /^## +(위임|delegation)[ \t]*$/i.test(part.split(/\r?\n/, 1)[0] ?? ""));
  if (!section) return ['It has no "## Delegation" section. Add one.'];
  return LABELS.filter((names) => !new RegExp(`^[-*] +(${names.join("|")}) *:[ \\t]*\\S`, "im").test(section)).map(
    ([, label]) => `Its delegation gives no ${label}. Add a line "- ${label}: …".`,
  );
}

/** Those in a baseline, and the drafts beside them, which are never effective. */
export async function listDelegations(vault: Vault): Promise<Delegation[]> {
  const paths = new Set((await workingManifest(vault, DELEGATION)).keys());
  for (const { region, tree } of await readBaselines(vault)) {
    if (!tree || !isWithin(DELEGATION, region)) continue;
    for (const path of (await readManifest(vault, region, tree))?.keys() ?? []) paths.add(path);
  }
  const delegations: Delegation[] = [];
  for (const path of [...paths].filter((file) => posix.dirname(file) === DELEGATION && file.endsWith(".md")).sort()) {
    const content = await readTracked(vault, path);
    const problems = content ? formProblems(content.toString("utf8")) : [];
    const effective = problems.length === 0 && (await approvalOf(vault, path)) !== undefined;
    delegations.push({ path, effective, problems });
  }
  return delegations;
}

export interface AuthorityAnswer {
  action: string;
  verdict: "hold";
  /** The titles of effective delegations, which may or may not cover the action. */
  unknown: string[];
  not_applicable: string[];
}

/** Scope and conditions are prose, which no program can judge: so the answer is never a yes. */
export async function checkAuthority(vault: Vault, action: string): Promise<AuthorityAnswer> {
  const delegations = await listDelegations(vault);
  const titles = (effective: boolean) =>
    delegations.filter((one) => one.effective === effective).map(({ path }) => posix.basename(path, ".md"));
  return { action, verdict: "hold", unknown: titles(true), not_applicable: titles(false) };
}
