// Finds the files that the build puts beside the command line's script.

import { fileURLToPath } from "node:url";
import type { Platform } from "../io/platform.ts";
import { nodePlatform } from "../io/node/platform.ts";

function besideThisScript(path: string): URL {
  return new URL(path, import.meta.url);
}

/** The folder with the built page, which `open` serves and `publish` copies. */
export const SITE_FOLDER = fileURLToPath(besideThisScript("../web"));

/**
 * Creates the `Platform`, our layer over Node's files and threads. Creating it compiles the WebAssembly
 * decoder, so only a command that needs the decoder calls this.
 */
export function createPlatform(): Platform {
  return nodePlatform(besideThisScript("sightline.wasm"), besideThisScript("worker.js"));
}
