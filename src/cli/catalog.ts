import { CHAIN_COMMANDS } from "./catalog/chain.js";
import { CHECK_COMMANDS } from "./catalog/check.js";
import { DISCLOSURE_COMMANDS } from "./catalog/disclosure.js";
import { HOST_COMMANDS } from "./catalog/host.js";
import type { Definition, Group } from "./define.js";

/** Every command, under its heading in the help. */
export const CATALOG: Record<string, (Definition | Group)[]> = {
  "Keep a chain": CHAIN_COMMANDS,
  "Prove and check": CHECK_COMMANDS,
  "Choose who sees what": DISCLOSURE_COMMANDS,
  "Host a registry": HOST_COMMANDS,
};
