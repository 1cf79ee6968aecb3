import { chainOf, fileOf } from "../chain-flags.js";
import type { FileFlags } from "../define.js";
import { entries, type Result, row } from "../output.js";

export async function status(file: string | undefined, flags: FileFlags): Promise<Result> {
  const local = await chainOf({ file: file ?? fileOf(flags) }).status();
  const waiting = local.length - local.receipted;
  const standing =
    waiting > 0 ? `${entries(waiting)} to send` : waiting < 0 ? `${entries(-waiting)} to fetch` : "all sent";
  return {
    json: local,
    lines: [
      local.did,
      row("length", entries(local.length)),
      row("head", local.head_hash),
      row("visibility", local.visibility),
      row("registry", local.hosted_as ? standing : "none"),
    ],
  };
}

export async function tail(file: string | undefined, flags: FileFlags & { lines?: number }): Promise<Result> {
  const last = await chainOf({ file: file ?? fileOf(flags) }).tail(flags.lines);
  return {
    json: { entries: last },
    lines: last.map(
      ({ sequence, timestamp, event_type, data }) =>
        `${sequence}  ${timestamp}  ${event_type}  ${data ? JSON.stringify(data) : "(withheld)"}`,
    ),
  };
}
