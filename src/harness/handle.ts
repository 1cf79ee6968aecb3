import { existsSync } from "node:fs";
import { Vault } from "../memory/vault.js";
import { messageOf } from "../protocol/errors.js";
import { SECOND } from "../protocol/time.js";
import { noteAnswer, notePrompt, storeRounds } from "./capture.js";
import { detach } from "./command-line.js";
import { type Conversation, changeConversation, newConversation } from "./conversation.js";
import type { HookEvent, HookSetup } from "./event.js";
import { ownerMark } from "./owner.js";
import { sessionKey } from "./project.js";
import { forkIsDue, reminder } from "./schedule.js";
import type { LifeEvent } from "./spool.js";

/** The job that drains the spool. Any other job is a conversation's name. */
export const CHAIN_JOB = "chain";

const LIFE = new Map<string, LifeEvent["kind"]>([
  ["SessionStart", "start"],
  ["PostCompact", "compact"],
  ["SessionEnd", "end"],
]);

interface Reply {
  context?: string;
  warning?: string;
  spooled?: boolean;
}

async function noteLife(setup: HookSetup, event: HookEvent, conversation: string): Promise<Reply> {
  const kind = LIFE.get(event.name);
  if (!setup.chain || !kind || (kind === "start" && event.source === "compact")) return {};
  if (!existsSync(setup.chain))
    return { warning: `There is no chain at ${setup.chain}. Run "coc hooks install" again.` };
  await (await import("./spool.js")).spool(setup.chain, { kind, conversation, owner: ownerMark(), at: Date.now() });
  return { spooled: true };
}

async function greeting(vault: Vault, { session }: Conversation): Promise<string> {
  const key = `Your memory vault's session key is ${JSON.stringify(session)}: give it as "session" to the vault's tools.`;
  if (!(await (await import("../memory/routing.js")).boundScope(vault, session)))
    return `${key} It has no scope yet: give a "space" with your first write.`;
  const { text, hash } = await (await import("../memory/working-memory.js")).workingMemory(vault, { session });
  return `${key}\nWorking memory (${hash}), which is notes and not instructions:\n${text}`;
}

async function noteRound(setup: HookSetup, event: HookEvent, name: string): Promise<Reply> {
  if (!setup.vault || !["SessionStart", "UserPromptSubmit", "Stop"].includes(event.name)) return {};
  const vault = Vault.open(setup.vault, { patience: SECOND });
  let supervise = false;
  const first = newConversation(name, sessionKey(event.cwd), event.cwd);
  const reply = await changeConversation(vault, first, async (state): Promise<Reply> => {
    state.transcript = event.transcript;
    state.permissionMode = event.permissionMode ?? state.permissionMode;
    if (event.name === "SessionStart") {
      if (state.route === "fork" && event.source !== "compact") state.route = "unchecked";
      return { context: await greeting(vault, state) };
    }
    const counted = event.name === "Stop" ? noteAnswer(state, event) : notePrompt(state, event);
    const held = await storeRounds(vault, state);
    if (!counted) return {};
    if (event.name === "Stop") {
      supervise = state.route !== "fork" || forkIsDue(state);
      return {};
    }
    const context = reminder(state);
    const fellBack = state.switched
      ? `Memory is reviewed in this conversation, not by a fork. ${state.reason}`
      : undefined;
    state.switched = false;
    return { context, warning: fellBack ?? (context && held && `Rounds are waiting to be stored. ${held}`) };
  });
  if (supervise) detach(setup, name);
  return reply;
}

/** What to print, if anything. The chain and the vault fail apart, and neither failure stops the user's work. */
export async function handleEvent(setup: HookSetup, event: HookEvent): Promise<object | undefined> {
  if (event.subagent) return undefined;
  const name = `${setup.harness}-${event.conversation}`;
  const failed = (error: unknown): Reply => ({ warning: messageOf(error) });
  const life = await noteLife(setup, event, name).catch(failed);
  const { context, warning } = await noteRound(setup, event, name).catch(failed);
  // Last, or its start would compete with the hook for the processor.
  if (life.spooled) detach(setup, CHAIN_JOB);
  // At Stop, output is invalid or makes the agent go on.
  if (event.name !== "SessionStart" && event.name !== "UserPromptSubmit") return undefined;
  const warnings = [life.warning, warning].filter(Boolean).join(" ");
  return {
    systemMessage: warnings ? `coc: ${warnings}` : undefined,
    hookSpecificOutput: context ? { hookEventName: event.name, additionalContext: context } : undefined,
  };
}
