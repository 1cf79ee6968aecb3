import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { COC, Desk, run } from "../support/cli.js";

/** Runs coc where no file can grow past `blocks` of 512 bytes. A write then stops halfway, as on a full disk. */
const cramped = (desk, blocks, ...args) =>
  run("sh", ["-c", `ulimit -f ${blocks} && exec "$@"`, "sh", process.execPath, COC, ...args], {
    cwd: desk.folder,
    env: desk.env,
  });

/** Every file but the cache, which is made again when it does not fit the chain. */
const filesOf = ({ folder }) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.name.endsWith(".cache"))
      .map((entry) => join(entry.parentPath, entry.name))
      .map((path) => [relative(folder, path), readFileSync(path, "utf8")]),
  );

function expectClearError({ code, stderr }) {
  expect(stderr).toMatch(/Cannot use .+: the file has reached its size limit\. Raise the limit/);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(code).not.toBe(0);
}

async function started() {
  const desk = new Desk();
  await desk.ok("init", "--agent", "alex");
  return desk;
}

const blocksOfChain = (desk) => Math.ceil(desk.read().length / 512);

describe("with no room on the disk", () => {
  test("add leaves no half line and no lock, and works once there is room", async () => {
    const desk = await started();
    const before = filesOf(desk);
    for (const blocks of [0, blocksOfChain(desk)]) {
      expectClearError(await cramped(desk, blocks, "add", "learn", "a long note ".repeat(200)));
      expect(filesOf(desk)).toEqual(before);
    }
    await desk.ok("add", "learn", "a note");
    await desk.ok("verify", "chain.jsonl");
    expect(desk.entries()).toHaveLength(2);
  });

  test.each([0, 1])("init with %d blocks leaves no chain, and can be run again", async (blocks) => {
    const desk = new Desk();
    expectClearError(await cramped(desk, blocks, "init", "--agent", "alex"));
    expect(Object.keys(filesOf(desk)).filter((name) => name.includes("chain.jsonl"))).toEqual([]);
    await desk.ok("init", "--agent", "alex");
    await desk.ok("verify", "chain.jsonl");
  });

  test("rotate leaves the chain with keys that still sign and rotate", async () => {
    const desk = await started();
    const before = desk.read();
    expectClearError(await cramped(desk, blocksOfChain(desk), "rotate"));
    expect(desk.read()).toBe(before);
    await desk.ok("add", "learn", "a note");
    await desk.ok("rotate");
    await desk.ok("verify", "chain.jsonl");
  });

  test("export keeps the earlier file, and leaves no draft", async () => {
    const desk = await started();
    desk.write("copy.jsonl", "earlier");
    const before = filesOf(desk);
    expectClearError(await cramped(desk, 1, "export", "--out", "copy.jsonl"));
    expect(filesOf(desk)).toEqual(before);
  });
});
