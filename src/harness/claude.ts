import { homedir } from "node:os";
import { join } from "node:path";
import type { Conversation } from "./conversation.js";
import { fieldsOf, objectIn, textOf } from "./event.js";
import { fallBack, isWithheld, plainWord, requireVersion, runProgram, settingsText } from "./program.js";
import { foldersAbove } from "./project.js";
import { settledTranscript, type TranscriptRow } from "./transcript.js";

const PLANS = ["pro", "max", "team", "enterprise"];
const MODES = ["default", "plan", "acceptEdits", "auto", "dontAsk", "bypassPermissions"];
const OTHER_PROVIDER =
  /^(CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY)|ANTHROPIC_(BASE_URL|PROFILE|FEDERATION_\w+|IDENTITY_TOKEN\w*))$/i;
const MANAGED = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];

export const claudeHome = (): string => process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");

async function requireSubscription(cwd: string): Promise<void> {
  const variable = Object.keys(process.env).find((name) => OTHER_PROVIDER.test(name) && process.env[name]);
  if (variable) fallBack(`The subscription is uncertain, because ${variable} is set.`);
  const folders = [claudeHome(), ...foldersAbove(cwd).map((folder) => join(folder, ".claude"))];
  const files = folders.flatMap((folder) => [join(folder, "settings.json"), join(folder, "settings.local.json")]);
  for (const file of [...files, ...MANAGED.map((folder) => join(folder, "managed-settings.json"))]) {
    const text = await settingsText(file);
    const names = Object.keys(fieldsOf(objectIn(text).env));
    if (text.includes("apiKeyHelper") || names.some((name) => OTHER_PROVIDER.test(name) || isWithheld(name)))
      fallBack(`The subscription is uncertain, because ${file} sets another way to pay.`);
  }
  const { code, stdout } = await runProgram("claude", ["auth", "status"], { cwd });
  const { loggedIn, authMethod, subscriptionType } = objectIn(stdout);
  if (code !== 0 || loggedIn !== true) fallBack("claude is logged out. Log in again.");
  if (authMethod !== "claude.ai" || !PLANS.includes(String(subscriptionType)))
    fallBack("The subscription is uncertain. Log in with a claude.ai plan.");
}

function finalAnswer(rows: TranscriptRow[], id: string): TranscriptRow | undefined {
  const last = rows.findLast(
    (row) =>
      (row.type === "assistant" || row.type === "user") && row.sessionId === id && !row.isSidechain && !row.agentId,
  );
  const { stop_reason, model } = fieldsOf(last?.message);
  return stop_reason === "end_turn" && textOf(model) && model !== "<synthetic>" ? last : undefined;
}

/** The fork's arguments, or a throw that says why there can be no fork. */
export async function claudeFork(
  id: string,
  { cwd, transcript, permissionMode = "" }: Conversation,
): Promise<string[]> {
  const version = await runProgram("claude", ["--version"], { cwd });
  await requireSubscription(cwd);
  const rows = await settledTranscript(transcript, (read) => finalAnswer(read, id) !== undefined);
  const answer = finalAnswer(rows ?? [], id) ?? fallBack("The transcript shows no final answer.");
  requireVersion("claude", version.stdout, answer.version);
  if (!MODES.includes(permissionMode)) fallBack("The conversation's permissions cannot be reproduced in a fork.");
  return [
    ...["-p", "--resume", id, "--fork-session", "--no-session-persistence"],
    ...["--model", plainWord(fieldsOf(answer.message).model, "model"), "--permission-mode", permissionMode],
    ...["--output-format", "stream-json", "--verbose", "--settings", '{"forceLoginMethod":"claudeai"}'],
  ];
}
