// Writes a jit-PID.dump, the log of a JIT compiler, as tools/perf/Documentation/jitdump-specification.txt in
// Linux describes it.

import { concat, cString, type Integer, padded, u32, u64 } from "../bytes.ts";

export interface JitCode {
  time: Integer;
  name: string;
  address: Integer;
  code: Uint8Array;
  /** The source lines, each with its distance from `address`. The bytes of a file name get a terminator. */
  lines?: [offset: number, line: number, file: string | Uint8Array][];
}

const MAGIC = 0x4a695444;
const HEADER_BYTES = 40;
const RECORD_HEADER_BYTES = 16;
const EM_AARCH64 = 183;
const JitRecord = { CODE_LOAD: 0, CODE_MOVE: 1, CODE_DEBUG_INFO: 2 } as const;

export class JitDumpWriter {
  private readonly parts: Uint8Array[];
  private readonly loads: JitCode[] = [];

  constructor(
    private readonly pid: number,
    { machine = EM_AARCH64, flags = 0 } = {},
  ) {
    this.parts = [u32(MAGIC, /* version */ 1, HEADER_BYTES, machine, 0, pid), u64(/* timestamp */ 0, flags)];
  }

  /** Loads are numbered from 0, which is their `code_index`. */
  load(loaded: JitCode): this {
    const { time, name, address, code, lines } = loaded;
    if (lines) {
      const entries = lines.map(([offset, line, file]) =>
        concat(u64(BigInt(address) + BigInt(offset)), u32(line, 0), Buffer.from(file), Buffer.alloc(1)),
      );
      this.record(JitRecord.CODE_DEBUG_INFO, time, padded(concat(u64(address, lines.length), ...entries)));
    }
    const fields = concat(u32(this.pid, this.pid), u64(address, address, code.length, this.loads.length));
    this.loads.push(loaded);
    return this.record(JitRecord.CODE_LOAD, time, concat(fields, cString(name, 1), code));
  }

  move(time: Integer, codeIndex: number, newAddress: Integer): this {
    const { address, code } = this.loads[codeIndex];
    const fields = u64(newAddress, address, newAddress, code.length, codeIndex);
    return this.record(JitRecord.CODE_MOVE, time, concat(u32(this.pid, this.pid), fields));
  }

  record(id: number, time: Integer, body: Uint8Array): this {
    this.parts.push(u32(id, RECORD_HEADER_BYTES + body.length), u64(time), body);
    return this;
  }

  toBuffer(): Buffer {
    return Buffer.concat(this.parts);
  }
}
