import { readKeyFile } from "../../node/key-files.js";
import { chainOf, required } from "../chain-flags.js";
import type { FileFlags } from "../define.js";
import { type Result, row } from "../output.js";
import { added } from "./add.js";
import { type NewChainFlags, NextKeyPlace, newChainOf } from "./init.js";

export async function fork(flags: NewChainFlags & { out?: string }): Promise<Result> {
  const nextKey = new NextKeyPlace(flags.nextKeyOut);
  const wanted = newChainOf(flags, nextKey);
  const file = flags.out ?? `${wanted.agent}.jsonl`;
  const status = await (await chainOf(flags).fork(file, wanted)).status();
  return {
    json: { ...status, file, next_key_file: nextKey.path },
    lines: [`Forked ${status.did}`, row("chain", file), ...nextKey.lines()],
  };
}

export async function migrate(
  flags: FileFlags & { registry?: string; agent?: string; reason?: string },
): Promise<Result> {
  const did = await chainOf(flags).migrate({ ...flags, registry: required(flags.registry, "--registry URL") });
  return { json: { did }, lines: [`The agent is now ${did}`] };
}

export async function transfer(
  flags: FileFlags & { to?: string; operatorKey?: string; reason?: string },
): Promise<Result> {
  const to = required(flags.to, "--to DID");
  const operatorKey = await readKeyFile(required(flags.operatorKey, "--operator-key FILE"));
  const { json, lines } = added(await chainOf(flags).transfer({ to, operatorKey, reason: flags.reason }));
  return {
    json,
    lines: [
      ...lines,
      'Sync, and hand over the chain and its two keys. The new operator then runs "coc rotate" twice, to be rid of both.',
    ],
  };
}
