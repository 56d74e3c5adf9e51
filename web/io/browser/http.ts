/** Files on a web server, read by range requests. */
import { getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { InputError } from "../../base/input-error.ts";
import { baseName, normalize } from "../folders.ts";
import type { FileRef, Folder, Hosted } from "../host.ts";

/** Small reads come close together, and a request costs more than this many bytes. */
const BLOCK_BYTES = 128 << 10;
const KEPT_BLOCKS = 128;
const WEB_PAGE = /^\s*<(!doctype|html|head|body|\?xml|!--|meta|script|form|title)/i;

const blocks = new Map<string, Promise<Uint8Array>>();

/** A browser tells a page nothing about a request that has failed, but one that asks for no answer tells why. */
async function whyUnreachable(url: string): Promise<InputError> {
  const { host, protocol } = new URL(url);
  const probe = { method: "HEAD", mode: "no-cors", cache: "no-store" } as const;
  if (await fetch(url, probe).then(Boolean, () => false)) {
    return new InputError(
      `${host} does not let this page read ${url} (CORS), or sends it on to a login page.`,
      "Have the server send `Access-Control-Allow-Origin`, or download the file and drop it here.",
    );
  }
  if (protocol === "http:" && self.origin.startsWith("https:")) {
    return new InputError(
      `${host} cannot be reached: a page on HTTPS may not read from plain HTTP.`,
      "Serve the file by HTTPS, or download it and drop it here.",
    );
  }
  return new InputError(
    `${host} cannot be reached.`,
    "Check the network or VPN, and that the server is running. Then reload the page.",
  );
}

function needsLogin(url: string, how: string): InputError {
  return new InputError(
    `The server ${how} for ${url}. It may want you to log in.`,
    "Open that address in another tab and log in, then reload this page. Or download the file and drop it here.",
  );
}

class NoSuchFile extends InputError {}

function refusal(url: string, { status }: Response): InputError {
  if (status === 401 || status === 403) return needsLogin(url, `refuses access (${status})`);
  if (status === 404 || status === 410) {
    return new NoSuchFile(
      `There is no file at ${url} (${status}).`,
      "Check the link. If the file was removed, ask for it again.",
    );
  }
  if (status === 416) return new InputError(`${url} is empty.`, "Put the file on the server again.");
  return new InputError(`The server answers ${status} for ${url}.`, "Try again later, or tell its owner.");
}

function request(url: string, range: string, init: RequestInit = {}): Promise<Response> {
  return fetch(url, { headers: { Range: `bytes=${range}` }, cache: "no-store", ...init }).catch(async () => {
    init.signal?.throwIfAborted();
    throw await whyUnreachable(url);
  });
}

function brokenOff(url: string): InputError {
  return new InputError(`The download of ${url} broke off.`, "Check the network, and reload the page.");
}

async function bodyOf(url: string, response: Response): Promise<Uint8Array<ArrayBuffer>> {
  try {
    return new Uint8Array(await response.arrayBuffer());
  } catch {
    throw brokenOff(url);
  }
}

const sizeOf = ({ headers }: Response): string =>
  /\/(\d+)$/.exec(headers.get("Content-Range") ?? "")?.[1] ?? "";

/** As much as the server lets this page see. */
const versionOf = (response: Response): string =>
  [response.headers.get("ETag"), response.headers.get("Last-Modified"), sizeOf(response)].join("|");

const isWebPage = (start: Uint8Array): boolean =>
  WEB_PAGE.test(new TextDecoder().decode(start.subarray(0, 256)));

async function readExactly(
  url: string,
  version: string | undefined,
  start: number,
  size: number,
): Promise<Uint8Array> {
  const response = await request(url, `${start}-${start + size - 1}`);
  const isSame = response.status === 206 && (version === undefined || version === versionOf(response));
  const bytes = isSame ? await bodyOf(url, response) : void response.body?.cancel();
  if (bytes?.length === size) return bytes;
  if (!response.ok && response.status !== 416) throw refusal(url, response);
  if (response.headers.get("Content-Type")?.includes("html")) throw needsLogin(url, "now sends a web page");
  throw new InputError(
    `${url} has changed on the server since it was opened.`,
    "Reload the page to read the new file. If it is still being written, wait until it is complete.",
  );
}

function blockAt(
  url: string,
  version: string | undefined,
  index: number,
  load: () => Promise<Uint8Array>,
): Promise<Uint8Array> {
  const key = `${index} ${version} ${url}`;
  const block = getOrAdd(blocks, key, load);
  block.catch(() => blocks.delete(key));
  for (const oldest of blocks.keys()) if (blocks.size > KEPT_BLOCKS) blocks.delete(oldest);
  return block;
}

export async function readUrl(
  { url, version, size }: Hosted,
  start: number,
  target: Uint8Array,
): Promise<void> {
  if (target.length > BLOCK_BYTES) return target.set(await readExactly(url, version, start, target.length));
  for (let done = 0; done < target.length;) {
    const index = Math.floor((start + done) / BLOCK_BYTES);
    const from = index * BLOCK_BYTES;
    const block = await blockAt(url, version, index, () =>
      readExactly(url, version, from, Math.min(BLOCK_BYTES, size - from)),
    );
    const part = block.subarray(start + done - from, start + target.length - from);
    if (!part.length) throw new RangeError(`a read goes beyond the end of ${url}`);
    target.set(part, done);
    done += part.length;
  }
}

async function download(url: string, response: Response, control: Control): Promise<Blob> {
  const size = Number(response.headers.get("Content-Length"));
  let done = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      if (size) control.onProgress?.(Math.min(1, (done += chunk.length) / size));
      output.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(counter)).blob().catch(() => {
    control.signal?.throwIfAborted();
    throw brokenOff(url);
  });
}

function nameIn(url: string): string {
  const last = new URL(url).pathname.replace(/.*\//, "");
  try {
    return decodeURIComponent(last) || url;
  } catch {
    return last;
  }
}

async function lengthOf(url: string, signal?: AbortSignal): Promise<number> {
  const response = await request(url, "0-", { method: "HEAD", signal }).catch(() => undefined);
  return response?.ok ? Number(response.headers.get("Content-Length")) : 0;
}

/** Where the server has no ranges, the file is downloaded once. */
export async function hostedFile(url: string, control: Control = {}): Promise<FileRef> {
  const { signal } = control;
  const response = await request(url, `0-${BLOCK_BYTES - 1}`, { signal });
  if (!response.ok) throw refusal(url, response);
  const file = { name: nameIn(url), start: 0 };
  const body = await download(url, response, response.status === 206 ? { signal } : control);
  const start = new Uint8Array(await body.slice(0, BLOCK_BYTES).arrayBuffer());
  if (isWebPage(start)) throw needsLogin(url, "sends a web page in place of the file");
  if (response.status !== 206 || body.size < BLOCK_BYTES)
    return { ...file, location: { blob: body }, size: body.size };

  // From another origin, Content-Range is hidden unless the server exposes it.
  const size = Number(sizeOf(response)) || (await lengthOf(url, signal));
  if (size < BLOCK_BYTES) {
    const blob = await download(url, await request(url, "0-", { signal }), control);
    return { ...file, location: { blob }, size: blob.size };
  }
  const version = versionOf(response);
  for (const key of blocks.keys()) if (key.endsWith(` ${url}`)) blocks.delete(key);
  void blockAt(url, version, 0, () => Promise.resolve(start));
  return { ...file, location: { url, version, size }, size };
}

/** A folder on a server cannot be listed, so a binary is asked for by its path and by its name. */
export async function hostedFolder(url: string, control: Control): Promise<Folder> {
  void (await request(url, "0-0", { signal: control.signal })).body?.cancel();
  const known = new Map<string, Promise<FileRef | undefined>>();
  const find = (path: string): Promise<FileRef | undefined> =>
    getOrAdd(known, path, () =>
      hostedFile(url + normalize(path).split("/").map(encodeURIComponent).join("/")).catch(
        (error: unknown) => {
          if (error instanceof InputError && !(error instanceof NoSuchFile)) folder.problem ??= error.message;
          return undefined;
        },
      ),
    );
  const folder: Folder = {
    name: url,
    find: async (path) => (await find(path)) ?? (path.startsWith("/") ? find(baseName(path)) : undefined),
    list: () => Promise.resolve([]),
  };
  return folder;
}
