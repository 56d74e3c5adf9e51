import { type Elf, loadElf } from "./elf.ts";
import { memoized, upTo } from "./lists.ts";
import { type Flow, flowOf, type Operation, operationOf } from "./opcodes.ts";

export type ProgramName = "launcher" | "sieve" | "counters" | "orders" | "shopd" | "logpack" | "recommend";

/** `orders` is position-independent, so that some captures have a load bias and 48-bit addresses. */
const ORDERS_BIAS = 0xaaaab7c40000;

/** One of our programs in memory. Addresses are those at run time. */
export class Program {
  readonly path: string;
  readonly elf: Elf;
  readonly bias: number;
  private readonly base: number;
  private readonly opcodes: number[];
  private readonly flows: Flow[];
  private readonly functions: string[] = [];

  constructor(readonly name: ProgramName) {
    this.path = `/usr/bin/${name}`;
    this.elf = loadElf(this.path);
    this.bias = name === "orders" ? ORDERS_BIAS : 0;
    const { address, bytes } = this.elf.code;
    this.base = this.bias + Number(address);
    this.opcodes = upTo(bytes.length >> 2).map((n) => bytes.readUInt32LE(4 * n));
    this.flows = this.opcodes.map(flowOf);
    for (const symbol of this.elf.symbols.filter(({ isFunction }) => isFunction)) {
      const first = Number(symbol.address - address) / 4;
      for (const n of upTo(symbol.size / 4)) this.functions[first + n] = symbol.name;
    }
  }

  /** `end` is exclusive. */
  symbol(name: string): { start: number; end: number } {
    const { address, size } = this.elf.symbol(name);
    const start = this.bias + Number(address);
    return { start, end: start + size };
  }

  functionAt(pc: number): string {
    return this.functions[(pc - this.base) >> 2];
  }

  flowAt(pc: number): Flow {
    return this.flows[(pc - this.base) >> 2];
  }

  operationAt(pc: number): Operation {
    return operationOf(this.opcodes[(pc - this.base) >> 2]);
  }
}

export const loadProgram = memoized((name: ProgramName) => new Program(name));
