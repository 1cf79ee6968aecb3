import type { Entry } from "../protocol/entry.js";
import { CocError, quote } from "../protocol/errors.js";
import { EVENT_TYPES, isKnownType } from "../protocol/events.js";
import { type ChainContext, hostedDid } from "./context.js";
import type { LocalLog } from "./local-log.js";
import { receiptedSize } from "./standing.js";
import { canonicalData, type EntryData, Writer } from "./writer.js";

/** Runs `build` under the lock, and appends what it built, or nothing if it throws. */
export function write<T>(context: ChainContext, build: (writer: Writer, log: LocalLog) => Promise<T>): Promise<T> {
  return context.withLog(async (log) => {
    const profile = await context.profile(log.index);
    const signed = receiptedSize(profile.hostings[hostedDid(log.index, profile) ?? ""]);
    if (signed > log.length) {
      context.options.onNotice?.(
        `This copy has ${log.length} entries, but the registry has signed for ${signed}. Run "coc sync --rebase" to put what you add after them.`,
      );
    }
    const writer = new Writer(context, log.index, profile.visibility);
    const result = await build(writer, log);
    await log.append(writer.steps);
    return result;
  });
}

export async function addEntry(context: ChainContext, type: string, data: EntryData): Promise<Entry> {
  await checkAddable(context, type);
  if (type === "MIGRATION" && !/^did:[a-z0-9]+:\S+$/.test(String(JSON.parse(canonicalData(data)).new_did))) {
    throw new CocError(
      "usage",
      'A MIGRATION renames the agent for good, so its new_did must be a DID. Run "coc migrate".',
    );
  }
  return write(context, (writer) => writer.add(type, data));
}

/** An entry that the registry refuses would block every later one, so its type is checked first. */
export async function checkAddable(context: ChainContext, type: string): Promise<void> {
  if (type === "KEY_ROTATION") throw new CocError("usage", 'A rotation needs its keys stored first. Run "coc rotate".');
  if (isKnownType(type)) return;
  const index = await context.index();
  const profile = await context.profile(index);
  const did = hostedDid(index, profile);
  if (did && profile.hostings[did]?.extraTypes?.includes(type)) return;
  const health = did
    ? await context
        .registryAt(did, profile)
        .health()
        .catch(() => undefined)
    : undefined;
  const extraTypes = Array.isArray(health?.extra_event_types) ? health.extra_event_types.map(String) : [];
  if (did && extraTypes.includes(type)) return context.updateHosting(index, did, { extraTypes });
  throw new CocError(
    "unknown_event_type",
    `${quote(type)} is not an event type. Use one of ${[...EVENT_TYPES, ...extraTypes].join(", ")}.`,
  );
}
