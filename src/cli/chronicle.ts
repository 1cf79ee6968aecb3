import { existsSync } from "node:fs";
import { chronicle, forgetWrites } from "../memory/chronicle.js";
import type { Vault } from "../memory/vault.js";
import { expected } from "../protocol/errors.js";
import { chainOf, fileOf } from "./chain-flags.js";
import { notice } from "./output.js";
import type { VaultFlags } from "./vault-flags.js";

/** The vault has been written by now, so a chain that cannot be is no failure: the next call catches up. */
export async function recordOnChain(vault: Vault, flags: VaultFlags): Promise<void> {
  try {
    await (existsSync(fileOf(flags)) ? chronicle(vault, chainOf(flags)) : forgetWrites(vault));
  } catch (error) {
    notice(`The vault is up to date, but the chain is not yet. ${expected(error).message}`);
  }
}
