import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { duration, report, sideBySide, timed } from "./measure.js";

const COC = fileURLToPath(new URL("../bin/coc.js", import.meta.url));
/** Lets a hook's background work end, so that it does not slow the next measure. */
const SETTLE = 400;

/** Each event's hook, with a chain and a vault, against a Node that does nothing. */
export async function hook({ folder }) {
  const cwd = mkdtempSync(join(folder, "hook-"));
  // With this PATH no coding agent can be found.
  const env = { HOME: cwd, PATH: cwd, COC_HOME: join(cwd, "home") };
  const node = (args, input) => execFileSync(process.execPath, args, { cwd, env, input, stdio: "pipe" });
  node([COC, "init", "--agent", "bench"]);
  node([COC, "memory", "init", "vault"]);
  mkdirSync(join(cwd, "vault/= Scope/Bench"));
  const call = { name: "working_memory", arguments: { session: "project", space: "= Scope/Bench", text: "Notes" } };
  node(
    [COC, "mcp", "--vault", "vault"],
    `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: call })}\n`,
  );
  const project = join(cwd, "project");
  mkdirSync(project);
  writeFileSync(join(project, ".git"), "");

  let turn = 0;
  const args = [COC, "hook", "claude", "--file", "chain.jsonl", "--vault", "vault"];
  const send = (hook_event_name) => {
    if (hook_event_name === "UserPromptSubmit") turn++;
    const text = { prompt_id: `t${turn}`, prompt: `Question ${turn}`, last_assistant_message: `Answer ${turn}` };
    return node(args, JSON.stringify({ session_id: "c1", cwd: project, hook_event_name, ...text }));
  };
  if (!String(send("SessionStart")).includes("Notes")) throw new Error("The hook did not find the working memory.");
  for (const event of ["SessionStart", "UserPromptSubmit", "Stop", "PostCompact", "SessionEnd"]) {
    const settled = (work) => () => sleep(SETTLE).then(() => timed(work));
    const prepare = () => event === "Stop" && send("UserPromptSubmit");
    const measures = [settled(() => send(event)), settled(() => node(["-e", "0"]))];
    const [ours, bare] = await sideBySide(measures, { rounds: 9, warmUp: 1, prepare });
    report(`hook: ${event}`, duration(ours), `${duration(bare)} (node -e 0)`, ours / bare, { most: 4 });
  }
  await sleep(SETTLE);
}
