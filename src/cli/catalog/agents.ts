import { type Definition, FILE } from "../define.js";
import { TSA_ROOT } from "./check.js";

export const AGENT_COMMANDS: Definition[] = [
  {
    usage: "mcp",
    summary: "Give an agent tools for its chain: an MCP server on standard input and output",
    examples: ["coc mcp --file /home/alex/chain.jsonl"],
    flags: [FILE, TSA_ROOT, ["--vault <dir>", "add the tools of this vault (default: $COC_VAULT)"]],
    load: async () => (await import("../commands/mcp.js")).mcp,
  },
];
