import { FILE, type Group, repeated, wholeNumber } from "../define.js";

const commands = () => import("../commands/threshold.js");

export const THRESHOLD_COMMANDS: Group = {
  usage: "threshold",
  summary: "Prove an age or a count without saying which agent you are",
  commands: [
    {
      usage: "prove [claim...]",
      summary: "Prove age>=DAYS, entries>=N, KNOWLEDGE_ADD>=N, DECISION>=N, MILESTONE>=N or has:DATA_HASH",
      examples: ["coc threshold prove 'age>=180' 'entries>=1000' --nonce 7f3a9c --out proof.json"],
      flags: [
        ["--nonce <text>", "the text that the verifier chose"],
        ["--has <sequence>", "also claim this entry's data hash", wholeNumber],
        ["--out <path>", "write the proof there"],
        FILE,
      ],
      load: async () => (await commands()).prove,
    },
    {
      usage: "verify <proof>",
      summary: "Check a threshold proof against a registry that you trust",
      examples: [
        "coc threshold verify proof.json --registry https://registry.example.com --nonce 7f3a9c --require 'age>=180'",
      ],
      flags: [
        ["--nonce <text>", "the text that you chose for this proof"],
        ["--registry <url>", "the registry's address or DID"],
        ["--key <key>", "its BBS key (zUC…), to check offline instead"],
        ["--require <claim>", "fail unless it shows this claim, or a higher one; may be repeated", repeated],
        ["--max-age <days>", "how long ago it may have been issued (default: 30)", wholeNumber],
      ],
      load: async () => (await commands()).verify,
    },
  ],
};
