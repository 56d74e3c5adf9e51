// Encodes the ETMv4 and ETE packets that AArch64 code gives rise to. The simulator writes its trace with it,
// and tests use it to write packets by hand. The packets have the names that the Arm Embedded Trace Macrocell
// Architecture Specification ETMv4 gives them.

import { ByteWriter } from "../bytes.ts";

/** The field of a context that holds the thread ID: `vmid` is perf's contextid2, and `cid` its contextid1. */
export type PidField = "vmid" | "cid" | "none";

/** The first byte of each packet. The address packets are those of instruction set 0, which A64 uses. */
export const Header = {
  TRACE_INFO: 0x01,
  TIMESTAMP: 0x02,
  TRACE_ON: 0x04,
  EXCEPTION: 0x06,
  IGNORE: 0x70,
  ADDRESS_64_WITH_CONTEXT: 0x85,
  EXACT_MATCH_ADDRESS: 0x90,
  SHORT_ADDRESS: 0x95,
  LONG_ADDRESS_32: 0x9a,
  LONG_ADDRESS_64: 0x9d,
  ATOM_FORMAT_1: 0xf6,
  ATOM_FORMAT_2: 0xd8,
  ATOM_FORMAT_3: 0xf8,
  ATOM_FORMAT_6: 0xc0,
} as const;

const A_SYNC = Uint8Array.of(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80);
/** This Trace Info packet has only the INFO section, in which no optional kind of tracing is enabled. */
const TRACE_INFO = Uint8Array.of(Header.TRACE_INFO, 0x01, 0x00);
/** The payload of an Exception packet of type Call (an SVC), which an address packet follows. */
const CALL_EXCEPTION = 0x05;

/**
 * In a field of variable length, each byte has seven bits of the value, and a bit that says that more follow.
 */
const VALUE_BITS = 0x7f;
const CONTINUATION_BIT = 0x80;
const ADDRESS_HISTORY_LENGTH = 3;

/** The bits of a context's information byte. Its lowest two bits are the exception level. */
const ContextBit = { AARCH64: 0x10, NON_SECURE: 0x20, HAS_VMID: 0x40, HAS_CONTEXT_ID: 0x80 };
const USER_CONTEXT = ContextBit.AARCH64 | ContextBit.NON_SECURE;
const CONTEXT_INFO: Record<PidField, number> = {
  vmid: USER_CONTEXT | ContextBit.HAS_VMID,
  cid: USER_CONTEXT | ContextBit.HAS_CONTEXT_ID,
  none: USER_CONTEXT,
};

/** Atom formats 1 to 3 hold that many atoms, with one bit for each. */
const BITMAP_ATOM_HEADERS = [Header.ATOM_FORMAT_1, Header.ATOM_FORMAT_2, Header.ATOM_FORMAT_3];
/** The headers of atom formats 5 and 4, each of which stands for a fixed pattern, oldest atom first. */
const FIXED_ATOM_PATTERNS = Object.entries({
  NEEEE: 0xf5,
  NNNNN: 0xd5,
  NENEN: 0xd6,
  ENENE: 0xd7,
  NEEE: 0xdc,
  NNNN: 0xdd,
  NENE: 0xde,
  ENEN: 0xdf,
});
/** Atom format 6 holds a series of E atoms, and then one more atom of either kind. */
const Format6 = { MIN_SERIES: 3, MAX_SERIES: 23, LAST_IS_N: 0x20 };

/**
 * Tells whether two numbers differ only in their bits below `unit`, a power of two that can exceed 32 bits.
 */
const differOnlyBelow = (a: number, b: number, unit: number): boolean =>
  Math.floor(a / unit) === Math.floor(b / unit);

export class PacketWriter extends ByteWriter {
  /** The last addresses written, newest first. Address packets are compressed against them. */
  private history: number[] = [];

  /** Writes A-Sync and Trace Info, from which a decoder can start. */
  sync(): this {
    this.history = [];
    return this.bytes(A_SYNC).bytes(TRACE_INFO);
  }

  traceOn(): this {
    return this.byte(Header.TRACE_ON);
  }

  /** Writes branch outcomes such as "EEN" (E is taken, N is not), oldest first, in the densest packets. */
  atoms(atoms: string): this {
    let written = 0;
    while (written < atoms.length) written += this.atomPacket(atoms, written);
    return this;
  }

  /** Writes an address in the shortest form that the earlier addresses allow. */
  address(address: number): this {
    const historyIndex = this.history.indexOf(address);
    const bits2To8 = (address >> 2) & VALUE_BITS;
    if (historyIndex >= 0) {
      this.byte(Header.EXACT_MATCH_ADDRESS + historyIndex);
    } else if (this.isNearLastAddress(address, 2 ** 9)) {
      this.byte(Header.SHORT_ADDRESS).byte(bits2To8);
    } else if (this.isNearLastAddress(address, 2 ** 17)) {
      const bits9To16 = (address >> 9) & 0xff;
      this.byte(Header.SHORT_ADDRESS)
        .byte(CONTINUATION_BIT | bits2To8)
        .byte(bits9To16);
    } else if (this.isNearLastAddress(address, 2 ** 32)) {
      this.byte(Header.LONG_ADDRESS_32).longAddress(address, 4);
    } else {
      this.byte(Header.LONG_ADDRESS_64).longAddress(address, 8);
    }
    return this.addToHistory(address);
  }

  /** Writes a user-space address in full, with a context that has the thread ID in `field`. */
  addressWithContext(address: number, tid: number, field: PidField): this {
    this.byte(Header.ADDRESS_64_WITH_CONTEXT).longAddress(address, 8).byte(CONTEXT_INFO[field]);
    if (field !== "none") this.integer(tid, 4);
    return this.addToHistory(address);
  }

  /** Writes any 64-bit address in full, such as a kernel's. `context` adds an exception level and a VMID. */
  farAddress(address: bigint, context?: { el: number; vmid: number }): this {
    this.byte(context ? Header.ADDRESS_64_WITH_CONTEXT : Header.LONG_ADDRESS_64);
    this.longAddress(Number(address & 0xffffffffn), 4).integer(Number(address >> 32n), 4);
    if (context) this.byte(CONTEXT_INFO.vmid | context.el).integer(context.vmid, 4);
    // The history cannot hold a bigint, so the next address is written in full as well.
    this.history = [];
    return this;
  }

  syscall(returnAddress: number): this {
    return this.byte(Header.EXCEPTION).byte(CALL_EXCEPTION).address(returnAddress);
  }

  /** Writes a timestamp in full or, if `previous` is given, only the low bytes that differ from it. */
  timestamp(ticks: number, previous?: number): this {
    this.byte(Header.TIMESTAMP);
    let unit = 1;
    for (let n = 0; n < 8; n++) {
      const bits = Math.floor(ticks / unit) & VALUE_BITS;
      unit *= 2 ** 7;
      if (previous !== undefined && differOnlyBelow(ticks, previous, unit)) return this.byte(bits);
      this.byte(CONTINUATION_BIT | bits);
    }
    // The ninth byte holds bits 56 to 63, which no simulated time reaches.
    return this.byte(0);
  }

  private isNearLastAddress(address: number, unit: number): boolean {
    return this.history.length > 0 && differOnlyBelow(address, this.history[0], unit);
  }

  /** Writes the `size` bytes of a long address: bits 2 to 8, bits 9 to 15, and then whole bytes. */
  private longAddress(address: number, size: number): this {
    this.byte((address >> 2) & VALUE_BITS).byte((address >> 9) & VALUE_BITS);
    return this.integer(Math.floor(address / 2 ** 16), size - 2);
  }

  private addToHistory(address: number): this {
    this.history.unshift(address);
    if (this.history.length > ADDRESS_HISTORY_LENGTH) this.history.pop();
    return this;
  }

  /** Writes one packet of the atoms from index `first` on, and returns how many atoms it holds. */
  private atomPacket(atoms: string, first: number): number {
    const remaining = atoms.length - first;
    const maxSeries = Math.min(Format6.MAX_SERIES, remaining - 1);
    let series = 0;
    while (series < maxSeries && atoms[first + series] === "E") series++;
    if (series >= Format6.MIN_SERIES) {
      const lastAtom = atoms[first + series] === "E" ? 0 : Format6.LAST_IS_N;
      this.byte(Header.ATOM_FORMAT_6 | lastAtom | (series - Format6.MIN_SERIES));
      return series + 1;
    }

    for (const [pattern, header] of FIXED_ATOM_PATTERNS) {
      if (!atoms.startsWith(pattern, first)) continue;
      this.byte(header);
      return pattern.length;
    }

    const count = Math.min(BITMAP_ATOM_HEADERS.length, remaining);
    let header = BITMAP_ATOM_HEADERS[count - 1];
    for (let n = 0; n < count; n++) {
      if (atoms[first + n] === "E") header |= 1 << n;
    }
    this.byte(header);
    return count;
  }
}
