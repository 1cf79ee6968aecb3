// An agent that keeps a chain. Each run is one session, and leaves a proof of what it learned in proof.json.
// In a clone, with "npm start" running:
//   npx esbuild examples/agent.ts | node --input-type=module - http://localhost:8787 alex

import { existsSync, writeFileSync } from "node:fs";
import { initChain, openChain } from "coc-registry/node";

const [registry = "http://localhost:8787", agent = "alex"] = process.argv.slice(2);
const file = "chain.jsonl";
const chain = existsSync(file) ? await openChain(file) : await initChain(file, { agent, registry });

// The state is hashed at each end of a session, so a change between two sessions shows in the chain.
const state = { role: "tide watcher" };
const learned = await chain.withSession({ state }, () => chain.add("KNOWLEDGE_ADD", { topic: "tides" }));
await chain.sync();

writeFileSync("proof.json", JSON.stringify(await chain.prove([learned.sequence])));
console.log(`${learned.agent_id} learned of tides in entry ${learned.sequence}. The proof is in proof.json.`);
