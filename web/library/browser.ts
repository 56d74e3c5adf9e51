/** The library's entry in a browser. Its build holds the engine's parts, so that a bundler needs no settings. */
import { blobFile } from "../io/browser/files.ts";
import { browserHost } from "../io/browser/host.ts";
import { hostedFile, hostedFolder } from "../io/browser/http.ts";
import type { Host } from "../io/host.ts";
import { installErrorTransfer } from "../io/transfer-errors.ts";
import { OpenCapture } from "./capture.ts";
import { inlineParts } from "./inline-parts.ts";
import { openOn, type Platform } from "./open.ts";
import type * as Api from "./sightline.js";

let host: Promise<Host> | undefined;

const BROWSER: Platform = {
  host() {
    installErrorTransfer();
    return (host ??= inlineParts().then(browserHost));
  },
  named(place, control) {
    const { href } = new URL(place, location.href);
    return href.endsWith("/") ? hostedFolder(href, control) : hostedFile(href, control);
  },
  held: (name, blob) => Promise.resolve(blobFile(name, blob)),
};

export const open: typeof Api.open = (input, options) => openOn(BROWSER, input, options);
export const diff: typeof Api.diff = OpenCapture.diff;
export { InputError } from "../base/input-error.ts";
