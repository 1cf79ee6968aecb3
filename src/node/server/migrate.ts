import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Miniflare } from "miniflare";
import { CocError } from "../../protocol/errors.js";

/** Applies each new migration together with its mark, in the table that wrangler uses for the same purpose. */
export async function applyMigrations(miniflare: Miniflare, folder: string): Promise<void> {
  const db = await miniflare.getD1Database("DB");
  await db.exec(
    "CREATE TABLE IF NOT EXISTS d1_migrations (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL)",
  );
  const applied = (await db.prepare("SELECT name FROM d1_migrations").raw<[string]>()).map(([name]) => name);
  const known = (await readdir(folder)).filter((name) => name.endsWith(".sql")).sort();
  if (applied.some((name) => !known.includes(name))) {
    throw new CocError(
      "io_error",
      "The data folder was written by a newer release. Upgrade coc-registry, or use another --data.",
    );
  }
  for (const name of known.filter((file) => !applied.includes(file))) {
    const sql = await readFile(join(folder, name), "utf8");
    await db.batch([db.prepare(sql), db.prepare("INSERT INTO d1_migrations (name) VALUES (?)").bind(name)]);
  }
}
