import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { later } from "./cli.js";

/** Chromium from COC_CHROMIUM or the path, kept off the network. */
export async function launchBrowser() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.COC_CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("These tests need Chromium. Install it, or set COC_CHROMIUM.");
  const args = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
  ];
  const browser = await chromium.launch({ executablePath, args });
  later(() => browser.close());
  return browser;
}
