import { noteStep, type PipelineStep } from "../../directory/health.js";
import { logFailure } from "../../directory/log.js";
import { claimTasks, type Pace, type Task, type TaskKind } from "../../directory/tasks.js";
import { CocError } from "../../protocol/errors.js";
import { MINUTE, SECOND } from "../../protocol/time.js";
import { cutBatch, type Run, stamp, submit, upgrade } from "./steps.js";

/** At most one batch is cut a run, so these drain a backlog, and bound a run's calls and queries. */
const SENDS_PER_RUN = 3;
const UPGRADES_PER_RUN = 6;

/** Cuts a batch if one is due, and does what is owed to earlier ones. No step's failure stops another. */
export async function runAnchoring(run: Run): Promise<void> {
  const { tsaUrls, calendars, upgradeUrls, interval, upgradeAfter } = run.settings.anchoring;
  const sends: Pace = { limit: SENDS_PER_RUN, wait: Math.min(Math.max(interval, SECOND), MINUTE), doublings: 3 };
  const upgrades: Pace = { limit: UPGRADES_PER_RUN, wait: Math.max(upgradeAfter / 4, SECOND), doublings: 5 };
  await reported(run, "batch", async (attempt) => attempt(() => cutBatch(run)));
  await Promise.all([
    tsaUrls.length > 0 && work(run, "rfc3161", "stamp", sends, stamp),
    calendars.length > 0 && work(run, "opentimestamps", "submit", sends, submit),
  ]);
  if (upgradeUrls.length > 0) await work(run, "bitcoin", "upgrade", upgrades, upgrade);
}

function work(
  run: Run,
  step: PipelineStep,
  kind: TaskKind,
  pace: Pace,
  perform: (run: Run, task: Task) => Promise<boolean>,
): Promise<void> {
  return reported(run, step, async (attempt) => {
    for (const task of await claimTasks(run.db, kind, run.now, pace)) await attempt(() => perform(run, task));
  });
}

type Attempt = (action: () => Promise<boolean>) => Promise<void>;

/** Runs a step's attempts, and notes for /health how they went. */
async function reported(run: Run, step: PipelineStep, body: (attempt: Attempt) => Promise<void>): Promise<void> {
  const outcome: { succeeded: boolean; error?: string } = { succeeded: false };
  const fail = (error: unknown): void => {
    logFailure("anchoring_failed", error, { step });
    // /health is public, so a storage error's own text stays in the log.
    outcome.error =
      error instanceof CocError ? error.message.slice(0, 1_000) : "The registry's storage failed. See its log.";
  };
  await body(async (action) => {
    if (await action().catch(fail)) outcome.succeeded = true;
  }).catch(fail);
  if (outcome.succeeded || outcome.error) await noteStep(run.db, step, outcome, run.now).catch(fail);
}
