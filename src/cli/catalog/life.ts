import { type Definition, FILE, type Flag, type Group, wholeNumber } from "../define.js";
import { NEW_CHAIN_FLAGS, NEXT_KEY_OUT } from "./chain.js";

const STATE: Flag = [
  "--state <path>",
  "the file or folder that the agent carries between sessions; only its hash is kept",
];
const DESCRIPTION: Flag = ["--description <text>", "a few words on it"];
const NEXT_KEY: Flag = ["--next-key <path>", "the committed key's file, if it is not in $COC_HOME"];
const reason = (examples: string): Flag => ["--reason <text>", `why: ${examples}`];
const sessions = () => import("../commands/session.js");
const keys = () => import("../commands/rotate.js");
const succession = () => import("../commands/succession.js");

export const LIFE_COMMANDS: (Definition | Group)[] = [
  {
    usage: "session",
    summary: "Start or end a session",
    commands: [
      {
        usage: "start",
        summary: "Start a session, and check the state against the last one's commitment",
        examples: ["coc session start --state ./memory"],
        flags: [STATE, DESCRIPTION, FILE],
        load: async () => (await sessions()).start,
      },
      {
        usage: "end",
        summary: "End the session, and commit to the state that the next one must find",
        examples: ["coc session end --state ./memory"],
        flags: [STATE, DESCRIPTION, reason("manual (the default), context_limit, scheduled"), FILE],
        load: async () => (await sessions()).end,
      },
    ],
  },
  {
    usage: "compact",
    summary: "Record that the agent's context was compacted",
    examples: ["coc compact --before full.txt --after summary.txt --method summarization"],
    flags: [
      ["--before <path>", "the context before; only its hash is kept"],
      ["--after <path>", "the context after"],
      ["--method <text>", "summarization, truncation or selective"],
      ["--tokens-before <n>", "its size before", wholeNumber],
      ["--tokens-after <n>", "its size after", wholeNumber],
      DESCRIPTION,
      FILE,
    ],
    load: async () => (await sessions()).compact,
  },
  {
    usage: "rotate",
    summary: "Move to the next key. It works with the current one lost or stolen",
    examples: ["coc rotate --next-key /media/stick/next.json --next-key-out /media/stick/next-2.json"],
    flags: [NEXT_KEY, NEXT_KEY_OUT, reason("scheduled (the default), compromise, upgrade"), FILE],
    load: async () => (await keys()).rotate,
  },
  {
    usage: "resolve",
    summary: "Clear a duplicity flag: rotate, and record the resolution",
    examples: ["coc resolve"],
    flags: [NEXT_KEY, NEXT_KEY_OUT, FILE],
    load: async () => (await keys()).resolve,
  },
  {
    usage: "fork",
    summary: "Start a child agent, with a DID and keys of its own",
    examples: ["coc fork --agent alex-west --out west.jsonl"],
    flags: [["--out <path>", "the child's chain (default: <name>.jsonl)"], ...NEW_CHAIN_FLAGS, FILE],
    load: async () => (await succession()).fork,
  },
  {
    usage: "migrate",
    summary: "Move the chain to a registry, from a did:key or from another registry",
    examples: ["coc migrate --registry https://registry.example.com --agent alex"],
    flags: [
      ["--registry <url>", "the new registry"],
      ["--agent <name>", "the name there (default: the same)"],
      reason("upgrade, platform_change"),
      FILE,
    ],
    load: async () => (await succession()).migrate,
  },
  {
    usage: "transfer",
    summary: "Hand the agent to another operator, with the old one's signed consent",
    examples: ["coc transfer --to did:web:buyer.example --operator-key operator.key"],
    flags: [
      ["--to <did>", "the new operator"],
      ["--operator-key <path>", "the old operator's secret key"],
      reason("delegation (the default), sale, open_source"),
      FILE,
    ],
    load: async () => (await succession()).transfer,
  },
];
