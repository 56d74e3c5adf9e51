import type { Core } from "./module.ts";

/** A streaming decompressor. `push` yields the output in chunks, and throws if the input is damaged. */
export interface Inflater {
  push(bytes: Uint8Array): Iterable<Uint8Array>;
  close(): void;
}

export function createInflater(core: Core, format: "zstd" | "bzip2" | "xz"): Inflater {
  const inflater = new core.Inflater(format);
  return {
    *push(bytes) {
      inflater.feed(bytes);
      for (let chunk = inflater.pull(); chunk?.length !== 0; chunk = inflater.pull()) {
        if (!chunk) throw new RangeError(`the ${format} stream is damaged`);
        yield chunk;
      }
    },
    close: () => inflater.delete(),
  };
}
