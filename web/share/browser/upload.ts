// Uploads a bundle (a zip of a capture with its binaries) for the page's Share dialog, so that a colleague
// can open it by a link. The bundle goes to a team store, which is any web server that accepts PUT. Whoever
// hosts the page names the store in a settings file beside the page.

import * as v from "valibot";
import type { Control } from "../../base/control.ts";
import { formatBytes } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import { openFile } from "../../io/browser/files.ts";
import { openUrlFile } from "../../io/browser/http.ts";
import { readRange } from "../../io/byte-source.ts";
import { toHex } from "../../io/fields.ts";
import { BUNDLE_SUFFIX, safeFileName, SETTINGS_FILE, SETTINGS_SCHEMA } from "../site.ts";

export interface TeamStore {
  /** The URL of the folder that bundles are PUT into. */
  upload: string;
  /** The URL of the folder that serves the uploaded bundles. */
  download: string;
}

/** XMLHttpRequest reports the status 0 if no response has arrived, or CORS hides it. */
const HttpStatus = { NO_RESPONSE: 0, OK: 200, UNAUTHORIZED: 401, FORBIDDEN: 403, CONTENT_TOO_LARGE: 413 };

/** A zip ends with the checksums of its members, so comparing its end is enough to recognize it. */
const COMPARED_TAIL_BYTES = 4096;
const RANDOM_NAME_BYTES = 12;
const NOTHING_LOST = "Nothing was lost: you can still download the bundle.";

/** Resolves a path against the page's URL, and makes it end with a slash. */
function folderUrl(path: string): string {
  const url = new URL(path, location.href);
  if (!/^https?:$/.test(url.protocol)) throw new TypeError("not a web address");
  url.pathname = url.pathname.replace(/\/?$/, "/");
  return url.href;
}

/**
 * Reads the settings file beside the page. Returns undefined if there is no such file, or it names no store.
 */
export async function findTeamStore(): Promise<TeamStore | undefined> {
  const response = await fetch(SETTINGS_FILE, { cache: "no-cache" }).catch(() => undefined);
  // Some servers answer any unknown path with the page.
  if (!response?.ok || response.headers.get("Content-Type")?.includes("html")) return undefined;
  try {
    const { upload, download } = v.parse(SETTINGS_SCHEMA, await response.json());
    return upload ? { upload: folderUrl(upload), download: folderUrl(download ?? upload) } : undefined;
  } catch {
    throw new InputError(
      `This site's ${SETTINGS_FILE} cannot be read.`,
      'It should look like `{"upload": "store/"}`.',
    );
  }
}

function uploadError(serverName: string, status: number, bundleBytes: number): InputError {
  switch (status) {
    case HttpStatus.NO_RESPONSE:
      return new InputError(
        `The upload to ${serverName} failed: it cannot be reached, broke off, or does not allow this page to PUT (CORS).`,
        `Check the network, and the store's limit on sizes. ${NOTHING_LOST}`,
      );
    case HttpStatus.CONTENT_TOO_LARGE:
      return new InputError(
        `${serverName} takes no file as large as ${formatBytes(bundleBytes)}.`,
        `Ask its owner to raise the limit. ${NOTHING_LOST}`,
      );
    case HttpStatus.UNAUTHORIZED:
    case HttpStatus.FORBIDDEN:
      return new InputError(
        `${serverName} refuses the upload (${status}).`,
        `Log in there in another tab, and try again. ${NOTHING_LOST}`,
      );
    default:
      return new InputError(
        `${serverName} did not store the bundle (${status}).`,
        `Ask its owner whether it allows PUT there. ${NOTHING_LOST}`,
      );
  }
}

/**
 * A login page also answers with the status 200. It is recognized by a redirect or by a form in the response.
 */
function isAnsweredByLoginPage(request: XMLHttpRequest, target: URL): boolean {
  if (request.status !== HttpStatus.OK) return false;
  return request.responseURL !== target.href || /<form/i.test(request.responseText);
}

/** This uses XMLHttpRequest, because `fetch` does not report the progress of an upload. */
function httpPut(target: URL, bundle: Blob, { signal, onProgress }: Control): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.upload.onprogress = ({ loaded }) => onProgress?.(loaded / bundle.size);
    request.onloadend = () => {
      const status = isAnsweredByLoginPage(request, target) ? HttpStatus.UNAUTHORIZED : request.status;
      const isSuccess = status >= 200 && status < 300;
      if (signal?.aborted) reject(signal.reason as Error);
      else if (isSuccess) resolve();
      else reject(uploadError(target.host, status, bundle.size));
    };
    signal?.addEventListener("abort", () => request.abort());
    request.open("PUT", target);
    request.send(bundle);
  });
}

/**
 * Whether the file at a URL has the bundle's size and last bytes. Throws an InputError if it cannot be read.
 */
async function servesBundle(url: string, bundle: Blob, { signal }: Control): Promise<boolean> {
  const stored = await openUrlFile(url, { signal });
  if (stored.size !== bundle.size) return false;
  const tailOffset = Math.max(0, bundle.size - COMPARED_TAIL_BYTES);
  const storedTail = await readRange(openFile(stored), tailOffset, COMPARED_TAIL_BYTES);
  const sentTail = new Uint8Array(await bundle.slice(tailOffset).arrayBuffer());
  return toHex(storedTail) === toHex(sentTail);
}

/**
 * Many servers answer 200 to a PUT that they ignore, so the bundle is read back as a colleague would read it.
 */
async function verifyUpload(url: string, bundle: Blob, control: Control): Promise<void> {
  let cause = "The file there is not the one that was sent.";
  try {
    if (await servesBundle(url, bundle, control)) return;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    cause = error.message;
  }
  throw new InputError(
    `${new URL(url).host} accepted the upload, but does not serve the bundle. ${cause}`,
    `Ask its owner whether it stores what is PUT there. ${NOTHING_LOST}`,
  );
}

/** Returns the bundle's URL, which has a random part so that no one can guess it. */
export async function uploadBundle(
  store: TeamStore,
  name: string,
  bundle: Blob,
  control: Control,
): Promise<string> {
  const randomPrefix = toHex(crypto.getRandomValues(new Uint8Array(RANDOM_NAME_BYTES)));
  const fileName = `${randomPrefix}-${safeFileName(name)}${BUNDLE_SUFFIX}`;
  await httpPut(new URL(fileName, store.upload), bundle, control);
  const url = new URL(fileName, store.download).href;
  await verifyUpload(url, bundle, control);
  return url;
}
