import { type Definition, positiveNumber, repeated, wholeNumber } from "../define.js";

export const HOST_COMMANDS: Definition[] = [
  {
    usage: "serve",
    summary: "Run a registry on this machine. It needs no account and no network",
    examples: ["coc serve --port 8787 --data ./registry"],
    flags: [
      ["--port <port>", "the port on loopback; 0 picks one (default: 8787)", wholeNumber],
      ["--data <dir>", "where chains and keys are kept (default: .coc-registry)"],
      ["--tick <seconds>", "time between scheduled runs (default: 1)", positiveNumber],
      ["--public-anchors", "use the real authorities and calendars, over the network"],
      ["--var <NAME=VALUE>", "a setting", repeated],
      ["--tls-cert <path>", "serve https with this PEM certificate"],
      ["--tls-key <path>", "and this PEM key"],
    ],
    load: async () => (await import("../commands/serve.js")).serve,
  },
  {
    usage: "keygen",
    summary: "Make a key for a registry",
    examples: [
      "coc keygen | npx wrangler secret put REGISTRY_KEY",
      "coc keygen --bbs | npx wrangler secret put BBS_KEY",
    ],
    flags: [["--bbs", "make the key for threshold proofs"]],
    load: async () => (await import("../commands/keygen.js")).keygen,
  },
];
