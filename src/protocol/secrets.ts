/** The shapes of common credentials. Each starts at an ASCII word boundary, so one beside Korean text is found too. */
const PATTERNS: Record<string, RegExp> = {
  "pem-private-key":
    /-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----|$)/g,
  "aws-access-key": /\bAKIA[0-9A-Z]{16}\b/g,
  "github-token": /\bgh[pousr]_[A-Za-z0-9]{36,}/g,
  "openai-style-key": /\bsk-[\w-]{20,}/g,
  "slack-token": /\bxox[baprs]-[A-Za-z0-9-]{10,}/g,
  "google-api-key": /\bAIza[\w-]{35}/g,
  "bearer-header": /\bAuthorization["']?[ \t]{0,8}[:=][ \t]{0,8}["']?Bearer[ \t]+[\w.~+/-]+=*/gi,
  "ed25519-secret-key": /\bz3u2[1-9A-HJ-NP-Za-km-z]{44}\b/g,
};

/** The name of the first kind of secret that the text seems to hold. */
export function secretIn(text: string): string | undefined {
  return Object.entries(PATTERNS).find(([, pattern]) => text.search(pattern) >= 0)?.[0];
}

/** Looks at decoded strings, since an escape such as `\n` in JSON text would hide a word boundary. */
export function secretInValue(value: unknown, key = ""): string | undefined {
  if (typeof value !== "object" || value === null) return secretIn(`${key}: ${value}`);
  for (const [name, part] of Object.entries(value)) {
    const found = secretInValue(part, name);
    if (found) return found;
  }
  return secretIn(key);
}

/** The text with each secret replaced by `[FILTERED:<name>]`, and the names of those that were. */
export function filterSecrets(original: string): { text: string; filtered: string[] } {
  const filtered: string[] = [];
  let text = original;
  for (const [name, pattern] of Object.entries(PATTERNS)) {
    const clean = text.replace(pattern, `[FILTERED:${name}]`);
    if (clean !== text) filtered.push(name);
    text = clean;
  }
  return { text, filtered };
}
