import { type Definition, FILE, type Flag, type Group, positiveNumber } from "../define.js";

const OUT: Flag = ["--out <path>", "write the credential there"];
const commands = () => import("../commands/credential.js");

export const CREDENTIAL_COMMANDS: (Definition | Group)[] = [
  {
    usage: "credential",
    summary: "Fetch, issue, record and verify W3C Verifiable Credentials",
    commands: [
      {
        usage: "birth [did]",
        summary: "Fetch the registry's certificate of a chain's first entry and first anchor",
        examples: ["coc credential birth --out birth.json"],
        flags: [OUT, FILE],
        load: async () => (await commands()).birth,
      },
      {
        usage: "history [did]",
        summary: "Fetch the registry's statement of a chain's anchored size and age. It expires",
        examples: ["coc credential history did:web:example.com:agents:alex --out history.json"],
        flags: [OUT, FILE],
        load: async () => (await commands()).history,
      },
      {
        usage: "attest <did>",
        summary: "Vouch that a range of an agent's entries shows a capability",
        examples: [
          'coc credential attest did:web:example.com:agents:alex --capability "IT support" --range 0-28 --out vc.json',
        ],
        flags: [
          ["--capability <text>", "what the agent can do"],
          ["--range <from-to>", "the first and the last entry that show it"],
          ["--attested-by <text>", "who judged it"],
          ["--days <number>", "expire after this many days (default: never)", positiveNumber],
          ["--issuer-key <file>", "sign with this secret key, not with your chain's"],
          ["--issuer <did>", "the DID that lists --issuer-key (default: its did:key)"],
          OUT,
          FILE,
        ],
        load: async () => (await commands()).attest,
      },
      {
        usage: "record <credential>",
        summary: "Verify an attestation about your chain, and record it as an ATTESTATION",
        examples: ["coc credential record vc.json"],
        flags: [FILE],
        load: async () => (await commands()).record,
      },
      {
        usage: "verify <credential>",
        summary: "Check a credential's proof, validity period and issuer",
        examples: ["coc credential verify birth.json"],
        flags: [
          ["--key <key>", "the issuer's key: multibase, hex, a PEM file, or a DID to resolve"],
          ["--check-chain", "also ask the subject's registry whether it still holds that history"],
        ],
        load: async () => (await commands()).verify,
      },
    ],
  },
];
