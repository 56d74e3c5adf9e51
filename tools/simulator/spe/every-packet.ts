// Makes SPE samples that together use every operation subclass, every event bit and the rarer packets. No
// real program would produce them all in a short capture, and the decoder's tests need them.

import { concat, u64, u8 } from "../bytes.ts";
import { upTo } from "../lists.ts";
import { ACCESS_EVENTS, AddressIndex, Header, type Sample } from "./sample.ts";

// These are payloads of the Operation Type packet for each class of operation. perf's
// tools/perf/util/arm-spe-decoder/arm-spe-pkt-decoder.h explains their bits.
const MEMORY_SUBCLASSES = [
  0x00, 0x04, 0x10, 0x30, 0x14, 0x20, 0x02, 0x06, 0x0a, 0x12, 0x1e, 0x08, 0x2c, 0xa8, 0x40, 0x44,
];
const MEMSET_SUBCLASS = 0x24;
const OTHER_SUBCLASSES = [0x00, 0x01, 0x02, 0x04, 0x06, 0x08, 0x2a, 0x3e, 0x88, 0x9e];
const BRANCH_SUBCLASSES = [0x00, 0x01, 0x02, 0x08, 0x0a, 0x0c, 0x12, 0x16, 0x19];

/** Neither an address nor a counter is defined for this index. */
const UNKNOWN_INDEX = 6;
/** This prefix of an extended header adds 16 to the index in the header that follows it. */
const EXTENDED_HEADER = Header.EXTENDED | 2;
const NON_SECURE_BIT = 1n << 63n;

/** Returns the samples. All those in user space are at `pc`. */
export function everyKindOfSample(pc: number): Sample[] {
  const load: Sample = { pc, op: "load", latency: 12, events: ACCESS_EVENTS, dataVa: 0x5500200040 };
  const other: Sample = { pc, op: "other", latency: 7 };
  const kernelLoad: Sample = { ...load, pc: 0xffff800080012340n };
  const payload = u8(1, 2, 3, 4, 5, 6, 7, 8);
  const extraPackets = [
    concat(u8(Header.ADDRESS | AddressIndex.PREVIOUS_BRANCH_TARGET), u64(BigInt(pc - 32) | NON_SECURE_BIT)),
    concat(u8(Header.ADDRESS | UNKNOWN_INDEX), payload),
    u8(Header.COUNTER | UNKNOWN_INDEX, 42, 0),
    concat(u8(EXTENDED_HEADER, Header.ADDRESS | 1), payload),
    u8(EXTENDED_HEADER, Header.COUNTER, 7, 0),
  ];
  return [
    ...MEMORY_SUBCLASSES.flatMap((subclass): Sample[] => [
      { ...load, subclass },
      { ...load, op: "store", subclass },
    ]),
    { ...load, op: "store", subclass: MEMSET_SUBCLASS },
    ...OTHER_SUBCLASSES.map((subclass) => ({ ...other, subclass })),
    ...BRANCH_SUBCLASSES.map((subclass): Sample => ({ ...other, op: "branch", subclass, target: pc + 64 })),
    ...[...upTo(32), 48, 63].map((bit) => ({ ...other, events: 1n << BigInt(bit) })),
    { ...load, latency: 65535, tag: 0x0b },
    { ...kernelLoad, el: 1, dataVa: 0xffff000012345678n, tag: 0xf4 },
    { ...kernelLoad, el: 2, dataVa: 0xfff0000012345678n, tag: 0xff },
    { ...load, dataPa: 0x8000200040 },
    ...extraPackets.map((extra) => ({ ...other, extra })),
  ];
}
