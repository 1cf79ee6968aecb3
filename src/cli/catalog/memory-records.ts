import { type Definition, VAULT, wholeNumber } from "../define.js";

export const RECORD_COMMANDS: Definition[] = [
  {
    usage: "search <query...>",
    summary: "Find nodes by their title, summary and body, approved or not",
    examples: ["coc memory search frost alarm"],
    flags: [VAULT, ["-k, --limit <count>", "how many to show (default: 8, at most 50)", wholeNumber]],
    load: async () => (await import("../commands/memory-search.js")).search,
  },
  {
    usage: "validate",
    summary: "Check the whole vault and list conflict candidates. It changes nothing",
    examples: ["coc memory validate"],
    flags: [VAULT],
    load: async () => (await import("../commands/memory-validate.js")).validate,
  },
  {
    usage: "dismiss <basis>",
    summary: "Dismiss a conflict candidate until one of its nodes changes. Needs a terminal",
    examples: ['coc memory dismiss 0a8b43b5b87b --reason "both hold"'],
    flags: [VAULT, ["--reason <text>", "why, for the ledger"]],
    load: async () => (await import("../commands/memory-dismiss.js")).dismiss,
  },
];
