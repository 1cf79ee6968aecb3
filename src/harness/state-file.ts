import { readFile } from "node:fs/promises";
import { PRIVATE_FILE, replaceFile } from "../node/durable-file.js";
import { ifExists } from "../node/io-error.js";
import { CocError } from "../protocol/errors.js";
import { objectIn } from "./event.js";

export async function readState<T>(path: string, format: string): Promise<T | undefined> {
  const text = await ifExists(readFile(path, "utf8"));
  if (text === undefined) return undefined;
  const state = objectIn(text);
  if (state.format === format) return state as T;
  throw new CocError("io_error", `${path} is not in the format ${format}. Upgrade coc, or move the file away.`);
}

export const writeState = (path: string, format: string, state: object): Promise<void> =>
  replaceFile(path, JSON.stringify({ format, ...state }), PRIVATE_FILE);
