import { InvalidArgumentError } from "commander";
import { type Definition, FILE, positiveNumber } from "../define.js";

function range(text: string): [number, number] {
  const match = /^(\d{1,15})-(\d{1,15})$/.exec(text);
  if (match) return [Number(match[1]), Number(match[2])];
  throw new InvalidArgumentError("It must be two sequences, as in 10-19.");
}

export const DISCLOSURE_COMMANDS: Definition[] = [
  {
    usage: "visibility [private|aggregate|public]",
    summary: "Show or set what the registry shows of the chain",
    examples: ["coc visibility public"],
    flags: [FILE],
    load: async () => (await import("../commands/disclosure.js")).visibility,
  },
  {
    usage: "grant",
    summary: "Make a token that lets its holder read the chain at the registry",
    examples: ["coc grant --days 30 --range 10-19"],
    flags: [
      FILE,
      ["--days <n>", "how long it lasts (default: 7, at most 90)", positiveNumber],
      ["--range <from-to>", "open only these entries, both included", range],
    ],
    load: async () => (await import("../commands/disclosure.js")).grant,
  },
  {
    usage: "revoke <token-or-id>",
    summary: "End a read token",
    examples: ["coc revoke $TOKEN"],
    flags: [FILE],
    load: async () => (await import("../commands/disclosure.js")).revoke,
  },
  {
    usage: "publish [sequence...]",
    summary: "Give the registry data that was withheld from it",
    examples: ["coc publish 3 4", "coc publish --all"],
    flags: [FILE, ["--all", "every synced entry, except those that you erased"]],
    load: async () => (await import("../commands/disclosure.js")).publish,
  },
  {
    usage: "erase <sequence...>",
    summary: "Remove entries' data from the registry. The chain still verifies",
    examples: ["coc erase 3"],
    flags: [FILE],
    load: async () => (await import("../commands/disclosure.js")).erase,
  },
];
