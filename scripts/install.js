// Lets "npm start" and "npm test" work in a fresh clone: installs the dependencies if they are missing or stale.

import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";

const changed = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changed("node_modules/.package-lock.json") + 1000 < changed("package-lock.json")) {
  console.error("Installing dependencies…");
  const { status } = spawnSync("npm ci --include=dev --ignore-scripts", { shell: true, stdio: ["ignore", 2, 2] });
  process.exit(status ?? 1);
}
