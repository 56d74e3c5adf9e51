import type { Parts } from "../io/browser/host.ts";

function blobOf({ default: base64 }: { default: string }): Blob {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return new Blob([bytes]);
}

/** The parts as the library's build holds them: in modules of their own, which load when they are needed. */
export async function inlineParts(): Promise<Parts> {
  const [core, worker] = await Promise.all([import("part:core"), import("part:worker")]);
  return {
    core: blobOf(core),
    worker: blobOf(worker),
    inspector: () => import("part:inspector").then(blobOf),
  };
}
