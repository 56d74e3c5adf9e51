/** How an A64 instruction passes control on. */
export type Flow =
  | "next"
  | "jump"
  | "conditional"
  | "call"
  | "indirect-jump"
  | "indirect-call"
  | "return"
  | "barrier"
  | "syscall";

const FLOWS: readonly [mask: number, value: number, flow: Flow][] = [
  [0xfc000000, 0x14000000, "jump"], // B
  [0xfc000000, 0x94000000, "call"], // BL
  [0xff000000, 0x54000000, "conditional"], // B.cond
  [0x7c000000, 0x34000000, "conditional"], // CBZ, CBNZ, TBZ, TBNZ
  [0xfffffc1f, 0xd61f0000, "indirect-jump"], // BR
  [0xfffffc1f, 0xd63f0000, "indirect-call"], // BLR
  [0xfffffc1f, 0xd65f0000, "return"], // RET
  [0xfffff800, 0xd71f0800, "indirect-jump"], // BRAA, BRAB
  [0xfffff800, 0xd73f0800, "indirect-call"], // BLRAA, BLRAB
  [0xfffffbff, 0xd65f0bff, "return"], // RETAA, RETAB
  [0xfffff0ff, 0xd50330df, "barrier"], // ISB
  [0xffe0001f, 0xd4000001, "syscall"], // SVC
];

const matches = (opcode: number, mask: number, value: number) => (opcode & mask) >>> 0 === value;

export function flowOf(opcode: number): Flow {
  return FLOWS.find(([mask, value]) => matches(opcode, mask, value))?.[2] ?? "next";
}

export const isIndirect = (flow: Flow): boolean =>
  flow === "indirect-jump" || flow === "indirect-call" || flow === "return";

export type Operation = "load" | "store" | "branch" | "other";

export function operationOf(opcode: number): Operation {
  if (!matches(opcode, 0x0a000000, 0x08000000)) {
    return ["next", "barrier", "syscall"].includes(flowOf(opcode)) ? "other" : "branch";
  }
  const isLiteral = matches(opcode, 0x3b000000, 0x18000000);
  const extendsSign = matches(opcode, 0x3c800000, 0x38800000);
  return isLiteral || extendsSign || opcode & (1 << 22) ? "load" : "store";
}
