/** The types of wasm/inspector: Capstone and libdwarf, in a module that is loaded on first use. */
import type { Core, Need, Owned, SparseFile } from "../core.ts";
import { instantiate } from "../core.ts";
import type { Host } from "../host.ts";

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
  fieldAt(variable: bigint, offset: bigint): { path: string; offset: number; size: number } | undefined;
}

export interface Inspector extends Pick<Core, "SparseFile"> {
  readDebugInfo(file: SparseFile): DebugInfo | Need | null;
  isConditional(opcode: number): boolean;
  disassemble(
    opcode: number,
    address: bigint,
  ): { text: string; exit: number; conditional: boolean; target: bigint };
}

export async function loadInspector(host: Host): Promise<Inspector> {
  const [{ default: create }, module] = await Promise.all([
    import("#wasm/inspector.js"),
    host.inspectorModule(),
  ]);
  return instantiate<Inspector>(create, module);
}
