// Deploys or upgrades the registry that wrangler.toml describes. It may be repeated, and never replaces a secret.

import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { experimental_readRawConfig as readConfig } from "wrangler";
import { SecretKey } from "../dist/index.js";

const CONFIG = "wrangler.toml";
const WRANGLER = "node_modules/wrangler/bin/wrangler.js";

function wrangler(args, { input, capture } = {}) {
  const command = `wrangler ${args.join(" ")}`;
  console.log(`$ ${command}`);
  const { status, stdout } = spawnSync(process.execPath, [WRANGLER, ...args], {
    input,
    encoding: "utf8",
    stdio: [input === undefined ? "inherit" : "pipe", capture ? "pipe" : "inherit", "inherit"],
    // The banner would come before the JSON.
    env: { ...process.env, WRANGLER_HIDE_BANNER: "true" },
  });
  if (status !== 0) throw new Error(`"${command}" failed. Fix the cause above, and deploy again.`);
  return stdout;
}

function listed(args) {
  const text = wrangler(args, { capture: true });
  try {
    return [...JSON.parse(text)];
  } catch {
    throw new Error(`"wrangler ${args.join(" ")}" printed no JSON list. Run "npx wrangler login", and deploy again.`);
  }
}

/** wrangler migrates a remote database only if the configuration has its id. */
function databaseStep(name) {
  const list = ["d1", "list", "--json"];
  const create = ["d1", "create", name, "--no-update-config"];
  const find = () => listed(list).find((database) => database.name === name)?.uuid;
  return {
    says: `wrangler ${create.join(" ")}, unless it exists; then write its database_id into ${CONFIG}`,
    run() {
      let id = find();
      if (!id) {
        wrangler(create);
        id = find();
      }
      if (!id) throw new Error(`The database ${name} is not listed yet. Deploy again.`);
      const text = readFileSync(CONFIG, "utf8");
      writeFileSync(CONFIG, text.replace(/^[ \t]*database_name\s*=.*(\r?\n)/m, `database_id = "${id}"$1$&`));
    },
  };
}

const commandStep = (...args) => ({ says: `wrangler ${args.join(" ")}`, run: () => wrangler(args) });

function secretsStep(names) {
  return {
    says: `wrangler secret put, from the environment, for each of ${names.join(" and ")} that the Worker lacks`,
    run() {
      const held = listed(["secret", "list", "--format", "json"]).map(({ name }) => name);
      for (const name of names) {
        const input = process.env[name]?.trim();
        if (held.includes(name)) console.log(`${name} is already set, and is kept.`);
        else if (input) wrangler(["secret", "put", name], { input });
        else
          throw new Error(`The Worker has no ${name}, and answers 503. Set it in the environment, and deploy again.`);
      }
    },
  };
}

function hostOf(address) {
  const host = /^https:\/\/((?:[a-z0-9-]+\.)+[a-z][a-z0-9-]*)\/?$/.exec(address)?.[1];
  if (host) return host;
  throw new Error(`Set PUBLIC_URL in ${CONFIG} to https://<your host name>, in lower case, with no port or path.`);
}

async function deploy() {
  const { values } = parseArgs({ options: { "dry-run": { type: "boolean" } } });
  const { vars = {}, d1_databases = [] } = readConfig({ config: CONFIG }).rawConfig;
  const host = hostOf(vars.PUBLIC_URL);
  const database = d1_databases.find(({ binding }) => binding === "DB");
  if (!database?.database_name) throw new Error(`${CONFIG} needs a D1 binding named DB, with a database_name.`);
  if (process.env.REGISTRY_KEY) {
    await SecretKey.parse(process.env.REGISTRY_KEY.trim()).catch(({ message }) => {
      throw new Error(`REGISTRY_KEY: ${message}`);
    });
  }
  const steps = [
    ...(database.database_id ? [] : [databaseStep(database.database_name)]),
    // The schema goes first, so that new code never meets an old one.
    commandStep("d1", "migrations", "apply", "DB", "--remote"),
    commandStep("deploy", ...(host.endsWith(".workers.dev") ? [] : ["--domain", host])),
    secretsStep(["REGISTRY_KEY", ...(vars.REGISTRATION === "open" ? [] : ["REGISTRATION_TOKEN"])]),
  ];
  for (const [index, step] of steps.entries()) {
    console.log(`${index + 1}. ${step.says}`);
    if (!values["dry-run"]) step.run();
  }
  console.log(values["dry-run"] ? "Nothing was done." : `Next: npm run check-registry -- https://${host}`);
}

await deploy().catch(({ message }) => {
  console.error(message);
  process.exitCode = 1;
});
