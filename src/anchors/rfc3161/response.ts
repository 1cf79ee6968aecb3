/** Real replies take 0.7 to 7 kB. */
export const MAX_RESPONSE_BYTES = 32 * 1024;

/** By number. The second is "granted with modifications". */
export const STATUSES = ["granted", "granted", "rejected", "waiting", "revocation warning", "revoked"] as const;

export const FAILURES = {
  algorithm: { bit: 0, text: "unsupported algorithm" },
  request: { bit: 2, text: "request not allowed" },
  format: { bit: 5, text: "wrong data format" },
  time: { bit: 14, text: "no time source" },
  policy: { bit: 15, text: "unsupported policy" },
  extension: { bit: 16, text: "unsupported extension" },
  information: { bit: 17, text: "extra information not available" },
  system: { bit: 25, text: "system failure" },
} as const;
