// Parses a jit-PID.dump, in which a JIT compiler logs each function that it compiles: its name, its address,
// its machine code, the time and perhaps its source lines. `node --perf-prof` writes such a file. The layouts
// and the names of the fields are those of tools/perf/Documentation/jitdump-specification.txt in Linux.
//
// A dump can be hundreds of megabytes long. So it is read through a window, and the code stays in the file.

import { InputError } from "../base/input-error.ts";
import { type ByteSource, readRange, startsWith } from "../io/byte-source.ts";
import { FieldReader, tryParse } from "../io/fields.ts";
import { Signature } from "../io/signatures.ts";
import { type JitLines, parseDebugEntries, removeElfHeaderBias } from "./jit-debug-info.ts";

/** One piece of compiled code. A function that is compiled again gives another. */
export interface JitFunction {
  name: string;
  /** The run-time address for which the code was compiled. */
  address: bigint;
  size: number;
  /** Where the code lies in the dump. */
  fileOffset: number;
  lines?: JitLines;
}

/** From `time` on, a function's code was at `address`, because it was loaded or moved there. */
export interface JitPlacement {
  time: bigint;
  address: bigint;
  /** The index of the function in `JitDump.functions`. */
  function: number;
}

export interface JitDump {
  /** The value of ELF's `e_machine`. */
  machine: number;
  /** Whether times are ticks of the CPU's counter. Otherwise they are nanoseconds of CLOCK_MONOTONIC. */
  hasCounterTimes: boolean;
  functions: JitFunction[];
  /** The placements are in the order of the file. */
  placements: JitPlacement[];
  /** The number of loads and moves that made no sense, and were skipped. */
  malformedRecords: number;
  /** Where and why reading stopped before the end of the file. */
  earlyEnd?: { offset: number; cause: "cut short" | "damaged" | "too large" };
}

const HEADER_BYTES = 40;
/** Each record begins with `id`, `total_size` and `timestamp`. */
const RECORD_HEADER_BYTES = 16;
/** The specification says version 2, and perf and most compilers write 1. The layouts are the same. */
const MAX_VERSION = 2;
const JITDUMP_FLAGS_ARCH_TIMESTAMP = 1;
const JitRecord = { CODE_LOAD: 0, CODE_MOVE: 1, CODE_DEBUG_INFO: 2 } as const;
/** The specification has five types of record. A much higher `id` is damage, and no type of the future. */
const MAX_RECORD_ID = 255;

const WINDOW_BYTES = 4 << 20;
const MAX_RECORD_BYTES = 256 << 20;
const MAX_NAME_BYTES = 4096;
/** These limits keep the offsets in the ELF file that is made from a dump within 32 bits. */
const MAX_PLACED_BYTES = 2 ** 31;
const MAX_PLACEMENTS = 2_000_000;
const ADDRESS_LIMIT = 2n ** 64n;

/** Reads ranges that mostly follow each other, with few calls to the source. */
export class WindowedReader {
  private window = new Uint8Array();
  private windowOffset = 0;

  constructor(private readonly source: ByteSource) {}

  /** Returns fewer than `size` bytes if the source ends first. */
  async read(offset: number, size: number): Promise<Uint8Array> {
    if (offset < this.windowOffset || offset + size > this.windowOffset + this.window.length) {
      this.window = await readRange(this.source, offset, Math.max(size, WINDOW_BYTES));
      this.windowOffset = offset;
    }
    return this.window.subarray(offset - this.windowOffset, offset - this.windowOffset + size);
  }
}

class DumpParser {
  /** The bytes of code in all placements so far. */
  private placedBytes = 0;
  /** A move names its function by the `code_index` of the load. */
  private readonly functionByCodeIndex = new Map<number, number>();
  private readonly latestFunctionByAddress = new Map<bigint, number>();
  /** A debug record comes before the load that it describes. The key is its `code_addr`. */
  private readonly pendingDebugEntries = new Map<bigint, Uint8Array>();

  constructor(
    private readonly source: ByteSource,
    private readonly dump: JitDump,
  ) {}

  async readRecords(firstOffset: number): Promise<JitDump["earlyEnd"]> {
    const reader = new WindowedReader(this.source);
    for (let offset = firstOffset; offset < this.source.size;) {
      const header = FieldReader.of(await reader.read(offset, RECORD_HEADER_BYTES));
      if (header.remaining < RECORD_HEADER_BYTES) return { offset, cause: "cut short" };
      const id = header.u32();
      const size = header.u32();
      const time = header.u64();
      const isSound = id <= MAX_RECORD_ID && size >= RECORD_HEADER_BYTES && size <= MAX_RECORD_BYTES;
      if (!isSound) return { offset, cause: "damaged" };
      if (offset + size > this.source.size) return { offset, cause: "cut short" };
      if (this.placedBytes >= MAX_PLACED_BYTES || this.dump.placements.length >= MAX_PLACEMENTS) {
        return { offset, cause: "too large" };
      }

      const body = FieldReader.of(
        await reader.read(offset + RECORD_HEADER_BYTES, size - RECORD_HEADER_BYTES),
      );
      offset += size;
      if (id === JitRecord.CODE_LOAD) await this.addLoad(body, time, offset);
      else if (id === JitRecord.CODE_MOVE) this.countIfMalformed(() => this.addMove(body, time));
      else if (id === JitRecord.CODE_DEBUG_INFO) tryParse(() => this.addDebugInfo(body));
    }
    return undefined;
  }

  private countIfMalformed(parse: () => void): void {
    if (!tryParse(parse)) this.dump.malformedRecords++;
  }

  private async addLoad(body: FieldReader, time: bigint, recordEnd: number): Promise<void> {
    let load = undefined as Load | undefined;
    this.countIfMalformed(() => (load = parseLoad(body, recordEnd)));
    if (!load?.code.length) return;
    const { name, address, code, fileOffset, codeIndex } = load;
    const debugEntries = this.pendingDebugEntries.get(address);
    this.pendingDebugEntries.delete(address);

    let index = await this.findRepeatedFunction(load);
    if (index === undefined) {
      const loaded = { name, address, size: code.length, fileOffset };
      const lines = debugEntries && parseDebugEntries(FieldReader.of(debugEntries), loaded);
      index = this.dump.functions.push({ ...loaded, lines }) - 1;
      this.latestFunctionByAddress.set(address, index);
    }
    this.functionByCodeIndex.set(codeIndex, index);
    this.place({ time, address, function: index });
  }

  /** V8 logs its built-in functions again for each worker thread. That does not make them other functions. */
  private async findRepeatedFunction({ name, address, code }: Load): Promise<number | undefined> {
    const index = this.latestFunctionByAddress.get(address);
    if (index === undefined) return undefined;
    const earlier = this.dump.functions[index];
    if (earlier.name !== name || earlier.size !== code.length) return undefined;
    const earlierCode = await readRange(this.source, earlier.fileOffset, earlier.size);
    return earlierCode.every((byte, n) => byte === code[n]) ? index : undefined;
  }

  private addMove(body: FieldReader, time: bigint): void {
    body.skip(24); // pid, tid, vma and old_code_addr
    const address = body.u64();
    body.skip(8); // code_size, which a move cannot change
    const index = this.functionByCodeIndex.get(body.u64AsNumber());
    if (index === undefined) throw new RangeError("a move of code that was not loaded");
    checkRange(address, this.dump.functions[index].size);
    this.place({ time, address, function: index });
  }

  private addDebugInfo(body: FieldReader): void {
    // The bytes are copied, because they would otherwise keep the whole window in memory.
    this.pendingDebugEntries.set(body.u64(), body.bytes(body.remaining).slice());
  }

  private place(placement: JitPlacement): void {
    this.dump.placements.push(placement);
    this.placedBytes += this.dump.functions[placement.function].size;
  }
}

/** The fields of a JIT_CODE_LOAD record. */
interface Load extends Pick<JitFunction, "name" | "address" | "fileOffset"> {
  codeIndex: number;
  code: Uint8Array;
}

function checkRange(address: bigint, size: number): void {
  if (address + BigInt(size) >= ADDRESS_LIMIT) throw new RangeError("code lies beyond the address space");
}

/** `recordEnd` is the file offset at which the record ends. */
function parseLoad(body: FieldReader, recordEnd: number): Load {
  body.skip(16); // pid, tid and vma
  const address = body.u64();
  const size = body.u64AsNumber();
  const codeIndex = body.u64AsNumber();
  // As in perf, the code is the end of the record, so that padding may follow the name.
  const code = body.takeLast(size).bytes(size);
  checkRange(address, size);
  const name = body.text(Math.min(body.remaining, MAX_NAME_BYTES));
  return { name, address, codeIndex, code, fileOffset: recordEnd - size };
}

/** Throws an InputError if the header cannot be read. Any later damage is described in the result. */
export async function parseJitDump(source: ByteSource): Promise<JitDump> {
  const headerBytes = await readRange(source, 0, HEADER_BYTES);
  if (headerBytes.length < HEADER_BYTES) {
    throw new InputError("It ends within its header.", "Copy it again, after the program has exited.");
  }
  const header = FieldReader.of(headerBytes);
  header.skip(Signature.JITDUMP.length);
  const version = header.u32();
  const headerSize = header.u32();
  const machine = header.u32();
  header.skip(16); // pad1, pid and timestamp
  const flags = header.u32();
  const hasSoundSize = headerSize >= HEADER_BYTES && headerSize <= source.size;
  if (!startsWith(headerBytes, Signature.JITDUMP) || version > MAX_VERSION || !hasSoundSize) {
    throw new InputError(
      "It lacks the header of a little-endian jitdump of version 1 or 2.",
      "Check that it is the right file, and copy it again.",
    );
  }

  const hasCounterTimes = (flags & JITDUMP_FLAGS_ARCH_TIMESTAMP) !== 0;
  const dump: JitDump = { machine, hasCounterTimes, functions: [], placements: [], malformedRecords: 0 };
  dump.earlyEnd = await new DumpParser(source, dump).readRecords(headerSize);
  removeElfHeaderBias(dump.functions.flatMap(({ lines }) => lines ?? []));
  return dump;
}
