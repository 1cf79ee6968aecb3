import { hashOf, type Vault } from "../memory/vault.js";
import { messageOf } from "../protocol/errors.js";
import { filterSecrets } from "../protocol/secrets.js";
import type { Conversation } from "./conversation.js";
import type { HookEvent } from "./event.js";

/** A completion is repeated only soon after itself. */
const REMEMBERED_TURNS = 100;

export function notePrompt(state: Conversation, { turn, prompt }: HookEvent): boolean {
  if (turn && state.seen.includes(turn)) return false;
  const text = filterSecrets(prompt ?? "(no text)").text;
  if (turn && state.asked?.turn === turn) {
    // The user added to a turn under way.
    if (!state.asked.text.endsWith(text)) state.asked.text += `\n\n${text}`;
    return false;
  }
  state.prompts++;
  state.asked = { turn: turn ?? `prompt-${state.prompts}`, text };
  return true;
}

/** Only a final answer to a prompt that the hooks saw counts, and only once. */
export function noteAnswer(state: Conversation, { turn, answer }: HookEvent): boolean {
  const { asked } = state;
  if (!asked || !answer || (turn && turn !== asked.turn)) return false;
  state.stops++;
  state.seen = [...state.seen, asked.turn].slice(-REMEMBERED_TURNS);
  state.asked = undefined;
  const round = { user: asked.text, agent: filterSecrets(answer).text };
  const hash = hashOf(JSON.stringify(round));
  // A raw record refuses a repeat of its last round.
  if (hash !== state.lastRoundHash) state.waiting.push({ prompt: state.prompts, ...round });
  state.lastRoundHash = hash;
  return true;
}

/** Moves waiting rounds into the raw record. Returns why some must go on waiting, if they must. */
export async function storeRounds(vault: Vault, state: Conversation): Promise<string | undefined> {
  if (state.waiting.length === 0) return undefined;
  const { appendRaw, RepeatedRound } = await import("../memory/raw.js");
  for (const { prompt, user, agent } of [...state.waiting]) {
    try {
      const { round, round_ref } = await appendRaw(vault, { session: state.session, record: state.name, user, agent });
      state.unreviewed.push({ prompt, round, ref: round_ref });
    } catch (error) {
      // A hook that was killed after the append has stored this round already.
      if (!(error instanceof RepeatedRound)) return messageOf(error);
      state.unreviewed.push({ prompt, round: error.round, ref: error.round_ref });
    }
    state.waiting.shift();
  }
  return undefined;
}
