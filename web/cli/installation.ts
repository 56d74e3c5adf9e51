// Finds the files that the build puts beside the command line's script.

import { fileURLToPath } from "node:url";
import type { Host } from "../io/host.ts";
import { nodeHost } from "../io/node/host.ts";

function besideThisScript(path: string): URL {
  return new URL(path, import.meta.url);
}

/** The folder with the built page, which `open` serves and `publish` copies. */
export const SITE_FOLDER = fileURLToPath(besideThisScript("../web"));

/**
 * Creates the host, our layer over Node's files and threads. That compiles the WebAssembly decoder, so only a
 * command which needs it calls this.
 */
export function createHost(): Host {
  return nodeHost(besideThisScript("sightline.wasm"), besideThisScript("worker.js"));
}
