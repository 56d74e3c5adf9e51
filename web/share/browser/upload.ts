/** The team store: a web server that takes bundles by PUT. */
import * as v from "valibot";
import type { Control } from "../../base/control.ts";
import { formatBytes } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import { openFile } from "../../io/browser/files.ts";
import { hostedFile } from "../../io/browser/http.ts";
import { readRange } from "../../io/byte-source.ts";
import { toHex } from "../../io/fields.ts";
import { BUNDLE_SUFFIX, safeName, SETTINGS, SETTINGS_FILE } from "../site.ts";

/** The URLs of folders. */
export interface Store {
  upload: string;
  download: string;
}

/** A zip ends with the checksums of its members. */
const COMPARED_BYTES = 4096;
const KEEP = "Nothing was lost: you can still download the bundle.";

function folderUrl(path: string): string {
  const url = new URL(path, location.href);
  if (!/^https?:$/.test(url.protocol)) throw new TypeError("not a web address");
  url.pathname = url.pathname.replace(/\/?$/, "/");
  return url.href;
}

export async function findStore(): Promise<Store | undefined> {
  const response = await fetch(SETTINGS_FILE, { cache: "no-cache" }).catch(() => undefined);
  // Some servers answer any unknown path with the page.
  if (!response?.ok || response.headers.get("Content-Type")?.includes("html")) return undefined;
  try {
    const { upload, download } = v.parse(SETTINGS, await response.json());
    return upload ? { upload: folderUrl(upload), download: folderUrl(download ?? upload) } : undefined;
  } catch {
    throw new InputError(
      `This site's ${SETTINGS_FILE} cannot be read.`,
      'It should look like `{"upload": "store/"}`.',
    );
  }
}

function refusal(host: string, status: number, size: number): InputError {
  if (status === 0) {
    return new InputError(
      `The upload to ${host} failed: it cannot be reached, broke off, or does not allow this page to PUT (CORS).`,
      `Check the network, and the store's limit on sizes. ${KEEP}`,
    );
  }
  if (status === 413)
    return new InputError(
      `${host} takes no file as large as ${formatBytes(size)}.`,
      `ScanRequest its owner to raise the limit. ${KEEP}`,
    );
  if (status === 401 || status === 403)
    return new InputError(
      `${host} refuses the upload (${status}).`,
      `Log in there in another tab, and try again. ${KEEP}`,
    );
  return new InputError(
    `${host} did not store the bundle (${status}).`,
    `ScanRequest its owner whether it allows PUT there. ${KEEP}`,
  );
}

/** Only XMLHttpRequest reports an upload's progress. */
function put(target: URL, bundle: Blob, control: Control): Promise<void> {
  return new Promise((resolve, reject) => {
    control.signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.upload.onprogress = ({ loaded }) => control.onProgress?.(loaded / bundle.size);
    request.onloadend = () => {
      const { status, responseURL } = request;
      // A login page answers 200 too.
      const isLogin = status === 200 && (responseURL !== target.href || /<form/i.test(request.responseText));
      if (control.signal?.aborted) reject(control.signal.reason as Error);
      else if (isLogin) reject(refusal(target.host, 401, bundle.size));
      else if (status >= 200 && status < 300) resolve();
      else reject(refusal(target.host, status, bundle.size));
    };
    control.signal?.addEventListener("abort", () => request.abort());
    request.open("PUT", target);
    request.send(bundle);
  });
}

/** Many servers answer 200 to a PUT that they ignore, so the bundle is read back as a colleague would. */
async function requireStored(url: string, bundle: Blob, { signal }: Control): Promise<void> {
  const from = Math.max(0, bundle.size - COMPARED_BYTES);
  let cause = "The file there is not the one that was sent.";
  try {
    const stored = await hostedFile(url, { signal });
    const end =
      stored.size === bundle.size ? await readRange(openFile(stored), from, COMPARED_BYTES) : undefined;
    if (end && toHex(end) === toHex(new Uint8Array(await bundle.slice(from).arrayBuffer()))) return;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    cause = error.message;
  }
  throw new InputError(
    `${new URL(url).host} accepted the upload, but does not serve the bundle. ${cause}`,
    `ScanRequest its owner whether it stores what is PUT there. ${KEEP}`,
  );
}

/** Returns the bundle's URL, which no one can guess. */
export async function upload(store: Store, name: string, bundle: Blob, control: Control): Promise<string> {
  const file = `${toHex(crypto.getRandomValues(new Uint8Array(12)))}-${safeName(name)}${BUNDLE_SUFFIX}`;
  await put(new URL(file, store.upload), bundle, control);
  const url = new URL(file, store.download).href;
  await requireStored(url, bundle, control);
  return url;
}
