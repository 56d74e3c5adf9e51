// The library's entry point in a browser. Its build holds the worker and the WebAssembly modules, so that a
// user's bundler needs no settings for them.

import { blobFile } from "../io/browser/files.ts";
import { browserPlatform } from "../io/browser/platform.ts";
import { openUrlFile, openUrlFolder } from "../io/browser/http.ts";
import type { Platform } from "../io/platform.ts";
import { installErrorTransfer } from "../io/transfer-errors.ts";
import { OpenCapture } from "./capture.ts";
import { inlineParts } from "./inline-parts.ts";
import { openOn, type Environment } from "./open.ts";
import type * as Api from "./api.ts";

/** All captures share one platform, so that the WebAssembly modules are compiled once. */
let sharedPlatform: Promise<Platform> | undefined;

const BROWSER: Environment = {
  platform() {
    installErrorTransfer();
    sharedPlatform ??= inlineParts().then(browserPlatform);
    return sharedPlatform;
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
