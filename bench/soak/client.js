import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

/** A request that takes this long has hung, which is a fault. */
const HUNG_MS = 60_000;
/** A shorter idle time than workerd's, so that it never closes a socket as we write to it. */
const pool = new Agent({ keepAlive: true, timeout: 2_000 });

/** Plain HTTP to the server under test. Any failure that no injected fault explains is noted as a problem. */
export class Client {
  appendsInFlight = 0;

  constructor(server, d1, journal) {
    Object.assign(this, { server, d1, journal });
  }

  /** Gives `{ status, text, duringOutage }`, with status 0 if the server was killed. `dawdle` slows the reading. */
  async call(path, { needsD1 = false, ...options } = {}) {
    const { server, d1, journal } = this;
    for (const end = Date.now() + HUNG_MS; !server.up && Date.now() < end; ) await sleep(20);
    if (!server.up) throw new Error("The server did not come back.");
    const [life, changes, wasHealthy] = [server.life, d1.changes, d1.state === "up"];
    const route = path.replace(/\?.*/, "").replace(/\d+/g, "N");
    const reply = await this.#exchange(path, options).catch((error) => {
      if (server.life === life) journal.problem(`${route} broke off with no kill: ${error.message}`);
      return { status: 0, text: "" };
    });
    const steady = d1.changes === changes;
    if (reply.status === 503 && needsD1 && !(wasHealthy && steady)) {
      journal.count("503s while D1 was down");
      if (!reply.headers["retry-after"]) journal.problem(`${route} gave 503 with no Retry-After`);
    } else if (reply.status >= 300 && reply.status !== options.mayGive) {
      journal.problem(`${route} gave ${reply.status} with D1 ${d1.state}: ${reply.text}`);
    }
    return { ...reply, ok: reply.status === 200 || reply.status === 201, duringOutage: steady && d1.state === "down" };
  }

  async #exchange(path, { headers, body, dawdle }) {
    const target = { host: "127.0.0.1", port: this.server.port, path, agent: pool };
    const options = { ...target, method: body ? "POST" : "GET", headers, signal: AbortSignal.timeout(HUNG_MS) };
    if (body) this.appendsInFlight++;
    try {
      const response = await new Promise((settle, fail) => request(options, settle).on("error", fail).end(body));
      const chunks = [];
      for await (const chunk of response) {
        chunks.push(chunk);
        if (dawdle) await sleep(dawdle);
      }
      return { status: response.statusCode, headers: response.headers, text: Buffer.concat(chunks).toString() };
    } finally {
      if (body) this.appendsInFlight--;
    }
  }
}
