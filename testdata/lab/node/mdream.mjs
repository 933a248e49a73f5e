// node mdream.mjs LIST OUTPUT CONCURRENCY
// Node's HTTP client and mdream's Rust converter, on a thread for each core. It tries a URL once.
import { appendFileSync, openSync, readFileSync } from "node:fs";
import { Agent, get } from "node:http";
import { availableParallelism } from "node:os";
import { buffer } from "node:stream/consumers";
import { Worker, workerData } from "node:worker_threads";
import { gunzipSync } from "node:zlib";
import { htmlToMarkdown } from "mdream";

const [list, output, concurrency] = process.argv.slice(2);
const threads = availableParallelism();
const thread = workerData ?? 0;
if (thread === 0) {
  for (let other = 1; other < threads; other++) new Worker(new URL(import.meta.url), { argv: process.argv.slice(2), workerData: other });
}

const file = openSync(output, "a");
const agent = new Agent({ keepAlive: true });
const pending = readFileSync(list, "utf8").split("\n").filter((url, i) => url && i % threads === thread).values();

async function download(url) {
  const response = await new Promise((resolve, reject) => get(url, { agent, headers: { "accept-encoding": "gzip" } }, resolve).on("error", reject));
  const body = await buffer(response);
  return String(response.headers["content-encoding"] === "gzip" ? gunzipSync(body, { chunkSize: 256 * 1024 }) : body);
}

async function work() {
  for (const url of pending) {
    const content = htmlToMarkdown(await download(url), { origin: url });
    appendFileSync(file, JSON.stringify({ url, content }) + "\n");
  }
}

await Promise.all(Array.from({ length: Math.ceil(concurrency / threads) }, work));
agent.destroy();
