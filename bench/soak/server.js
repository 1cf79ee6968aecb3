import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const COC = fileURLToPath(new URL("../../bin/coc.js", import.meta.url));
/** How long a start or an exit may take on a busy machine. */
const PATIENCE_MS = 60_000;

/** A process can end at any moment, and its /proc files with it. */
function orElse(fallback, read) {
  try {
    return read();
  } catch {
    return fallback;
  }
}
const proc = (pid, file) => orElse("", () => readFileSync(`/proc/${pid}/${file}`, "utf8"));
const residentMiB = (pid) => Number(/VmRSS:\s+(\d+)/.exec(proc(pid, "status"))?.[1] ?? 0) / 1024;

async function until(what, probe) {
  for (const end = Date.now() + PATIENCE_MS; !probe(); await sleep(10)) {
    if (Date.now() > end) throw new Error(`Gave up waiting for ${what}.`);
  }
}

/** Below the ephemeral range, so that no other program is handed the port between two starts. */
export async function steadyPort() {
  for (let tries = 0; tries < 20; tries++) {
    const port = 20_000 + Math.floor(Math.random() * 10_000);
    const probe = createServer().listen(port, "127.0.0.1");
    if (await once(probe, "listening").catch(() => false)) return new Promise((done) => probe.close(() => done(port)));
  }
  throw new Error("Found no free port.");
}

/** One `coc serve` after another, on one port and data folder. */
export class Server {
  up = false;
  /** Goes up at each kill. */
  life = 0;
  #child;
  #workerd;

  constructor(folder, port, variables) {
    this.port = port;
    this.data = join(folder, "data");
    this.log = openSync(join(folder, "server.log"), "a");
    this.settings = Object.entries(variables).flatMap(([name, value]) => ["--var", `${name}=${value}`]);
  }

  get running() {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  async start() {
    const args = [COC, "serve", "--json", "--port", String(this.port), "--data", this.data, ...this.settings];
    this.#child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", this.log] });
    let printed = "";
    this.#child.stdout.on("data", (text) => {
      printed += text;
    });
    await until("coc serve to start", () => /^\}/m.test(printed) || !this.running);
    this.info = orElse(undefined, () => JSON.parse(printed));
    if (!this.info?.url) throw new Error(`coc serve did not start: ${printed}`);
    const { pid } = this.#child;
    this.#workerd = readdirSync("/proc")
      .filter((id) => /^\d+$/.test(id))
      .map(Number)
      .find((id) => proc(id, "stat").includes("(workerd)") && proc(id, "status").includes(`PPid:\t${pid}\n`));
    if (!this.#workerd) throw new Error("coc serve has no workerd.");
    this.up = true;
  }

  /** Whichever of the two is killed, the product must end the other. */
  async kill(target, signal = "SIGKILL") {
    if (!this.running) throw new Error("coc serve exited though nothing killed it. See server.log.");
    this.up = false;
    this.life++;
    process.kill(target === "workerd" ? this.#workerd : this.#child.pid, signal);
    await until(`both processes to end after ${signal} to ${target}`, () => {
      return !this.running && residentMiB(this.#workerd) === 0;
    });
  }

  abandon() {
    this.#child?.kill("SIGKILL");
  }

  memory() {
    return { server: residentMiB(this.#child.pid), workerd: residentMiB(this.#workerd) };
  }

  /** workerd holds an object's database open for exactly as long as the object is in memory. */
  objectsInMemory() {
    const folder = `/proc/${this.#workerd}/fd`;
    const files = orElse([], () => readdirSync(folder)).map((fd) => orElse("", () => readlinkSync(join(folder, fd))));
    return new Set(files.filter((file) => /AgentChain\/[0-9a-f]{64}\.sqlite$/.test(file)));
  }
}
