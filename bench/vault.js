import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { duration, report, sideBySide, timed } from "./measure.js";
import { COC } from "./servers.js";

const CLUSTER = "= Domain/Notes";

/** Sixty words, a few of them common and most of them rare, as in prose. */
const prose = (seed) =>
  Array.from({ length: 60 }, (_, at) => `w${Math.floor(5000 ** (((seed * 61 + at) * 0.618034) % 1))}`).join(" ");

/** Every node is in one cluster, which is the hardest case. */
async function serve(folder, count) {
  const home = mkdtempSync(join(folder, "vault-"));
  const root = join(home, "vault");
  for (const path of ["= Scope", CLUSTER]) mkdirSync(join(root, path), { recursive: true });
  for (let n = 0; n < count; n++) {
    const time = "2026-01-01 00:00 (KST)";
    const id = `260101-0000-${n.toString(36).padStart(4, "0")}`;
    const fields = { id, created: time, updated: time, author: "agent", drafter: "agent", summary: `Note ${n}` };
    const header = Object.entries(fields).map(([key, value]) => `${key}: "${value}"\n`);
    writeFileSync(join(root, CLUSTER, `Note ${n}.md`), `---\n${header.join("")}---\n\n${prose(n)}\n`);
  }
  const client = new Client({ name: "bench", version: "1" });
  const [args, env] = [[COC, "mcp", "--vault", root], { COC_HOME: join(home, "home") }];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, cwd: home }));
  return client;
}

const CALLS = {
  // Every node has the word "note".
  search: (n) => ({ query: `note w${n + 1} w${7 * n + 100}` }),
  create_node: (n) => ({
    title: `New ${n}`,
    summary: "A new note",
    body: `${prose(n)} [[Note ${n}]]`,
    drafter: "agent",
    space: CLUSTER,
  }),
  update_node: (n) => ({ name: `Note ${n}`, summary: "A changed note" }),
};

export async function vault({ folder }) {
  const clients = [];
  try {
    for (const count of [10_000, 1000]) clients.push(await serve(folder, count));
    for (const [name, input] of Object.entries(CALLS)) {
      let round = 0;
      const measures = clients.map(
        (client) => (n) =>
          timed(async () => {
            const { structuredContent: result } = await client.callTool({ name, arguments: input(n) });
            if (!result.ok || result.results?.length === 0) throw new Error(`${name}: ${JSON.stringify(result)}`);
          }),
      );
      const [large, small] = await sideBySide(measures, { rounds: 101, warmUp: 10, prepare: () => round++ });
      report(`vault ${name}, 10,000 nodes against 1,000`, duration(large), duration(small), large / small, { most: 3 });
    }
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
}
