import { concat, u64, u8 } from "../bytes.ts";
import { upTo } from "../lists.ts";
import { ACCESS_EVENTS, type Sample } from "./sample.ts";

const MEMORY_SUBCLASSES = [
  0x00, 0x04, 0x10, 0x30, 0x14, 0x20, 0x02, 0x06, 0x0a, 0x12, 0x1e, 0x08, 0x2c, 0xa8, 0x40, 0x44,
];
const MEMSET_SUBCLASS = 0x24;
const OTHER_SUBCLASSES = [0x00, 0x01, 0x02, 0x04, 0x06, 0x08, 0x2a, 0x3e, 0x88, 0x9e];
const BRANCH_SUBCLASSES = [0x00, 0x01, 0x02, 0x08, 0x0a, 0x0c, 0x12, 0x16, 0x19];

/** Records that no program would give in so short a time. All user ones are at `pc`. */
export function everyKindOfSample(pc: number): Sample[] {
  const load: Sample = { pc, op: "load", latency: 12, events: ACCESS_EVENTS, dataVa: 0x5500200040 };
  const other: Sample = { pc, op: "other", latency: 7 };
  const kernelLoad: Sample = { ...load, pc: 0xffff800080012340n };
  const payload = u8(1, 2, 3, 4, 5, 6, 7, 8);
  const extras = [
    concat(u8(0xb4), u64(BigInt(pc - 32) | (1n << 63n))), // the previous branch's target
    concat(u8(0xb6), payload), // an address of an unknown index
    u8(0x9e, 0x2a, 0x00), // a counter of an unknown index
    concat(u8(0x22, 0xb1), payload), // the same two with extended headers
    u8(0x22, 0x98, 0x07, 0x00),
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
    ...extras.map((extra) => ({ ...other, extra })),
  ];
}
