// Measures how fast Chromium can read a file with the engine's own reading code. That is the lower bound on
// the time that the page takes to decode the file.

import { readFileSync } from "node:fs";
import ts from "typescript";
import { launchChromium } from "./chromium.ts";

const READER = ts.transpile(readFileSync("web/io/browser/blobs.ts", "utf8").replace("export ", ""), {
  target: ts.ScriptTarget.ES2023,
});
/** The script of a worker that reads every `step`th slice of the file, and drops the bytes. */
const WORKER = `${READER}
onmessage = async ({ data: [file, first, step] }) => {
  const target = new Uint8Array(16 << 20);
  for (let at = first * target.length; at < file.size; at += step * target.length) {
    const slice = file.slice(at, at + target.length);
    await readBlob(slice, target.subarray(0, slice.size));
  }
  postMessage(0);
}`;

/** Returns the seconds that reading the whole file takes, with a worker on each core. */
export async function readingInChromium(path: string): Promise<number> {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.setContent("<input type=file>");
    await page.setInputFiles("input", path);
    return await page.evaluate(async (source) => {
      const [file] = document.querySelector("input").files;
      const start = performance.now();
      const cores = navigator.hardwareConcurrency;
      const workers = Array.from(
        { length: cores },
        () => new Worker(URL.createObjectURL(new Blob([source]))),
      );
      workers.forEach((worker, n) => worker.postMessage([file, n, cores]));
      await Promise.all(
        workers.map((worker) => new Promise((resolve) => worker.addEventListener("message", resolve))),
      );
      return (performance.now() - start) / 1000;
    }, WORKER);
  } finally {
    await browser.close();
  }
}
