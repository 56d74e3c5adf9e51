// Times zooms of the flame chart in Chromium, and compares them with the time to decode the whole capture.
// Run it with `npm run bench:zoom [-- FILE SYMBOLS]`.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeEtmBenchmark } from "../../tools/simulator/etm/benchmark.ts";
import { SYMFS } from "../../tools/simulator/paths.ts";
import { Random } from "../../tools/simulator/random.ts";
import { drop } from "../e2e/page.ts";
import { startServer } from "../web/support/server.ts";
import { launchChromium } from "./chromium.ts";

const ZOOMS_EACH = 8;
const folder = mkdtempSync(join(tmpdir(), "sightline-bench-"));
const [capture = join(folder, "perf.data"), symbols = SYMFS] = process.argv.slice(2);
if (process.argv.length < 3) writeEtmBenchmark(128, capture);

/** Runs in the page: from a change of the URL to the frame after the one that has the finished chart. */
function timeZoom(zoom) {
  const chart = document.querySelector("[aria-label='Flame chart']");
  const start = performance.now();
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (chart.getAttribute("aria-busy") === "true") return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    });
    observer.observe(chart, { attributeFilter: ["aria-busy"] });
    location.hash = `v=1&tab=calls&zoom=${zoom}`;
  });
}

const server = await startServer();
const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1600, height: 1000 } });
  page.setDefaultTimeout(600_000);
  await page.goto(`${server.url}#v=1&tab=calls`);
  const start = performance.now();
  await drop(page, capture, symbols);
  await page.getByRole("link", { name: /problem/ }).waitFor();
  const decode = performance.now() - start;
  await page.getByRole("tab", { name: "Calls" }).click();
  await page.locator("[aria-label='Flame chart'][aria-busy=false]").waitFor();
  console.log(
    `Decoded in ${Math.round(decode)} ms, and first drawn after ${Math.round(performance.now() - start)} ms.`,
  );

  const [, amount, unit] = /([\d.]+) (\S+) in view/.exec(await page.getByText(/ in view$/).textContent());
  const extent = amount * 1000 ** ["ns", "µs", "ms", "s"].indexOf(unit);
  const random = new Random(1);
  // The slowest zoom is the first that the summaries are too coarse for, so these lie close together.
  for (const factor of [2, 8, 13, 19, 26, 38, 64, 128, 1e3, 1e4, 1e6]) {
    const times = [];
    for (let n = 0; n < ZOOMS_EACH; n++) {
      const from = (random.between(0, 1e6) / 1e6) * extent * (1 - 1 / factor);
      times.push(await page.evaluate(timeZoom, `${from.toFixed(2)}:${(from + extent / factor).toFixed(2)}`));
    }
    const [median, slowest] = [times.sort((a, b) => a - b)[ZOOMS_EACH / 2], times.at(-1)].map(Math.round);
    console.log(
      `Zoom by ${factor}: median ${median} ms, at most ${slowest} ms, which is 1/${Math.round(decode / slowest)} of a decode`,
    );
  }
} finally {
  await browser.close();
  server.stop();
  rmSync(folder, { recursive: true });
}
