import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { afterAll } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const COC = join(ROOT, "bin/coc.js");

const cleanups = [];
afterAll(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** Runs after the file's last test, in reverse order. */
export const later = (cleanup) => cleanups.push(cleanup);

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "coc-test-"));
  later(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The developer's own COC_ settings must not reach a test. */
export const cleanEnv = () =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("COC_")));

/** Starts a program. `done` gives `{ code, stdout, stderr }`. */
export function start(program, args, { input, env, ...options } = {}) {
  const child = spawn(program, args, { ...options, env: { ...cleanEnv(), ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  return { child, output, done: once(child, "close").then(([code]) => ({ code, ...output })) };
}

export const run = (program, args, options) => start(program, args, options).done;

/** Like `run`, but a failure throws, and the result is standard output. */
export async function succeed(program, args, options) {
  const { code, stdout, stderr } = await run(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} exited ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** An operator's machine: a working folder and a COC_HOME of its own. */
export class Desk {
  folder = scratch();

  constructor(env = {}) {
    this.env = { COC_HOME: this.path("home"), ...env };
  }

  get home() {
    return this.env.COC_HOME;
  }

  path(name = "chain.jsonl") {
    return join(this.folder, name);
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  write(name, content) {
    writeFileSync(this.path(name), content);
  }

  entries(name) {
    return this.read(name).trim().split("\n").map(JSON.parse);
  }

  /** `coc("add", "learn", "x")`, with an optional last `{ input, env }`. */
  start(...args) {
    const options = typeof args.at(-1) === "object" ? args.pop() : {};
    return start(process.execPath, [COC, ...args], {
      ...options,
      cwd: this.folder,
      env: { ...this.env, ...options.env },
    });
  }

  coc(...args) {
    return this.start(...args).done;
  }

  /** Runs with --json, and returns the object with the exit code as `exit`. */
  async json(...args) {
    const { code, stdout } = await this.coc("--json", ...args);
    return { ...JSON.parse(stdout), exit: code };
  }

  /** Like `json`, but a failure throws. */
  async ok(...args) {
    const result = await this.json(...args);
    if (result.exit !== 0) throw new Error(`coc ${args.join(" ")}: ${JSON.stringify(result)}`);
    return result;
  }
}

/** Polls until `probe` gives something truthy. The test's own time-out is the only limit. */
export async function eventually(probe) {
  for (;;) {
    const value = await probe();
    if (value) return value;
    await sleep(100);
  }
}

/** Waits for a started program to print something, and fails if it exits first. */
export function printed({ child, output }, pattern) {
  return eventually(() => {
    const match = pattern.exec(output.stdout);
    if (!match && child.exitCode !== null)
      throw new Error(`It exited ${child.exitCode}:\n${output.stdout}${output.stderr}`);
    return match;
  });
}

/**
 * A real `coc serve`. The result has the fields of its --json output. It anchors only if `vars` sets an interval, since
 * `coc sync` notes an anchor in the chain, and whether one has come by then depends on the machine's speed.
 */
export async function startRegistry({ data = scratch(), port = 0, vars = {}, args = [] } = {}) {
  const settings = Object.entries(vars).flatMap(([name, value]) => ["--var", `${name}=${value}`]);
  if (vars.ANCHOR_INTERVAL_SECONDS === undefined) settings.push("--tick", "86400");
  const server = start(process.execPath, [
    COC,
    "serve",
    "--json",
    "--port",
    String(port),
    "--data",
    data,
    ...settings,
    ...args,
  ]);
  const stop = (signal = "SIGTERM") => server.child.kill(signal) && server.done;
  later(stop);
  const info = JSON.parse((await printed(server, /^\{.*^\}/ms))[0]);
  const get = async (path, init) => (await fetch(info.url + path, init)).json();
  return { ...info, ...server, port: Number(new URL(info.url).port), stop, get };
}
