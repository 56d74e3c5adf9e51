/** How fast Chromium hands over a file, in the way that the engine asks for it. */
import { readFileSync } from "node:fs";
import ts from "typescript";
import { launchChromium } from "./chromium.ts";

const READER = ts.transpile(readFileSync("web/io/browser/blobs.ts", "utf8").replace("export ", ""), {
  target: ts.ScriptTarget.ES2023,
});
/** Reads every `step`th slice, and drops the bytes. */
const WORKER = `${READER}
onmessage = async ({ data: [file, first, step] }) => {
  const target = new Uint8Array(16 << 20);
  for (let at = first * target.length; at < file.size; at += step * target.length) {
    const slice = file.slice(at, at + target.length);
    await readBlob(slice, target.subarray(0, slice.size));
  }
  postMessage(0);
}`;

/** In seconds, with a worker on each core. */
export async function readingInChromium(path: string): Promise<number> {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.setContent("<input type=file>");
    await page.setInputFiles("input", path);
    return await page.evaluate(async (source) => {
      const [file] = document.querySelector("input").files;
      const [start, cores] = [performance.now(), navigator.hardwareConcurrency];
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
