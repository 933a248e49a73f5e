// node playwright.mjs LIST OUTPUT CHROMIUM networkidle|selector
// Eight tabs at once in one context, a new tab for each page, and no images.
import { appendFileSync, openSync, readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const [list, output, executablePath, strategy] = process.argv.slice(2);
const load = {
  // All that one can do for a page that one knows nothing of.
  networkidle: (tab, url) => tab.goto(url, { waitUntil: "networkidle" }),
  // The least that one can wait, knowing what the page will draw.
  selector: (tab, url) => tab.goto(url, { waitUntil: "commit" }).then(() => tab.waitForSelector("h1", { state: "attached" })),
}[strategy];

const file = openSync(output, "a");
const pending = readFileSync(list, "utf8").split("\n").filter(Boolean).values();
const browser = await chromium.launch({ executablePath, args: ["--disable-quic", "--blink-settings=imagesEnabled=false"] });
const context = await browser.newContext();

async function work() {
  for (const url of pending) {
    const tab = await context.newPage();
    await load(tab, url);
    appendFileSync(file, JSON.stringify({ url, content: await tab.content() }) + "\n");
    await tab.close();
  }
}

await Promise.all(Array.from({ length: 8 }, work));
await browser.close();
