import { chainOf, fileOf } from "../chain-flags.js";
import type { FileFlags } from "../define.js";
import { entries, type Result, row } from "../output.js";

export async function status(file: string | undefined, flags: FileFlags): Promise<Result> {
  const local = await chainOf({ file: file ?? fileOf(flags) }).status();
  const waiting = local.length - local.receipted;
  const standing = {
    unhosted: "none",
    synced: "all sent",
    ahead: `${entries(Math.max(waiting, 0))} to send`,
    behind: `${entries(-waiting)} or more to fetch: run "coc sync"`,
    diverged: 'this copy has diverged from it: run "coc sync --rebase"',
  }[local.standing];
  return {
    json: local,
    lines: [
      local.did,
      row("length", entries(local.length)),
      row("head", local.head_hash),
      row("sends as", local.visibility),
      row("registry", standing),
      local.torn && row("warning", "The last line is torn. The next write moves it aside."),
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
