import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { CocError, hasCode } from "../../protocol/errors.js";
import { SecretKey } from "../../protocol/keys.js";
import { SECOND } from "../../protocol/time.js";
import { makeFolder, replaceFile } from "../durable-file.js";
import { PRIVATE_FOLDER } from "../file-keyring.js";
import { acquireLock } from "../file-lock.js";
import { ifExists } from "../io-error.js";
import { readKeyFile, writeKeyFile } from "../key-files.js";

const FORMAT = "coc-data/v1";

/** Two registries on one folder would each take appends that the other does not see. */
export async function claimDataFolder(folder: string): Promise<() => void> {
  await makeFolder(folder, PRIVATE_FOLDER);
  return acquireLock(join(folder, "serve.lock"), { patience: 2 * SECOND }).catch((error) => {
    if (!hasCode(error, "io_error") || !error.message.startsWith("Another")) throw error;
    throw new CocError("io_error", `Another "coc serve" is using ${folder}. Stop it, or give this one its own --data.`);
  });
}

export async function registryKeyIn(folder: string): Promise<SecretKey> {
  const path = join(folder, "registry-key.json");
  if (!(await ifExists(stat(path)))) await writeKeyFile(path, await SecretKey.generate());
  return readKeyFile(path);
}

/** The address under which the folder was first served. Every DID in it names that address. */
export async function firstPublicUrl(folder: string, publicUrl: string): Promise<string> {
  const path = join(folder, "registry.json");
  const text = await ifExists(readFile(path, "utf8"));
  if (text === undefined) {
    await replaceFile(path, `${JSON.stringify({ format: FORMAT, public_url: publicUrl })}\n`);
    return publicUrl;
  }
  const stored = JSON.parse(text);
  if (stored.format === FORMAT) return stored.public_url;
  throw new CocError(
    "io_error",
    `${folder} was written by a newer release. Upgrade coc-registry, or use another --data.`,
  );
}
