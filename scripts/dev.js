// Runs "wrangler dev", after giving it what a deployment has: settings, a key and the D1 schema.

import { execFileSync, spawn } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { SecretKey } from "../dist/index.js";
import { OFFLINE } from "./offline.js";

if (!existsSync(".dev.vars")) {
  const settings = {
    PUBLIC_URL: "http://localhost:8787",
    REGISTRATION: "open",
    TSA_URLS: "",
    OTS_CALENDARS: "",
    OTS_UPGRADE_URLS: "",
    ESPLORA_URL: "",
    REGISTRY_KEY: (await SecretKey.generate()).reveal(),
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(".dev.vars", lines.join(""), { mode: 0o600 });
}

const wrangler = "node_modules/wrangler/bin/wrangler.js";
const env = { ...process.env, ...OFFLINE };
execFileSync(process.execPath, [wrangler, "d1", "migrations", "apply", "DB", "--local"], {
  env,
  stdio: ["ignore", 2, 2],
});
const dev = spawn(process.execPath, [wrangler, "dev", ...process.argv.slice(2)], { env, stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => dev.kill(signal));
dev.on("exit", (code) => process.exit(code ?? 0));
