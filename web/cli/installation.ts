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
 * Creates Node's `Platform`. That compiles the WebAssembly decoder, so only a command which needs it calls
 * this.
 */
export function createPlatform(): Platform {
  return nodePlatform(besideThisScript("sightline.wasm"), besideThisScript("worker.js"));
}
