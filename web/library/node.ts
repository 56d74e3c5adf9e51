// The library's entry point in Node.

import { fileURLToPath } from "node:url";
import { InputError } from "../base/input-error.ts";
import type { Host } from "../io/host.ts";
import { openFileOrFolder } from "../io/node/files.ts";
import { nodeHost } from "../io/node/host.ts";
import { OpenCapture } from "./capture.ts";
import { openOn, type Platform } from "./open.ts";
import type * as Api from "./api.ts";

/**
 * The host is our layer over Node's files and threads. All captures share one, so that the WebAssembly
 * modules are compiled once.
 */
let sharedHost: Host | undefined;

/** The build puts the WebAssembly module and the worker's script beside the library's script. */
function besideThisScript(name: string): URL {
  return new URL(name, import.meta.url);
}

function host(): Host {
  sharedHost ??= nodeHost(besideThisScript("sightline.wasm"), besideThisScript("worker.js"));
  return sharedHost;
}

const NODE: Platform = {
  host: () => Promise.resolve(host()),
  openLocation(location) {
    if (/^https?:\/\//.test(String(location))) {
      throw new InputError(
        `In Node, ${String(location)} is not fetched.`,
        "Fetch it, and pass its Blob or its path.",
      );
    }
    return openFileOrFolder(host(), typeof location === "string" ? location : fileURLToPath(location));
  },
  // `spool` copies the bytes to a temporary file.
  openBlob: (name, blob) => host().spool(name, blob.stream()),
};

export const open: typeof Api.open = (input, options) => openOn(NODE, input, options);
export const diff: typeof Api.diff = OpenCapture.diff;
export { InputError };
