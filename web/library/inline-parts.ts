// In the library's build for browsers, the worker's script and the two WebAssembly modules are held as base64
// text. This turns them back into Blobs.
// The core is the WebAssembly module that decodes trace. The inspector is the one that disassembles and reads
// DWARF.

import type { EngineAssets } from "../io/browser/platform.ts";
import { fromBase64 } from "../share/base64.ts";

function blobOf({ default: base64 }: { default: string }): Blob {
  return new Blob([fromBase64(base64)]);
}

/** Each part is in a module of its own, which is loaded only when it is needed. */
export async function inlineParts(): Promise<EngineAssets> {
  const [core, worker] = await Promise.all([import("part:core"), import("part:worker")]);
  return {
    core: blobOf(core),
    worker: blobOf(worker),
    inspector: () => import("part:inspector").then(blobOf),
  };
}
