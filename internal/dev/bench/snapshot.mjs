// Playwright's side of snapshot.go: prints the milliseconds of each first snapshot, in the form that its MCP server gives an agent.
import { createRequire } from "node:module";

const { chromium } = createRequire(new URL("../../../.ci/bench/", import.meta.url))("playwright-core");
const [executablePath, flag, url, runs, lastRow] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: [flag] });
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(300_000);
  const times = [];
  while (times.length < Number(runs)) {
    await page.goto(url);
    await page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))");
    const started = performance.now();
    const snapshot = await page.ariaSnapshot({ mode: "ai" });
    times.push(performance.now() - started);
    if (!snapshot.includes(lastRow)) throw new Error(`the snapshot lacks ${lastRow}`);
  }
  console.log(JSON.stringify(times));
} finally {
  await browser.close();
}
