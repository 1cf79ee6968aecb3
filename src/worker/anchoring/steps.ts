import { packBatch } from "../../anchors/batch.js";
import { requestTimestamp } from "../../client/authority.js";
import { submitToCalendars, upgradeProof } from "../../client/calendar.js";
import { esploraSource } from "../../client/esplora.js";
import type { ServiceOptions } from "../../client/service-call.js";
import { isBatchDue, saveBatch, waitingHeads } from "../../directory/batches.js";
import { dropTask, savePromise, saveToken, saveUpgrade, type Task, type TaskKind } from "../../directory/tasks.js";
import { fromBase64, fromHex, toBase64, toHex } from "../../protocol/bytes.js";
import { originOf } from "../../protocol/did.js";
import { DAY } from "../../protocol/time.js";
import type { Settings } from "../settings.js";

/** One run of the scheduled handler. The clock and the network are passed in. */
export interface Run {
  db: D1Database;
  settings: Settings;
  now: number;
  services: ServiceOptions;
}

/** A calendar that has not confirmed by now has lost the commitment. */
const GIVE_UP_AFTER = 30 * DAY;

// Each step returns whether it stored something, and throws if it failed.

export function firstTasks({ anchoring }: Settings): TaskKind[] {
  return [
    ...(anchoring.tsaUrls.length > 0 ? (["stamp"] as const) : []),
    ...(anchoring.calendars.length > 0 ? (["submit"] as const) : []),
  ];
}

/** The batch is saved with its tasks before anything is sent: after a crash the next run sends this same root. */
export async function cutBatch({ db, settings, now }: Run): Promise<boolean> {
  const { host, anchoring } = settings;
  const tasks = firstTasks(settings);
  if (tasks.length === 0 || !(await isBatchDue(db, now - anchoring.interval))) return false;
  const { id, heads } = await waitingHeads(db);
  if (heads.length === 0) return false;
  const { root, nodes } = packBatch(
    heads.map(({ name, length, root }) => ({ origin: originOf({ host, name }), size: length, root: fromHex(root) })),
  );
  await saveBatch(db, { id, host, root: toHex(root), nodes, heads, tasks, now });
  return true;
}

export async function stamp({ db, settings, services, now }: Run, { batch, root }: Task): Promise<boolean> {
  const { tsaUrls, tsaRoots } = settings.anchoring;
  const { response, result } = await requestTimestamp(tsaUrls, fromHex(root), { tsaRoots }, services);
  await saveToken(db, batch, toBase64(response), result, now);
  return true;
}

export async function submit({ db, settings, services, now }: Run, { batch, root }: Task): Promise<boolean> {
  const { calendars, upgradeAfter } = settings.anchoring;
  await savePromise(
    db,
    batch,
    toBase64(await submitToCalendars(calendars, fromHex(root), services)),
    now + upgradeAfter,
  );
  return true;
}

export async function upgrade({ db, settings, services, now }: Run, { batch, ots, cutAt }: Task): Promise<boolean> {
  const { upgradeUrls, esploraUrl } = settings.anchoring;
  const bitcoin = esploraUrl === undefined ? undefined : esploraSource(esploraUrl, services);
  // Dropped only after one last try, whatever its outcome.
  const giveUp = async () => now - cutAt > GIVE_UP_AFTER && dropTask(db, batch, "upgrade");
  const upgraded = await upgradeProof(fromBase64(ots ?? "") ?? new Uint8Array(), upgradeUrls, bitcoin, services).catch(
    async (error) => {
      await giveUp();
      throw error;
    },
  );
  if (upgraded)
    await saveUpgrade(
      db,
      batch,
      toBase64(upgraded.proof),
      upgraded.header ? toHex(upgraded.header) : null,
      upgraded.result,
      now,
    );
  else await giveUp();
  return upgraded !== undefined;
}
