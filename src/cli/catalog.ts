import { AGENT_COMMANDS } from "./catalog/agents.js";
import { CHAIN_COMMANDS } from "./catalog/chain.js";
import { CHECK_COMMANDS } from "./catalog/check.js";
import { CREDENTIAL_COMMANDS } from "./catalog/credentials.js";
import { DISCLOSURE_COMMANDS } from "./catalog/disclosure.js";
import { GOVERNANCE_COMMANDS } from "./catalog/governance.js";
import { HOST_COMMANDS } from "./catalog/host.js";
import { LIFE_COMMANDS } from "./catalog/life.js";
import { MEMORY_COMMANDS } from "./catalog/memory.js";
import { THRESHOLD_COMMANDS } from "./catalog/threshold.js";
import type { Definition, Group } from "./define.js";

/** Every command, under its heading in the help. */
export const CATALOG: Record<string, (Definition | Group)[]> = {
  "Keep a chain": CHAIN_COMMANDS,
  "Live an agent's life": LIFE_COMMANDS,
  "Prove and check": [...CHECK_COMMANDS, ...CREDENTIAL_COMMANDS, THRESHOLD_COMMANDS],
  "Choose who sees what": DISCLOSURE_COMMANDS,
  "Govern a registry": GOVERNANCE_COMMANDS,
  "Connect an agent": AGENT_COMMANDS,
  "Keep a memory vault, and record a coding agent": MEMORY_COMMANDS,
  "Host a registry": HOST_COMMANDS,
};
