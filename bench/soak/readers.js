import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "./agent.js";

const MAX_DOWNLOAD_LINES = 2_000;
const DAWDLE_MS = 40;

async function download({ client, journal }, agent, random, dawdle) {
  const from = random.between(0, agent.length - 1);
  const count = random.between(1, Math.min(agent.length - from, MAX_DOWNLOAD_LINES));
  const path = `${agent.path}/chain.jsonl?from=${from}&to=${from + count - 1}`;
  const { ok, text } = await client.call(path, { ...agent.asReader, dawdle });
  if (!ok) return;
  journal.record("download", { name: agent.name, from, count, sha256: sha256(text) });
  journal.count(dawdle ? "slow downloads" : "downloads");
}

async function checkpoint({ client, journal }, { name, path, length }) {
  const { ok, text } = await client.call(`${path}/checkpoint`);
  if (ok) journal.record("checkpoint", { name, at_least: length, checkpoint: text });
}

async function proof({ client, journal }, agent, random) {
  const sequence = random.between(0, agent.length - 1);
  const { ok, text } = await client.call(`${agent.path}/proofs/${sequence}`, { ...agent.asReader, needsD1: true });
  if (ok) journal.record("proof", { name: agent.name, sequence, bundle: JSON.parse(text) });
}

async function summary({ client, journal }, { name, path }) {
  const { ok, text } = await client.call(path, { needsD1: true });
  if (ok) journal.record("status", { name, status: JSON.parse(text).status });
}

async function didDocument({ client, journal }, agent) {
  const { ok, text, duringOutage } = await client.call(`${agent.path}/did.json`);
  if (ok && !text.includes(agent.publicKey)) journal.problem(`The did.json of ${agent.name} lacks its key`);
  if (ok && duringOutage) journal.count("did.json reads while D1 was down");
}

const READS = [didDocument, proof, checkpoint, summary, download];

export async function read(soak, agents, random, { slow }) {
  for (let turn = random.between(0, READS.length); !soak.over; turn++) {
    if (slow) await download(soak, random.pick(agents), random, DAWDLE_MS);
    else await READS[turn % READS.length](soak, random.pick(agents), random);
    await sleep(random.between(100, slow ? 2_000 : 400));
  }
}
