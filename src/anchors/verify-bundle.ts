import { asBundle, checkInclusion } from "../protocol/bundle.js";
import { CocError, expected } from "../protocol/errors.js";
import { type Finding, findingOf } from "../protocol/report.js";

/** Whom the reader trusts. It is an argument, never a global. */
export interface Trust {
  /** The registry's public keys. Without them a bundle's DID is a claim. */
  registryKeys?: readonly string[];
}

export interface BundleReport {
  valid: boolean;
  registry: "confirmed" | "unchecked";
  proven_time: string | null;
  anchors: never[];
  errors: Finding[];
}

/** Checks a parsed bundle offline. */
export async function verifyBundle(value: unknown, trust: Trust = {}): Promise<BundleReport> {
  const report: BundleReport = { valid: false, registry: "unchecked", proven_time: null, anchors: [], errors: [] };
  try {
    const bundle = asBundle(value);
    await checkInclusion(bundle, trust.registryKeys);
    if (bundle.batch || bundle.anchors.length > 0)
      throw new CocError("bad_anchor", "This release cannot check anchors.");
    return { ...report, valid: true, registry: trust.registryKeys ? "confirmed" : "unchecked" };
  } catch (error) {
    return { ...report, errors: [findingOf(expected(error))] };
  }
}
