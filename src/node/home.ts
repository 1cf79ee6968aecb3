import { homedir } from "node:os";
import { join } from "node:path";

/** Where keys, receipts and this machine's other state are kept. */
export const defaultHome = (): string => process.env.COC_HOME || join(homedir(), ".coc");
