import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "./agent.js";

/** Each kill costs a request one try, so only a registry that never recovers uses these up. */
const MAX_TRIES = 50;
/** workerd drops an object after 10 idle seconds, which start once its outbox is empty. */
const NAP_MS = 14_000;

/** Sends entries on `head`, resending until there is an answer. Returns the head that the registry then has. */
async function append({ client, journal }, agent, head, notes, racing) {
  const entries = [];
  for (const note of notes) {
    entries.push(agent.entry(head.length + entries.length, entries.at(-1)?.entry_hash ?? head.head_hash, note));
  }
  const body = entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
  const headers = head.length > 0 ? { "if-match": `"${head.head_hash}"` } : {};
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const reply = await client.call(`${agent.path}/entries`, { headers, body, mayGive: racing ? 412 : undefined });
    if (reply.status === 0 || reply.status === 503) {
      journal.count("appends resent");
      await sleep(100);
      continue;
    }
    if (!reply.ok && reply.status !== 412) break;
    const answer = JSON.parse(reply.text);
    if (!reply.ok) {
      journal.count("races lost with 412");
      return answer;
    }
    const { checkpoint } = answer;
    journal.record("ack", {
      name: agent.name,
      from: head.length,
      count: notes.length,
      sha256: sha256(body),
      checkpoint,
    });
    journal.count(notes.length > 1 ? "bulk appends" : "single appends");
    if (reply.status === 200) journal.count("resent appends that were stored already");
    if (reply.duringOutage) journal.count("appends while D1 was down");
    agent.length = Math.max(agent.length, answer.length);
    return answer;
  }
  throw new Error(`${agent.name} could not append at ${head.length}.`);
}

export const register = (soak, agent) => append(soak, agent, { length: 0, head_hash: "0".repeat(64) }, [""], false);

/** A `racing` writer shares its chain with another. A `napping` one pauses until its object is evicted. */
export async function write(soak, agent, start, random, { racing = false, napping = false }) {
  const { server } = soak;
  for (let head = start; !soak.over; ) {
    const count = random.chance(0.08) ? random.between(2, random.chance(0.03) ? 500 : 40) : 1;
    const notes = Array.from({ length: count }, () => `${random.between(0, 2 ** 31)} `.padEnd(290, "tide "));
    head = await append(soak, agent, head, notes, racing);
    const [life, end] = [server.life, Date.now() + NAP_MS];
    await sleep(random.between(50, 700));
    while (napping && Date.now() < end && server.life === life && !soak.over) await sleep(100);
  }
}
