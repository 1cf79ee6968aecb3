import { randomUUID } from "node:crypto";
import { link, mkdir, open, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { using } from "./io-error.js";

export type Content = string | Uint8Array | AsyncIterable<Uint8Array | string>;

export const PRIVATE_FILE = 0o600;

/** A new name is durable only once its folder is. Windows cannot open a folder, and needs no such step. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(folder, "r");
  await handle.sync().finally(() => handle.close());
}

export async function makeFolder(folder: string, mode?: number): Promise<void> {
  const path = resolve(folder);
  const first = await using(folder, () => mkdir(path, { recursive: true, mode }));
  if (first === undefined) return;
  for (let made = path; made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
}

/** A crash leaves the old file or the new one, and at worst a hidden `.tmp` file beside it. */
function writeThen(
  path: string,
  content: Content,
  mode: number | undefined,
  place: (draft: string) => Promise<void>,
): Promise<void> {
  return using(path, async () => {
    const draft = join(dirname(path), `.${basename(path).slice(0, 40)}.${randomUUID()}.tmp`);
    try {
      const handle = await open(draft, "wx", mode);
      await writeFile(handle, content)
        .then(() => handle.sync())
        .finally(() => handle.close());
      await place(draft);
    } finally {
      await rm(draft, { force: true });
    }
    await syncFolder(dirname(path));
  });
}

/** `check` sees the finished draft, and keeps it from its place by throwing. */
export function replaceFile(
  path: string,
  content: Content,
  mode?: number,
  check?: (draft: string) => Promise<void>,
): Promise<void> {
  return writeThen(path, content, mode, async (draft) => {
    await check?.(draft);
    await rename(draft, path);
  });
}

/** Fails if the file exists: unlike a rename, a link never replaces. */
export function createFile(path: string, content: Content, mode?: number): Promise<void> {
  return writeThen(path, content, mode, (draft) =>
    link(draft, path).catch(async (error) => {
      if (error.code === "EEXIST") throw error;
      // FAT, as on a stick that takes a key off the machine, has no links. The name is claimed first instead.
      await (await open(path, "wx", mode)).close();
      await rename(draft, path);
    }),
  );
}
