/** The types of wasm/inspector: Capstone, libdwarf and the packet lists, in a module that is loaded on first use. */
import type { Table } from "./columns.ts";
import { type AnyColumns, type Core, instantiate, type Need, type Owned, type SparseFile } from "./module.ts";

export interface SourceFrame {
  /** The function that was inlined. The outermost frame has none. */
  inlined?: string;
  file: string;
  /** Zero where the compiler names no line. */
  line: number;
}

export interface DebugInfo extends Owned {
  /** The first damage that has been met, or nothing. */
  problem(): string;
  /** Innermost first. */
  framesAt(address: bigint): SourceFrame[];
  /** The innermost line of each instruction, or 0. `file` indexes the names. */
  linesAt(address: bigint, instructions: number): { names: string[]; file: Uint32Array; line: Uint32Array };
  /** Every source file that a line table names. */
  files(): string[];
  /** The MD5 of one of those in hexadecimal, or nothing. */
  checksumOf(path: string): string;
  fieldAt(variable: bigint, offset: bigint): { path: string; offset: number; size: number } | undefined;
}

/** PacketRow. `bytes` has the same number for each row, and each meaning ends with a tab. */
export type PacketRows = Table<
  "offset" | "kind" | "cpu" | "traceId" | "hasAddress" | "size" | "bytes",
  "address"
> & { meanings: string };

export interface PacketFilter {
  from: number;
  kinds: number;
  addresses: AnyColumns;
}

export interface PacketLister extends Owned {
  feed(bytes: Uint8Array, isLast: boolean): PacketRows;
  metUnsynced(): boolean;
}

export interface Inspector extends Pick<Core, "SparseFile"> {
  readDebugInfo(file: SparseFile): DebugInfo | Need | null;
  listEtm(span: AnyColumns, units: AnyColumns, filter: PacketFilter): PacketLister;
  listSpe(span: AnyColumns, midr: number, filter: PacketFilter): PacketLister;
  isConditional(opcode: number): boolean;
  disassemble(
    opcode: number,
    address: bigint,
  ): { text: string; exit: number; conditional: boolean; target: bigint };
}

export async function loadInspector(host: {
  inspectorModule(): Promise<WebAssembly.Module>;
}): Promise<Inspector> {
  const [{ default: create }, module] = await Promise.all([
    import("#wasm/inspector.js"),
    host.inspectorModule(),
  ]);
  return instantiate<Inspector>(create, module);
}
