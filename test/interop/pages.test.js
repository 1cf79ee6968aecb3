import { readFileSync } from "node:fs";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { TestAgent } from "../support/agent.js";
import { launchBrowser } from "../support/browser.js";
import { Desk, eventually, startRegistry } from "../support/cli.js";
import { referenceLines } from "../support/reference-chain.js";
import { gzip, SAVED_FORMS } from "../support/saved-forms.js";

const HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
let registry;
let browser;
let desk;
let page;
let requests;

beforeAll(async () => {
  [registry, browser] = await Promise.all([startRegistry({ vars: { ANCHOR_INTERVAL_SECONDS: 0 } }), launchBrowser()]);
  desk = new Desk();
  await desk.ok("init", "--agent", "alex", "--registry", registry.url, "--visibility", "public");
  await desk.ok("add", "learn", HOSTILE, "--online");
  await desk.ok("prove", "1", "--wait");
});

beforeEach(async () => {
  page = await browser.newPage({ baseURL: registry.url });
  const complaints = [];
  requests = [];
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.context().on("request", (request) => requests.push(`${request.method()} ${request.url()}`));
  return async () => {
    await page.close();
    expect(complaints).toEqual([]);
    expect(requests.filter((request) => !request.startsWith(`GET ${registry.url}/`))).toEqual([]);
  };
});

async function register(name, change) {
  const agent = await TestAgent.create(`${registry.did}:agents:${name}`, change);
  agent.post = (body) => registry.get(`/agents/${name}/entries`, { method: "POST", body });
  await agent.post(agent.text());
  return agent;
}

const verdict = async () => (await page.locator("#result .notice").waitFor()) ?? page.locator("#result").innerText();

async function drop(content) {
  await page.goto("/verify");
  await page.setInputFiles("#file", { name: "dropped", mimeType: "text/plain", buffer: Buffer.from(content) });
  return verdict();
}

test("from the directory to an agent to a proof, by keyboard, and on to checking it", async () => {
  await register("bob");
  await eventually(async () => (await registry.get("/agents")).items.length >= 2);
  await page.goto("/?limit=1");
  await page.getByText("Next page").click();
  await page.getByRole("link", { name: "bob" }).waitFor();
  await page.getByRole("searchbox").fill("AL");
  await page.keyboard.press("Enter");
  await page.waitForURL(/q=AL/);
  expect(await page.locator("tbody a").allInnerTexts()).toEqual(["alex"]);
  await page.getByRole("link", { name: "alex" }).press("Enter");
  await page.getByText("Development anchors").waitFor();
  expect(await page.locator("main").innerText()).toContain(JSON.stringify(HOSTILE));
  expect(await page.locator("main script, main img[src=x]").count()).toBe(0);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByLabel("Download the proof of entry 1").press("Enter"),
  ]);
  const proof = readFileSync(await download.path(), "utf8");
  expect(await drop(proof)).toMatch(/Valid proof.*Not proven/s);
  await page.setInputFiles("#roots", registry.tsa_root);
  await page.getByText(/Z\. It rests on a development authority/).waitFor();
  expect(await drop(proof.replace("onerror", "onclick"))).toMatch(/Invalid.*bad_proof/s);
});

test("/verify takes a good chain of either format, refuses a tampered one, and shows their text as text", async () => {
  expect(await drop(desk.read())).toMatch(/Valid chain of 2 entries/);
  expect(await drop(desk.read().replace("onerror", "onclick"))).toMatch(
    /Invalid.*data_hash_mismatch.*entry 1, line 2/s,
  );
  expect(await drop(await gzip(SAVED_FORMS["UTF-16 from PowerShell"](await referenceLines(9))))).toMatch(
    /Valid chain of 9.*No signature.*reference/s,
  );
  expect(await drop((await TestAgent.create(HOSTILE)).text())).toContain(HOSTILE);
  expect([await page.locator("#result img").count(), await page.title()]).toEqual([
    0,
    expect.stringContaining("Verify"),
  ]);
});

test("/verify checks a credential and a DID, and of a private chain only its age", async () => {
  const credential = await (await fetch(`${registry.url}/agents/alex/credentials/birth`)).text();
  expect(await drop(credential)).toContain("Valid credential");
  expect(await drop(credential.replace("agents:alex", "agents:eve"))).toContain("Invalid");
  await register("sealed");
  for (const [name, expected] of [
    ["alex", /Valid chain.*confirmed/s],
    ["sealed", /Only its first anchor/],
  ]) {
    await page.goto(`/agents/${name}`);
    await page.getByText("Check this in your browser").click();
    await page.getByRole("button", { name: "Verify" }).click();
    expect(await verdict()).toMatch(expected);
  }
});

test("duplicity cannot be missed, and a phone needs no sideways scrolling", async () => {
  const agent = await register("twice", { type: "FORK_GENESIS", data: { parent_did: HOSTILE } });
  const clone = agent.clone();
  await agent.post(await agent.add());
  await agent.post(await clone.add());
  await page.setViewportSize({ width: 340, height: 700 });
  for (const path of ["/", "/verify", "/agents/alex", "/agents/nobody", "/agents/twice"]) {
    await page.goto(path);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(340);
  }
  expect(await page.getByRole("alert").innerText()).toContain("Duplicitous");
  expect(await page.locator("main").innerText()).toContain(`${HOSTILE} (its own claim)`);
  await page.goto("/agents/twice/badge.svg");
  expect(await page.locator("text").last().textContent()).toBe("duplicitous");
});
