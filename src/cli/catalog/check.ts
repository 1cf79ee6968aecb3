import { type Definition, FILE, repeated } from "../define.js";

export const CHECK_COMMANDS: Definition[] = [
  {
    usage: "verify [file|url|did]",
    summary: "Verify a whole chain",
    examples: ["coc verify chain.jsonl", "coc verify did:web:example.com:agents:alex"],
    flags: [
      ["--key <key>", "whose it must be: a key in multibase or hex, a PEM file, or a DID"],
      ["--token <token>", "a read token, for a chain that is not public (or $COC_TOKEN)"],
      ["--allow-type <type>", "accept this event type too", repeated],
      ["--quick", "check every hash, but only the rotations' signatures and the last"],
      FILE,
    ],
    load: async () => (await import("../commands/verify.js")).verify,
  },
  {
    usage: "prove <sequence...>",
    summary: "Make a bundle that proves some entries to anyone, offline",
    examples: ["coc prove 1 4 --out proof.json"],
    flags: [["--hide-data", "show the entries without their data"], ["--out <path>", "write the bundle there"], FILE],
    load: async () => (await import("../commands/prove.js")).prove,
  },
  {
    usage: "verify-proof <file>",
    summary: "Check a bundle, or evidence of duplicity. Never online unless asked",
    examples: ["coc verify-proof proof.json --registry-key did:web:example.com"],
    flags: [["--registry-key <key>", "the registry's key: multibase, hex, a PEM file, or a DID to resolve"]],
    load: async () => (await import("../commands/verify-proof.js")).verifyProof,
  },
];
