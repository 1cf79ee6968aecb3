import { join } from "node:path";
import { expect, test } from "vitest";
import { Desk, ROOT, startRegistry, succeed } from "../support/cli.js";

test("the Python example registers and appends, and gets its lines back byte for byte", async () => {
  const registry = await startRegistry();
  const written = await succeed("/usr/bin/python3", [join(ROOT, "examples/agent.py"), registry.url, "py"]);
  expect(written).toContain('"height": 1.0, "samples": 18446744073709551616');
  expect(await (await fetch(`${registry.url}/agents/py/chain.jsonl`)).text()).toBe(written);
  expect(await new Desk().json("verify", `${registry.did}:agents:py`)).toMatchObject({
    valid: true,
    entries: 2,
    identity: "confirmed",
  });
});
