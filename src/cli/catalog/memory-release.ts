import { type Definition, VAULT } from "../define.js";

export const RELEASE_COMMANDS: Definition[] = [
  {
    usage: "init [dir]",
    summary: "Make a vault: empty spaces, four governing documents, and Git's merge rules",
    examples: ["coc memory init notes"],
    flags: [VAULT],
    load: async () => (await import("../commands/memory-init.js")).init,
  },
  {
    usage: "release <version>",
    summary: "Ratify the vault's rules as a release, with each file's hash in release.json",
    examples: ["coc memory release v1.0.0 --out ../rules-v1.0.0"],
    flags: [VAULT, ["--out <dir>", "also copy the release, without your notes, to a new folder"]],
    load: async () => (await import("../commands/memory-release.js")).release,
  },
  {
    usage: "update [source]",
    summary: "Take in the release in a folder, and keep your own edits",
    examples: ["coc memory update ../rules-v1.0.0", "coc memory update --recover"],
    flags: [VAULT, ["--recover", "only settle an update that was cut short"]],
    load: async () => (await import("../commands/memory-update.js")).update,
  },
];
