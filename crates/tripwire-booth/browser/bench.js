// `cargo xtask bench-booth`: the page's size, and its times with three auditors and three servers.

import { gzipSync } from "node:zlib";

import { Election } from "./support/election.js";
import { launch } from "./support/phone.js";

const RUNS = 5;

/** Chromium slows only a page's own thread, so the worker's code runs there to be slowed. */
function inlineWorker() {
  window.Worker = class {
    receive = new Function(`let onmessage; ${WORKER}; return onmessage;`)();
    postMessage = (data, ports) => this.receive({ data, ports });
  };
}

function stopwatch() {
  window.times = { pause: 0 };
  let last = performance.now();
  setInterval(() => {
    if (times.status) times.pause = Math.max(times.pause, performance.now() - last);
    last = performance.now();
  }, 4);
  addEventListener("DOMContentLoaded", () => {
    const plain = ask;
    ask = async (name, argument) => {
      const start = performance.now();
      return plain(name, argument).finally(() => (times[name] = performance.now() - start));
    };
  });
}

async function visit(browser, link, rate, isInline) {
  const page = await browser.newPage({ bypassCSP: isInline });
  if (isInline) await page.addInitScript(inlineWorker);
  await page.addInitScript(stopwatch);
  await (await page.context().newCDPSession(page)).send("Emulation.setCPUThrottlingRate", { rate });
  await page.goto(link);
  await page.waitForFunction(() => times.prepare);
  for (const name of ["Start", "Review"]) await page.getByRole("button", { name }).press("Enter");
  await page.waitForFunction(() => times.seal);
  return page.evaluate(() => times).finally(() => page.close());
}

const election = await Election.start({ voters: 300, mixers: 3, isMirrored: true, terms: "rehearsal = true\nmargin = 10" });
const browser = await launch();
try {
  const page = Buffer.from(election.host.pages["/"]);
  console.log(`The page has ${page.length} bytes, or ${gzipSync(page).length} with gzip. Medians of ${RUNS} visits, in ms:`);
  const table = {};
  for (const [name, rate, isInline] of [["as served", 1, false], ["page slowed fourfold", 4, false], ["all slowed fourfold", 4, true]]) {
    const runs = [];
    while (runs.length < RUNS) runs.push(await visit(browser, election.links[runs.length], rate, isInline));
    const median = (key) => Math.round(runs.map((it) => it[key]).sort((a, b) => a - b)[RUNS >> 1]);
    table[name] = { "fetch and check keys": median("prepare"), seal: median("seal"), ...(!isInline && { "longest pause": median("pause") }) };
  }
  console.table(table);
} finally {
  await Promise.all([browser.close(), election.stop()]);
}
