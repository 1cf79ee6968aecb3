// Past some megabytes, a second thread checks lines ahead of the state machine. No verdict may depend on that.

import { beforeAll, expect, test, vi } from "vitest";
import { useNativeCrypto } from "../../src/node/native-crypto.js";
import * as packageFiles from "../../src/node/package-file.js";
import { fileChunks } from "../../src/node/read-file.js";
import { lineWith, parseEntry } from "../../src/protocol/entry.js";
import { usePrimitives } from "../../src/protocol/primitives.js";
import { verifyObserved } from "../../src/protocol/verify-chain.js";
import { TestAgent } from "../support/agent.js";
import { Desk } from "../support/cli.js";

vi.mock("node:os", async (original) => ({ ...(await original()), availableParallelism: () => 2 }));

const LENGTH = 900;
let agent, late;

beforeAll(async () => {
  useNativeCrypto();
  agent = await TestAgent.create();
  for (let sequence = 1; sequence < LENGTH; sequence++) {
    // The first ten bring the size at which the helper starts, and entry 600 is too long to be sent to it.
    const text = sequence <= 10 || sequence === 600 ? "tide ".repeat(180_000) : "tide é ".repeat(250);
    if (sequence === 400) await agent.rotate();
    else if (sequence % 50 === 0) await agent.add("SESSION_END", { text, next_session_commitment: "a" });
    else if (sequence % 50 === 1) await agent.add("SESSION_START", { text, bootstrap_verification: "b" });
    else await agent.add("DECISION", { text, sequence });
  }
  // Faults go in the middle of a batch that the helper takes.
  const { helped } = await pass(agent.text());
  late = helped.find((sequence, index) => sequence > 800 && helped[index - 5] + 10 === helped[index + 5]);
});

async function pass(text, { alone = false, quick = true } = {}) {
  useNativeCrypto();
  if (alone) usePrimitives({ checkAhead: (batches) => batches });
  const [entries, helped] = [[], []];
  const report = await verifyObserved(text, { quick }, ({ entry }, { known }) => {
    entries.push(JSON.stringify(entry));
    if (known) helped.push(entry.sequence);
  });
  return { report, entries: entries.join("\n"), helped };
}

async function bothWays(text) {
  const [shared, alone] = [await pass(text), await pass(text, { alone: true })];
  expect(shared.report).toEqual(alone.report);
  expect(shared.entries === alone.entries).toBe(true);
  return shared;
}

const edited = (edit) => agent.lines.with(late, edit(agent.lines[late])).join("\n");

test("the helper takes most of a long chain, and the entries are the same", async () => {
  const respelled = (line) => line.replace(/\{("sequence": \d+), ("text": "[^"]*")\}/, "{$2 ,$1}");
  const lines = agent.lines.map((line, at) => (at % 50 === 27 ? lineWith(parseEntry(line)) : respelled(line)));
  expect(lines[802]).not.toBe(agent.lines[802]);
  const { report, helped } = await bothWays(lines.join("\r\n"));
  expect(report).toMatchObject({ valid: true, entries: LENGTH, withheld: 18, sessions: { mismatches: 16 } });
  expect(helped.length).toBeGreaterThan(LENGTH / 2);
});

test.each([
  ["changed data", () => edited((line) => line.replace("tide", "ebbs")), "data_hash_mismatch"],
  ["a changed time", () => edited((line) => line.replace("2026", "2025")), "entry_hash_mismatch"],
  ["broken data", () => edited((line) => line.replace('"text"', "'text'")), "invalid_json"],
  ["a missing entry", () => edited(() => ""), "bad_sequence"],
  ["a stripped signature", () => edited((line) => line.replace(/, "signature": "\w+"/, "")), "bad_signature"],
  ["a torn line", () => agent.text(0, late + 1).slice(0, -50), "torn_line"],
  [
    "a byte that is no UTF-8",
    () => Buffer.concat([Buffer.from(agent.text(0, late)), Buffer.of(0xff, 0x20, 0x20, 0x20)]),
    "invalid_json",
  ],
])("%s is found at its place", async (_, make, code) => {
  const { report } = await bothWays(make());
  expect(report).toMatchObject({ entries: late, errors: [{ code, sequence: late }] });
});

test("there is no helper while every signature is checked, or where it cannot start", async () => {
  const unaided = { report: { valid: true, entries: LENGTH }, helped: [] };
  expect(await pass(agent.text(), { quick: false })).toMatchObject(unaided);
  const missing = vi.spyOn(packageFiles, "packageFile").mockReturnValue("/no/such/helper.js");
  expect(await pass(agent.text()).finally(() => missing.mockRestore())).toMatchObject(unaided);
});

test("a file is read ahead, but a stream that stalls after a fault gets its verdict", async () => {
  const desk = new Desk();
  desk.write("chain.jsonl", agent.text());
  expect((await pass(fileChunks(desk.path()))).helped).toContain(late);
  async function* stalling() {
    yield Buffer.from(`${agent.text(0, late)}${agent.lines[late].replace("tide", "ebbs")}\n`);
    await new Promise(() => {});
  }
  expect((await pass(stalling())).report.errors).toMatchObject([{ code: "data_hash_mismatch", sequence: late }]);
});

test("however lines are padded, only a few are read ahead", async () => {
  useNativeCrypto();
  const padding = " ".repeat(1 << 20);
  const text = agent.text(0, 20) + agent.lines.slice(20, 40).join(`${padding}\n`);
  let [read, before, furthest] = [0, 0, 0];
  const tap = (bytes) => {
    read += bytes.length;
  };
  await verifyObserved(text, { quick: true, tap }, ({ entry }) => {
    if (entry.sequence === 19) before = Buffer.byteLength(agent.text(0, 20));
    if (before > 0) furthest = Math.max(furthest, (read - before) / padding.length - (entry.sequence - 19));
  });
  expect(furthest).toBeGreaterThan(0);
  expect(furthest).toBeLessThan(4);
});
