import { readdir } from "node:fs/promises";
import { LOCAL } from "../memory/layout.js";
import type { Vault } from "../memory/vault.js";
import { makeFolder } from "../node/durable-file.js";
import { withFileLock } from "../node/file-lock.js";
import { ifExists } from "../node/io-error.js";
import { SECOND } from "../protocol/time.js";
import { readState, writeState } from "./state-file.js";

const FOLDER = `${LOCAL}/conversations`;
const FORMAT = "coc-conversation/v1";
/** The user is waiting for the hook. */
const PATIENCE = 3 * SECOND;

/** One conversation on this device. It survives a resume, and a change of route resets nothing in it. */
export interface Conversation {
  /** `<harness>-<id>`, also the name of its raw record. */
  name: string;
  session: string;
  cwd: string;
  transcript?: string;
  permissionMode?: string;
  prompts: number;
  reviewedPrompts: number;
  stops: number;
  attempted: number;
  reviewedRound: number;
  seen: string[];
  /** The prompt that has no answer yet. */
  asked?: { turn: string; text: string };
  /** Rounds that the vault has not taken yet, as before the session has a scope. */
  waiting: { prompt: number; user: string; agent: string }[];
  lastRoundHash?: string;
  unreviewed: { prompt: number; round: number; ref: string }[];
  route: "unchecked" | "fork" | "in_session";
  reason?: string;
  /** The user has yet to hear of the fall-back. */
  switched?: boolean;
  lastReview?: { outcome: string; reason: string };
  lastFork?: { outcome: string; cachedTokens?: number };
}

export const newConversation = (name: string, session: string, cwd: string): Conversation => ({
  name,
  session,
  cwd,
  prompts: 0,
  reviewedPrompts: 0,
  stops: 0,
  attempted: 0,
  reviewedRound: 0,
  seen: [],
  waiting: [],
  unreviewed: [],
  route: "unchecked",
});

const placeOf = (vault: Vault, name: string): string => vault.locate(`${FOLDER}/${name}.json`);

export const readConversation = (vault: Vault, name: string): Promise<Conversation | undefined> =>
  readState<Conversation>(placeOf(vault, name), FORMAT);

export async function listConversations(vault: Vault): Promise<Conversation[]> {
  const found: Conversation[] = [];
  for (const file of (await ifExists(readdir(vault.locate(FOLDER)))) ?? []) {
    const state = file.endsWith(".json") && (await readConversation(vault, file.slice(0, -".json".length)));
    if (state) found.push(state);
  }
  return found;
}

/** Runs `change` on the stored state, or on `first` if there is none, and saves it unless `change` throws. */
export async function changeConversation<T>(
  vault: Vault,
  first: Conversation,
  change: (state: Conversation) => T | Promise<T>,
): Promise<T> {
  // Taking the vault's lock makes its local folder one that Git ignores.
  if (!vault.exists(FOLDER)) await vault.locked(() => makeFolder(vault.locate(FOLDER)));
  const place = placeOf(vault, first.name);
  const work = async () => {
    const state = (await readConversation(vault, first.name)) ?? first;
    const result = await change(state);
    await writeState(place, FORMAT, state);
    return result;
  };
  return withFileLock(`${place}.lock`, work, { patience: PATIENCE });
}
