// Reads files on a web server by HTTP range requests, so that a page can open a large capture without
// downloading it. Small reads go through a cache of blocks, which are aligned 128 KiB parts of a file. If the
// server does not support ranges, the file is downloaded whole. A `location` is a file's URL with its size
// and its version (see `fileVersion`), and a `control` holds the caller's abort signal and progress callback.

import { getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { InputError } from "../../base/input-error.ts";
import { baseName, normalizePath } from "../folders.ts";
import type { FileRef, Folder, UrlLocation } from "../platform.ts";
import {
  changedError,
  HttpStatus,
  interruptedError,
  loginError,
  NotFoundError,
  statusError,
  unreachableError,
} from "./http-errors.ts";

/**
 * Small reads tend to lie close together, and the round trip of a request takes longer than the transfer of
 * this many bytes.
 */
const BLOCK_BYTES = 128 << 10;
const MAX_CACHED_BLOCKS = 128;

/** A server that wants a login can answer with a web page and the status 200. */
const WEB_PAGE_START = /^\s*<(!doctype|html|head|body|\?xml|!--|meta|script|form|title)/i;
const WEB_PAGE_PROBE_BYTES = 256;

/** The blocks of all files, oldest first. A key is the block's number, the file's version and its URL. */
const blockCache = new Map<string, Promise<Uint8Array>>();

/** `range` is as the Range header spells it, such as "0-99" or "0-". */
async function requestRange(url: string, range: string, init: RequestInit = {}): Promise<Response> {
  try {
    return await fetch(url, { headers: { Range: `bytes=${range}` }, cache: "no-store", ...init });
  } catch {
    init.signal?.throwIfAborted();
    throw await unreachableError(url);
  }
}

function discardBody(response: Response): void {
  response.body?.cancel().catch(() => {});
}

/**
 * Returns the size of the whole file as the header Content-Range states it, or "" if the header is absent or
 * hidden from the page.
 */
function statedFileSize({ headers }: Response): string {
  return /\/(\d+)$/.exec(headers.get("Content-Range") ?? "")?.[1] ?? "";
}

/** Returns a text that changes when the file does, as far as the server lets this page see its headers. */
function fileVersion(response: Response): string {
  return [response.headers.get("ETag"), response.headers.get("Last-Modified"), statedFileSize(response)].join(
    "|",
  );
}

/** Returns exactly `size` bytes from `start` on, or throws an InputError that says why it cannot. */
async function fetchRange({ url, version }: UrlLocation, start: number, size: number): Promise<Uint8Array> {
  const response = await requestRange(url, `${start}-${start + size - 1}`);
  const isSameVersion = version === undefined || version === fileVersion(response);
  if (response.status === HttpStatus.PARTIAL_CONTENT && isSameVersion) {
    const body = await response.arrayBuffer().catch(() => {
      throw interruptedError(url);
    });
    if (body.byteLength === size) return new Uint8Array(body);
  } else {
    discardBody(response);
  }
  // The server did not send the wanted bytes, and the rest of this function says why. A range that cannot be
  // satisfied means that the file has shrunk, so it is reported as a change.
  if (!response.ok && response.status !== HttpStatus.RANGE_NOT_SATISFIABLE) throw statusError(url, response);
  if (response.headers.get("Content-Type")?.includes("html")) throw loginError(url, "now sends a web page");
  throw changedError(url);
}

const blockKey = ({ url, version }: UrlLocation, index: number): string => `${index} ${version} ${url}`;

/** A Map iterates in the order of insertion, so the oldest blocks go first. */
function evictOldestBlocks(): void {
  for (const oldest of blockCache.keys()) {
    if (blockCache.size > MAX_CACHED_BLOCKS) blockCache.delete(oldest);
  }
}

function readBlock(location: UrlLocation, index: number): Promise<Uint8Array> {
  const key = blockKey(location, index);
  const start = index * BLOCK_BYTES;
  const size = Math.min(BLOCK_BYTES, location.size - start);
  const block = getOrAdd(blockCache, key, () => fetchRange(location, start, size));
  // A failure is not cached, so that a later read tries again.
  block.catch(() => blockCache.delete(key));
  evictOldestBlocks();
  return block;
}

/** Forgets the blocks from any earlier opening of the URL, and caches the first block of the new opening. */
function resetBlocks(location: UrlLocation, firstBlock: Uint8Array): void {
  for (const key of blockCache.keys()) {
    if (key.endsWith(` ${location.url}`)) blockCache.delete(key);
  }
  blockCache.set(blockKey(location, 0), Promise.resolve(firstBlock));
  evictOldestBlocks();
}

/** Fills `target` with the bytes of the file from `start` on. */
export async function readUrl(location: UrlLocation, start: number, target: Uint8Array): Promise<void> {
  if (target.length > BLOCK_BYTES) {
    target.set(await fetchRange(location, start, target.length));
    return;
  }
  let filled = 0;
  while (filled < target.length) {
    const offset = start + filled;
    const block = await readBlock(location, Math.floor(offset / BLOCK_BYTES));
    const offsetInBlock = offset % BLOCK_BYTES;
    const part = block.subarray(offsetInBlock, offsetInBlock + target.length - filled);
    if (!part.length) throw new RangeError(`a read goes beyond the end of ${location.url}`);
    target.set(part, filled);
    filled += part.length;
  }
}

async function downloadBody(url: string, response: Response, control: Control): Promise<Blob> {
  const totalBytes = Number(response.headers.get("Content-Length"));
  let receivedBytes = 0;
  const reportProgress = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      receivedBytes += chunk.length;
      if (totalBytes) control.onProgress?.(Math.min(1, receivedBytes / totalBytes));
      output.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(reportProgress)).blob().catch(() => {
    control.signal?.throwIfAborted();
    throw interruptedError(url);
  });
}

function fileNameOf(url: string): string {
  const encodedName = baseName(new URL(url).pathname);
  try {
    return decodeURIComponent(encodedName) || url;
  } catch {
    return encodedName;
  }
}

/** Requests the size of a file with HEAD. Returns 0 if the server does not tell. */
async function requestFileSize(url: string, signal?: AbortSignal): Promise<number> {
  const response = await requestRange(url, "0-", { method: "HEAD", signal }).catch(() => undefined);
  return response?.ok ? Number(response.headers.get("Content-Length")) : 0;
}

function isWebPage(start: Uint8Array): boolean {
  return WEB_PAGE_START.test(new TextDecoder().decode(start.subarray(0, WEB_PAGE_PROBE_BYTES)));
}

/**
 * Opens the file at a URL. It is downloaded whole if it is small, or if the server does not support ranges.
 */
export async function openUrlFile(url: string, control: Control = {}): Promise<FileRef> {
  const { signal } = control;
  const response = await requestRange(url, `0-${BLOCK_BYTES - 1}`, { signal });
  if (!response.ok) throw statusError(url, response);
  const name = fileNameOf(url);
  const downloadedFile = (blob: Blob): FileRef => ({ name, start: 0, location: { blob }, size: blob.size });

  const supportsRanges = response.status === HttpStatus.PARTIAL_CONTENT;
  // Progress is reported only if this response is the whole file, and not just its first block.
  const body = await downloadBody(url, response, supportsRanges ? { signal } : control);
  const firstBlock = new Uint8Array(await body.slice(0, BLOCK_BYTES).arrayBuffer());
  if (isWebPage(firstBlock)) throw loginError(url, "sends a web page in place of the file");
  if (!supportsRanges || body.size < BLOCK_BYTES) return downloadedFile(body);

  // A page on another origin cannot see Content-Range unless the server exposes it.
  const size = Number(statedFileSize(response)) || (await requestFileSize(url, signal));
  const isSizeUnknown = size < BLOCK_BYTES;
  if (isSizeUnknown) {
    const wholeResponse = await requestRange(url, "0-", { signal });
    return downloadedFile(await downloadBody(url, wholeResponse, control));
  }

  const location = { url, version: fileVersion(response), size };
  resetBlocks(location, firstBlock);
  return { name, start: 0, location, size };
}

/**
 * Opens a folder of binaries on a server, whose URL ends in a slash. Such a folder cannot be listed, so a
 * file is requested by its whole path under the URL. If that fails for an absolute path, the base name alone
 * is tried. The first failure other than an absent file is kept in the folder's `problem`.
 */
export async function openUrlFolder(url: string, control: Control): Promise<Folder> {
  // This request fails early if the server cannot be reached. Its status does not matter.
  discardBody(await requestRange(url, "0-0", { signal: control.signal }));
  const filesByPath = new Map<string, Promise<FileRef | undefined>>();

  async function requestFile(path: string): Promise<FileRef | undefined> {
    const fileUrl = url + normalizePath(path).split("/").map(encodeURIComponent).join("/");
    try {
      return await openUrlFile(fileUrl);
    } catch (error) {
      if (error instanceof InputError && !(error instanceof NotFoundError)) folder.problem ??= error.message;
      return undefined;
    }
  }

  const findExactly = (path: string): Promise<FileRef | undefined> =>
    getOrAdd(filesByPath, path, () => requestFile(path));

  const folder: Folder = {
    name: url,
    async find(path) {
      const file = await findExactly(path);
      return !file && path.startsWith("/") ? findExactly(baseName(path)) : file;
    },
    list: () => Promise.resolve([]),
  };
  return folder;
}
