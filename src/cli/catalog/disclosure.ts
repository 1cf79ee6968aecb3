import { type Definition, FILE } from "../define.js";

export const DISCLOSURE_COMMANDS: Definition[] = [
  {
    usage: "visibility [private|aggregate|public]",
    summary: "Show or set what the registry shows of the chain",
    examples: ["coc visibility public"],
    flags: [FILE],
    load: async () => (await import("../commands/disclosure.js")).visibility,
  },
];
