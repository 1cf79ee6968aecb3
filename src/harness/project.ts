import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** A folder and those above it, nearest first. */
export function foldersAbove(folder: string): string[] {
  const here = resolve(folder);
  return dirname(here) === here ? [here] : [here, ...foldersAbove(dirname(here))];
}

export const gitRoot = (folder: string): string | undefined =>
  foldersAbove(folder).find((above) => existsSync(join(above, ".git")));

/** The project's name, so that all of its conversations, on any device, share a scope. */
export const sessionKey = (folder: string): string => basename(gitRoot(folder) ?? folder).normalize("NFC") || "root";
