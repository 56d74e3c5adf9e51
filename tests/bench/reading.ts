/** How fast Chromium can hand over a file at all. */
import { chromium } from "@playwright/test";
import config from "../../playwright.config.ts";

/** Streams every `step`th slice into one buffer, and drops the bytes. */
const WORKER = `onmessage = async ({ data: [file, first, step] }) => {
  const SLICE = 16 << 20;
  let buffer = new ArrayBuffer(1 << 20);
  for (let at = first * SLICE; at < file.size; at += step * SLICE) {
    const slice = file.slice(at, at + SLICE);
    const reader = slice.stream().getReader({ mode: "byob" });
    for (let left = slice.size; left > 0; ) {
      const { value } = await reader.read(new Uint8Array(buffer));
      [buffer, left] = [value.buffer, left - value.length];
    }
  }
  postMessage(0);
}`;
const LONGEST_MS = 300_000;

/** In seconds, with a worker on each core. */
export async function readingInChromium(path: string): Promise<number> {
  const browser = await chromium.launch(config.use.launchOptions);
  const stalled = setTimeout(() => void browser.close(), LONGEST_MS);
  try {
    const page = await browser.newPage();
    await page.setContent("<input type=file>");
    await page.setInputFiles("input", path);
    return await page.evaluate(async (source) => {
      const [file] = document.querySelector("input").files;
      const [start, cores] = [performance.now(), navigator.hardwareConcurrency];
      const read = (_, n) =>
        new Promise((resolve) => {
          const worker = new Worker(URL.createObjectURL(new Blob([source])));
          worker.onmessage = resolve;
          worker.postMessage([file, n, cores]);
        });
      await Promise.all(Array.from({ length: cores }, read));
      return (performance.now() - start) / 1000;
    }, WORKER);
  } finally {
    clearTimeout(stalled);
    await browser.close();
  }
}
