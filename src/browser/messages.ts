/** From the page to the checker: a file or a DID, and whom the reader trusts. */
export interface Job {
  subject: File | string;
  key: string;
  nonce: string;
  roots: File | undefined;
}

export type Row = [label: string, text: string];

export interface Verdict {
  tone: "good" | "warn" | "bad";
  title: string;
  detail: string;
  rows: Row[];
}

/** From the checker to the page. `share` is undefined where the size is not known. */
export type News = { entries: number; share: number | undefined } | { verdict: Verdict };
