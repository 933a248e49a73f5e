// Drives the npm package "firecrawl" against sheaf. The site refuses page 1, and never answers for page 500.
const assert = require("node:assert/strict");
const { createRequire } = require("node:module");

const [folder, apiUrl, apiKey, site] = process.argv.slice(2);
for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];
const { Firecrawl } = createRequire(folder + "/")("firecrawl");
const client = new Firecrawl({ apiUrl, apiKey });
const pages = (n) => Array.from({ length: n }, (_, i) => `${site}/${i}`);

async function main() {
  const page = await client.scrape(`${site}/0`, { formats: ["markdown", "links"] });
  assert.match(page.markdown, /# Page 0/);
  assert.deepEqual([page.metadata.title, page.metadata.statusCode, page.links], ["A page", 200, []]);
  await assert.rejects(client.scrape(`${site}/1`), /403/);

  const batch = await client.batchScrape(pages(5), { options: { formats: ["html"] }, pollInterval: 1 });
  assert.deepEqual([batch.status, batch.total, batch.data.length], ["completed", 5, 4]);
  const { errors } = await client.getBatchScrapeErrors(batch.id);
  assert.deepEqual(errors.map((e) => e.url), [`${site}/1`]);

  // More documents than one page holds.
  const many = Array.from({ length: 1100 }, (_, i) => `${site}/0?n=${i}`);
  const started = await client.startBatchScrape([...many, "nothing"], { ignoreInvalidURLs: true });
  assert.deepEqual(started.invalidURLs, ["nothing"]);
  const watcher = client.watcher(started.id, { kind: "batch", pollInterval: 1 });
  const watched = new Set();
  let ending;
  watcher.on("document", (d) => watched.add(d.metadata.sourceURL));
  watcher.on("done", (e) => (ending = e));
  await watcher.start();
  assert.deepEqual([ending?.status, ending?.total, watched.size], ["completed", 1100, 1100]);
  assert.ok((await client.getBatchScrapeStatus(started.id, { autoPaginate: false })).next);
  const all = await client.getBatchScrapeStatus(started.id);
  assert.deepEqual(all.data.map((d) => d.metadata.sourceURL).sort(), many.sort());

  const stuck = await client.startBatchScrape([`${site}/500`]);
  assert.equal(await client.cancelBatchScrape(stuck.id), true);
  assert.equal((await client.getBatchScrapeStatus(stuck.id)).status, "cancelled");
  await assert.rejects(client.getBatchScrapeStatus("none"), (e) => e.status === 404);
  console.log("all done");
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
