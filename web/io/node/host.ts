import { randomUUID } from "node:crypto";
import {
  copyFileSync,
  createWriteStream,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { availableParallelism, homedir, hostname, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { InputError } from "../../base/input-error.ts";
import type { Download, FileRef, Host, WorkerHandle } from "../host.ts";
import { installErrorTransfer } from "../transfer-errors.ts";
import { fileAt, folderAt, openFile, quietly } from "./files.ts";
import { startThread } from "./threads.ts";

let spoolFolder: string | undefined;
let spooled = 0;

function cannotSpool(name: string, error: unknown): unknown {
  const { code, syscall, message } = error as NodeJS.ErrnoException;
  if (!syscall || syscall === "read") return error;
  const cause = ["ENOSPC", "EDQUOT", "EFBIG"].includes(code ?? "")
    ? "is full"
    : `cannot be written (${message})`;
  return new InputError(
    `${name} must be stored first, and the temporary folder ${tmpdir()} ${cause}.`,
    "Make room there, or name another folder in TMPDIR.",
  );
}

async function spool(name: string, chunks: AsyncIterable<Uint8Array>): Promise<FileRef> {
  let path: string | undefined;
  try {
    if (!spoolFolder) {
      const folder = (spoolFolder = mkdtempSync(join(tmpdir(), "sightline-")));
      process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
    }
    path = join(spoolFolder, String(spooled++));
    await pipeline(chunks, createWriteStream(path, { mode: 0o600 }));
    return fileAt(path, statSync(path).size, name);
  } catch (error) {
    if (path) rmSync(path, { force: true });
    throw cannotSpool(name, error);
  }
}

/** Another run can store the same file at the same time, so its time of change is not watched. */
function sharedFile(path: string): FileRef {
  return { name: path, location: { path: resolve(path) }, start: 0, size: statSync(path).size };
}

async function cached(key: string, source: Download): Promise<FileRef | undefined> {
  const root =
    process.env.SIGHTLINE_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "sightline");
  const path = join(root, key);
  const kept = quietly(() => sharedFile(path));
  if (
    kept &&
    (await source.check(kept).then(
      () => true,
      () => false,
    ))
  )
    return kept;
  const body = (await source.request())?.body;
  if (!body) return undefined;
  const file = await spool(key, body);
  await source.check(file);
  // The download serves this run whether or not the cache can be written.
  const part = `${path}.${randomUUID()}.part`;
  quietly(() => {
    mkdirSync(dirname(path), { recursive: true });
    if ("path" in file.location) copyFileSync(file.location.path, part);
    renameSync(part, path);
  });
  quietly(() => rmSync(part, { force: true }));
  return file;
}

function inThisThread<Service>(service: Service): WorkerHandle<Service> {
  return {
    worker: service as WorkerHandle<Service>["worker"],
    failure: new Promise(() => {}),
    stop: () => {},
  };
}

/** Without a worker's script, all decoding is done in the calling thread. */
export function nodeHost(wasm: URL, workerScript?: URL): Host {
  installErrorTransfer();
  return {
    module: new WebAssembly.Module(readFileSync(wasm)),
    inspectorModule: () => WebAssembly.compile(readFileSync(new URL("inspector.wasm", wasm))),
    cores: availableParallelism(),
    open: openFile,
    startWorker: (createHere, isOnlyOne) =>
      isOnlyOne || !workerScript ? inThisThread(createHere()) : startThread(workerScript),
    spool,
    name: hostname(),
    cached,
    localFiles: ["/", process.env.PERF_BUILDID_DIR || join(homedir(), ".debug")].map(folderAt),
  };
}
