import { type Definition, FILE, type Group, VAULT } from "../define.js";
import { HOOK_COMMANDS } from "./hooks.js";
import { AUTHORITY_COMMANDS } from "./memory-authority.js";
import { RECORD_COMMANDS } from "./memory-records.js";
import { RELEASE_COMMANDS } from "./memory-release.js";

const PROVE: Definition = {
  usage: "prove <node>",
  summary: "Prove to anyone that this text was approved, by which key, and by when",
  examples: ['coc memory prove "Pump schedule" --wait --out proof.json'],
  flags: [["--wait", "wait for an anchor, up to ten minutes"], ["--out <path>", "write the proof there"], VAULT, FILE],
  load: async () => (await import("../commands/memory-prove.js")).proveNode,
};

export const MEMORY_COMMANDS: (Definition | Group)[] = [
  {
    usage: "memory",
    summary: "Keep a vault of notes in which what you approved is told from what the agent wrote",
    commands: [...RELEASE_COMMANDS, ...AUTHORITY_COMMANDS, ...RECORD_COMMANDS, PROVE],
  },
  ...HOOK_COMMANDS,
];
