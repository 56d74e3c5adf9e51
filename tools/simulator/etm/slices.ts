import { memoized } from "../lists.ts";
import { isIndirect } from "../opcodes.ts";
import type { Program } from "../program.ts";
import { loadRun, type Run, type TracedProgram } from "../runs.ts";
import { PacketWriter } from "./packets.ts";

/**
 * A stretch of a run, with its trace. Its packets rely on no earlier address, so that any others (sync,
 * context, timestamp) can come between two slices.
 */
export interface Slice extends Run {
  packets: Uint8Array;
  instructions: number;
  endsInSyscall: boolean;
}

const SLICE_BYTES = 480;
/** The trace of `launcher` is short, and some cases need it in several slices. */
const LAUNCHER_SLICE_BYTES = 40;
const MAX_PENDING_ATOMS = 240;

/** Encodes ranges from `path[first]` on, up to a system call or until there are `maxBytes` of packets. */
function encodeSlice(program: Program, path: Float64Array, first: number, maxBytes: number): Slice {
  const out = new PacketWriter();
  let [at, atoms, instructions, endsInSyscall] = [first, "", 0, false];
  for (; !endsInSyscall && out.length < maxBytes; at += 2) {
    const [start, end] = [path[at], path[at + 1]];
    instructions += (end - start) / 4;
    for (let pc = start; pc < end - 4; pc += 4) {
      const flow = program.flowAt(pc);
      if (flow !== "next") atoms += flow === "conditional" ? "N" : "E";
    }
    const flow = program.flowAt(end - 4);
    endsInSyscall = flow === "syscall";
    if (!endsInSyscall) atoms += "E";
    if (endsInSyscall || isIndirect(flow) || atoms.length >= MAX_PENDING_ATOMS) {
      out.atoms(atoms);
      atoms = "";
    }
    if (endsInSyscall) out.syscall(end);
    else if (isIndirect(flow)) out.address(path[at + 2]);
  }
  return { program, path: path.subarray(first, at), packets: out.view(), instructions, endsInSyscall };
}

export function slicesOf({ program, path }: Run, maxBytes = SLICE_BYTES): Slice[] {
  const slices: Slice[] = [];
  for (let at = 0; at < path.length; at += slices[slices.length - 1].path.length)
    slices.push(encodeSlice(program, path, at, maxBytes));
  return slices;
}

export const loadSlices = memoized((name: TracedProgram): readonly Slice[] =>
  slicesOf(loadRun(name), name === "launcher" ? LAUNCHER_SLICE_BYTES : SLICE_BYTES),
);

/** Cuts a run after each `read`, where the program would wait for its next input. */
export function splitAtReads(slices: readonly Slice[]): Slice[][] {
  const parts: Slice[][] = [[]];
  for (const slice of slices) {
    parts[parts.length - 1].push(slice);
    const lastPc = slice.path[slice.path.length - 1] - 4;
    if (slice.endsInSyscall && slice.program.functionAt(lastPc) === "read") parts.push([]);
  }
  return parts;
}
