import {
  createWriteStream,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { availableParallelism, homedir, hostname, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { PieceWorker } from "../decode/piece-worker.ts";
import type { FileRef, Host, WorkerHandle } from "../host.ts";
import { installErrorTransfer } from "../transfer-errors.ts";
import { fileAt, folderAt, openFile } from "./files.ts";
import { startThread } from "./threads.ts";

let spoolFolder: string | undefined;
let spooled = 0;

async function spool(name: string, chunks: AsyncIterable<Uint8Array>): Promise<FileRef> {
  if (!spoolFolder) {
    const folder = (spoolFolder = mkdtempSync(join(tmpdir(), "sightline-")));
    process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  }
  const path = join(spoolFolder, String(spooled++));
  await pipeline(chunks, createWriteStream(path));
  return fileAt(path, statSync(path).size, name);
}

async function cached(
  key: string,
  download: () => Promise<Response | undefined>,
): Promise<FileRef | undefined> {
  const root =
    process.env.SIGHTLINE_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "sightline");
  const path = join(root, key);
  if (!existsSync(path)) {
    const body = (await download())?.body;
    if (!body) return undefined;
    const part = `${path}.${process.pid}.part`;
    try {
      mkdirSync(dirname(path), { recursive: true });
    } catch {
      return spool(key, body);
    }
    await pipeline(body, createWriteStream(part))
      .then(() => renameSync(part, path))
      .finally(() => rmSync(part, { force: true }));
  }
  return fileAt(path, statSync(path).size);
}

function startInThisThread(): WorkerHandle {
  return { worker: new PieceWorker(openFile), failure: new Promise(() => {}), stop: () => {} };
}

/** Without a worker's script, all decoding is done in the calling thread. */
export function nodeHost(wasm: URL, workerScript?: URL): Host {
  installErrorTransfer();
  return {
    module: new WebAssembly.Module(readFileSync(wasm)),
    inspectorModule: () => WebAssembly.compile(readFileSync(new URL("inspector.wasm", wasm))),
    cores: availableParallelism(),
    open: openFile,
    startWorker: (alone) => (alone || !workerScript ? startInThisThread() : startThread(workerScript)),
    spool,
    name: hostname(),
    cached,
    localFiles: ["/", process.env.PERF_BUILDID_DIR || join(homedir(), ".debug")].map(folderAt),
  };
}
