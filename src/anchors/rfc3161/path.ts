import { type Cert, issuerFault, nameOf } from "./certificate.js";
import { refuse } from "./der.js";
import { isSignedBy } from "./signature.js";

/** Real chains need four at most. Certificates that all sign each other would need a factorial number. */
const MAX_SIGNATURE_CHECKS = 32;

/** `top` is the pinned root, or else the last certificate of a sound path. */
export type PathEnd = { kind: "pinned" | "unpinned"; top: Cert } | { kind: "broken"; reason: string };

/** Cross-signed roots give a signer several paths. The best one counts. */
export function bestPath(signer: Cert, pool: readonly Cert[], time: number): Promise<PathEnd> {
  let checks = 0;

  async function issued(issuer: Cert, { fields }: Cert): Promise<boolean> {
    if (!fields.issuer.isEqual(issuer.fields.subject)) return false;
    if (++checks > MAX_SIGNATURE_CHECKS) refuse("The token's certificates form too many paths to check.");
    // A name proves nothing: Sigstore's staging and production roots share one.
    const signed = { data: fields.tbsView, signature: fields.signatureValue, algorithm: fields.signatureAlgorithm };
    return isSignedBy(signed, issuer.fields.subjectPublicKeyInfo);
  }

  async function through(issuer: Cert, path: readonly Cert[]): Promise<PathEnd> {
    const below = path.slice(1).filter(({ fields }) => !fields.issuer.isEqual(fields.subject)).length;
    const fault = issuerFault(issuer, time, below);
    if (fault) return { kind: "broken", reason: `The issuer ${nameOf(issuer)} ${fault}.` };
    return issuer.pinned ? { kind: "pinned", top: issuer } : climb(issuer, [...path, issuer]);
  }

  async function climb(top: Cert, path: readonly Cert[]): Promise<PathEnd> {
    let best: PathEnd | undefined;
    for (const issuer of pool) {
      if (path.includes(issuer) || !(await issued(issuer, top))) continue;
      const end = await through(issuer, path);
      if (end.kind === "pinned") return end;
      if (!best || (best.kind === "broken" && end.kind === "unpinned")) best = end;
    }
    return best ?? { kind: "unpinned", top };
  }

  return climb(signer, [signer]);
}
