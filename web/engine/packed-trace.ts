import type { Core } from "../core/module.ts";
import { inflate, Unpacking } from "../io/archives/archives.ts";
import type { FileRef, Host } from "../io/host.ts";
import type { TraceBuffer } from "../perf/segments.ts";

/** simpleperf's `-z` makes each buffer a zstd frame. They are unpacked into one file, and moved there. */
export function unpackTrace(host: Host, core: Core, file: FileRef, buffers: TraceBuffer[]): Promise<FileRef> {
  const unpacking = new Unpacking(file);
  async function* chunks(): AsyncGenerator<Uint8Array> {
    let offset = 0;
    for (const buffer of buffers) {
      const packed = host.open({ ...file, start: file.start + buffer.offset, size: buffer.size });
      Object.assign(buffer, { offset, size: 0 });
      for await (const chunk of unpacking.bounded(inflate(core, packed, "zstd"))) {
        buffer.size += chunk.length;
        yield chunk;
      }
      offset += buffer.size;
    }
  }
  return host.spool(file.name, chunks());
}
