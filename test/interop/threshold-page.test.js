import { expect, test } from "vitest";
import { launchBrowser } from "../support/browser.js";
import { Desk, startRegistry } from "../support/cli.js";

test("/verify checks a threshold proof against the nonce that is typed in", async () => {
  const registry = await startRegistry({ vars: { ANCHOR_INTERVAL_SECONDS: 0 }, args: ["--tick", "0.2"] });
  const desk = new Desk();
  await desk.ok("init", "--agent", "alex", "--registry", registry.url);
  await desk.ok("prove", "0", "--wait");
  await desk.ok("threshold", "prove", "--has", "0", "--nonce", "n1", "--out", "proof.json");
  const page = await (await launchBrowser()).newPage();

  async function verdict(nonce) {
    await page.goto(`${registry.url}/verify`);
    await page.getByLabel("the nonce").fill(nonce);
    await page.locator("#file").setInputFiles(desk.path("proof.json"));
    await page.locator("#result .notice").waitFor();
    return page.locator("#result").innerText();
  }
  expect(await verdict("n1")).toMatch(new RegExp(`Valid threshold proof.*has:${desk.entries()[0].data_hash}`, "s"));
  expect(await verdict("n2")).toMatch(/Invalid.*another nonce/s);
  expect(await verdict("")).toMatch(/Not checked.*Give the nonce/s);
});
