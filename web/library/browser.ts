// The library's entry point in a browser. Its build holds the worker and the WebAssembly modules, so that a
// user's bundler needs no settings for them.

import { blobFile } from "../io/browser/files.ts";
import { browserHost } from "../io/browser/host.ts";
import { openUrlFile, openUrlFolder } from "../io/browser/http.ts";
import type { Host } from "../io/host.ts";
import { installErrorTransfer } from "../io/transfer-errors.ts";
import { OpenCapture } from "./capture.ts";
import { inlineParts } from "./inline-parts.ts";
import { openOn, type Platform } from "./open.ts";
import type * as Api from "./api.ts";

/**
 * The host is our layer over the browser's files and workers. All captures share one, so that the WebAssembly
 * modules are compiled once.
 */
let sharedHost: Promise<Host> | undefined;

const BROWSER: Platform = {
  host() {
    installErrorTransfer();
    sharedHost ??= inlineParts().then(browserHost);
    return sharedHost;
  },
  openLocation(url, control) {
    const { href } = new URL(url, location.href);
    // A URL that ends with a slash names a folder.
    return href.endsWith("/") ? openUrlFolder(href, control) : openUrlFile(href, control);
  },
  openBlob: (name, blob) => Promise.resolve(blobFile(name, blob)),
};

export const open: typeof Api.open = (input, options) => openOn(BROWSER, input, options);
export const diff: typeof Api.diff = OpenCapture.diff;
export { InputError } from "../base/input-error.ts";
