import { chainOf } from "../chain-flags.js";
import type { FileFlags } from "../define.js";
import { entries, number, type Result } from "../output.js";

export async function sync(flags: FileFlags & { anchorNotes: boolean }): Promise<Result> {
  const result = await chainOf(flags).sync({ noteAnchors: flags.anchorNotes });
  const moved = [
    result.pushed > 0 && `sent ${number(result.pushed)}`,
    result.pulled > 0 && `fetched ${number(result.pulled)}`,
  ];
  const how = moved.filter(Boolean).join(", ") || "nothing new";
  return {
    json: result,
    lines: [
      `In sync (${how}): the registry signed for ${entries(result.length)} of ${result.did}`,
      result.noted !== undefined &&
        `Noted the latest anchor in the chain, as ${entries(result.noted)} of type EXTERNAL_ANCHOR.`,
    ],
  };
}
