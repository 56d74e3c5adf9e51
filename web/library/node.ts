/** The library's entry in Node. */
import { fileURLToPath } from "node:url";
import { InputError } from "../base/input-error.ts";
import type { Host } from "../io/host.ts";
import { placeAt } from "../io/node/files.ts";
import { nodeHost } from "../io/node/host.ts";
import { OpenCapture } from "./capture.ts";
import { openOn, type Platform } from "./open.ts";
import type * as Api from "./sightline.js";

/** The build puts these beside the bundled script. */
const beside = (path: string): URL => new URL(path, import.meta.url);
let shared: Host | undefined;
const host = (): Host => (shared ??= nodeHost(beside("sightline.wasm"), beside("worker.js")));

const NODE: Platform = {
  host: () => Promise.resolve(host()),
  named(place) {
    if (/^https?:\/\//.test(String(place)))
      throw new InputError(
        `In Node, ${String(place)} is not fetched.`,
        "Fetch it, and pass its Blob or its path.",
      );
    return placeAt(host(), typeof place === "string" ? place : fileURLToPath(place));
  },
  held: (name, blob) => host().spool(name, blob.stream()),
};

export const open: typeof Api.open = (input, options) => openOn(NODE, input, options);
export const diff: typeof Api.diff = OpenCapture.diff;
export { InputError };
