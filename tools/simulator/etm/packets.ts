/** The ETMv4 and ETE packets that AArch64 code gives rise to. */
import { ByteWriter } from "../bytes.ts";

/** Where context packets carry the thread: `vmid` is perf's contextid2, `cid` its contextid1. */
export type PidField = "vmid" | "cid" | "none";

export const IGNORE_PACKET = 0x70;

const ASYNC_AND_TRACE_INFO = Uint8Array.of(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x01, 0x01, 0x00);
const Header = {
  TIMESTAMP: 0x02,
  TRACE_ON: 0x04,
  EXCEPTION: 0x06,
  ADDRESS_64_WITH_CONTEXT: 0x85,
  EXACT_MATCH: 0x90,
  SHORT_ADDRESS: 0x95,
  ADDRESS_32: 0x9a,
  ADDRESS_64: 0x9d,
  ATOM_FORMAT_6: 0xc0,
};
/** An exception of type Call, whose address follows. */
const CALL_EXCEPTION = 0x05;
/** Non-secure, AArch64, EL0, and which IDs follow. */
const CONTEXT_INFO: Record<PidField, number> = { vmid: 0x70, cid: 0xb0, none: 0x30 };
/** Atom formats 5 and 4, oldest atom first. */
const FIXED_ATOMS = Object.entries({
  NEEEE: 0xf5,
  NNNNN: 0xd5,
  NENEN: 0xd6,
  ENENE: 0xd7,
  NEEE: 0xdc,
  NNNN: 0xdd,
  NENE: 0xde,
  ENEN: 0xdf,
});
/** Atom formats 1 to 3, which have a bit for each atom. */
const BITMAP_ATOM_HEADERS = [0xf6, 0xd8, 0xf8];

const sameAbove = (a: number, b: number, unit: number) => Math.floor(a / unit) === Math.floor(b / unit);

export class PacketWriter extends ByteWriter {
  /** The last addresses written, newest first. */
  private history: number[] = [];

  sync(): this {
    this.history = [];
    return this.bytes(ASYNC_AND_TRACE_INFO);
  }

  traceOn(): this {
    return this.byte(Header.TRACE_ON);
  }

  /** `atoms` is like "EEN", oldest first. They go into the densest packets. */
  atoms(atoms: string): this {
    for (let at = 0; at < atoms.length;) at += this.atomPacket(atoms, at);
    return this;
  }

  /** In the shortest form that the earlier addresses allow. */
  address(address: number): this {
    const match = this.history.indexOf(address);
    const near = (unit: number) => this.history.length > 0 && sameAbove(address, this.history[0], unit);
    const low = (address >> 2) & 0x7f;
    if (match >= 0) this.byte(Header.EXACT_MATCH + match);
    else if (near(2 ** 9)) this.byte(Header.SHORT_ADDRESS).byte(low);
    else if (near(2 ** 17))
      this.byte(Header.SHORT_ADDRESS).integer(0x80 | low | ((address >> 1) & 0xff00), 2);
    else if (near(2 ** 32)) this.byte(Header.ADDRESS_32).longAddress(address, 4);
    else this.byte(Header.ADDRESS_64).longAddress(address, 8);
    return this.remember(address);
  }

  addressWithContext(address: number, tid: number, field: PidField): this {
    this.byte(Header.ADDRESS_64_WITH_CONTEXT).longAddress(address, 8).byte(CONTEXT_INFO[field]);
    if (field !== "none") this.integer(tid, 4);
    return this.remember(address);
  }

  /** Any 64-bit address, in full. With `context`, also the exception level and the VMID. */
  farAddress(address: bigint, context?: { el: number; vmid: number }): this {
    this.byte(context ? Header.ADDRESS_64_WITH_CONTEXT : Header.ADDRESS_64);
    this.longAddress(Number(address & 0xffffffffn), 4).integer(Number(address >> 32n), 4);
    this.history = [];
    return context ? this.byte(CONTEXT_INFO.vmid | context.el).integer(context.vmid, 4) : this;
  }

  syscall(returnAddress: number): this {
    return this.byte(Header.EXCEPTION).byte(CALL_EXCEPTION).address(returnAddress);
  }

  /** In full, or only the bits that differ from `previous`. */
  timestamp(ticks: number, previous?: number): this {
    this.byte(Header.TIMESTAMP);
    for (let n = 0, unit = 1; n < 8; n++, unit *= 128) {
      const isLast = previous !== undefined && sameAbove(ticks, previous, unit * 128);
      this.byte((Math.floor(ticks / unit) & 0x7f) | (isLast ? 0 : 0x80));
      if (isLast) return this;
    }
    return this.byte(0);
  }

  private longAddress(address: number, size: number): this {
    this.byte((address >> 2) & 0x7f).byte((address >> 9) & 0x7f);
    return this.integer(Math.floor(address / 2 ** 16), size - 2);
  }

  private remember(address: number): this {
    if (this.history.unshift(address) > 3) this.history.pop();
    return this;
  }

  /** Returns how many atoms the packet holds. */
  private atomPacket(atoms: string, at: number): number {
    let taken = 0;
    while (taken < 23 && at + taken + 1 < atoms.length && atoms[at + taken] === "E") taken++;
    if (taken >= 3) {
      this.byte(Header.ATOM_FORMAT_6 | (atoms[at + taken] === "E" ? 0 : 0x20) | (taken - 3));
      return taken + 1;
    }
    const fixed = FIXED_ATOMS.find(([pattern]) => atoms.startsWith(pattern, at));
    if (fixed) {
      this.byte(fixed[1]);
      return fixed[0].length;
    }
    const count = Math.min(3, atoms.length - at);
    let header = BITMAP_ATOM_HEADERS[count - 1];
    for (let n = 0; n < count; n++) if (atoms[at + n] === "E") header |= 1 << n;
    this.byte(header);
    return count;
  }
}
