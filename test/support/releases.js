import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { scratch } from "./cli.js";

export const sha = (text) => `sha256:${createHash("sha256").update(text).digest("hex")}`;

export function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

/** A release's folder. `listed` adds to, or overrides, the hashes in release.json. */
export function releaseOf(version, files, listed = {}) {
  const hashes = Object.fromEntries(Object.entries(files).map(([path, text]) => [path, sha(text)]));
  const attestation = { version, at: "2026-01-01T00:00:00Z", files: { ...hashes, ...listed } };
  return writeFiles(scratch(), { ...files, "release.json": JSON.stringify(attestation, null, 1) });
}

/** Every file's text, apart from this device's state, the update ledger and drafts. */
export function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)).replaceAll("\\", "/"))
    .filter((path) => !/^\.(coc|git)\/|update\.jsonl$|\.tmp$/.test(path));
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}
