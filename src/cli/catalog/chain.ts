import { type Definition, FILE, type Flag, wholeNumber } from "../define.js";

export const NEXT_KEY_OUT: Flag = ["--next-key-out <path>", "write the next key there, and keep no copy of it"];

export const NEW_CHAIN_FLAGS: Flag[] = [
  ["--agent <name>", "the agent's name: lower-case letters, digits and hyphens"],
  ["--registry <url>", "the registry to join; without one the chain gets a did:key"],
  ["--visibility <v>", "private (the default), aggregate or public"],
  ["--operator <did>", "who runs the agent; public for ever"],
  ["--description <text>", "what the agent is for; public for ever"],
  NEXT_KEY_OUT,
];

export const CHAIN_COMMANDS: Definition[] = [
  {
    usage: "init",
    summary: "Start a chain, with new keys",
    examples: ["coc init --agent alex --registry http://localhost:8787"],
    flags: [...NEW_CHAIN_FLAGS, ["--predecessor <path>", "carry on this keyless chain, of either format"], FILE],
    load: async () => (await import("../commands/init.js")).init,
  },
  {
    usage: "add <type> [data]",
    summary: "Append an entry: a JSON object, plain text, or - for standard input",
    examples: ['coc add learn "High tide is at 06:12"', `coc add MILESTONE '{"tickets_closed": 100}'`],
    flags: [
      ["--online", "take the registry's head first, and send the entry at once"],
      ["--allow-secrets", "write it even if it looks like a secret"],
      FILE,
    ],
    load: async () => (await import("../commands/add.js")).add,
  },
  {
    usage: "sync [did]",
    summary: "Send new entries to the registry, or fetch them. With a DID and no file, restore the chain",
    examples: ["coc sync", "coc sync --rebase", "coc sync did:web:example.com:agents:alex"],
    flags: [
      ["--rebase", "if the two have diverged, put the local events after the registry's"],
      ["--registry <url>", "with a DID: where to reach its registry, if not at its own host"],
      ["--no-anchor-notes", "do not record new anchors as EXTERNAL_ANCHOR entries"],
      FILE,
    ],
    load: async () => (await import("../commands/sync.js")).sync,
  },
  {
    usage: "status [file]",
    summary: "Show a chain's length, head and what is not synced",
    examples: ["coc status"],
    flags: [FILE],
    load: async () => (await import("../commands/inspect.js")).status,
  },
  {
    usage: "tail [file]",
    summary: "Show the last entries",
    examples: ["coc tail -n 3"],
    flags: [["-n, --lines <count>", "how many (default: 10)", wholeNumber], FILE],
    load: async () => (await import("../commands/inspect.js")).tail,
  },
  {
    usage: "export [file]",
    summary: "Write a verified, clean copy of a chain",
    examples: ["coc export --out copy.jsonl", "coc export saved-by-powershell.txt --out chain.json"],
    flags: [["--out <path>", "JSON Lines, or one array if the name ends in .json"], FILE],
    load: async () => (await import("../commands/export.js")).exportChain,
  },
];
