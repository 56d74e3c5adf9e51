// Answers the analyses' questions about the code of a capture's images (its mapped binaries): what an
// instruction disassembles to, which source line it comes from, and which field of a variable lies at an
// address. The work is done by the inspector, a second WebAssembly module with Capstone and libdwarf, which
// is loaded when it is first needed.
//
// A parameter called `image` is the index of an image in the capture, and `offset` is an offset in that
// image's file. An `address` is a link-time address, as objdump shows it. A range includes `from` and
// excludes `until`.

import { compare, getOrAdd } from "../base/collections.ts";
import { formatHex } from "../base/format.ts";
import { type Exit, EXITS } from "../core/enums.ts";
import { type DebugInfo, type Inspector, loadInspector, type SourceFrame } from "../core/inspector.ts";
import { normalizeWindowsOrPosixPath } from "../io/folders.ts";
import type { Platform } from "../io/platform.ts";
import { runParser } from "./elf-files.ts";
import type { Variable } from "./image-symbols.ts";
import { INSTRUCTION_BYTES, OpcodeReader } from "./opcode-reader.ts";
import type { FunctionName, Symbols } from "./symbols.ts";

/** An instruction, as the user is shown it. */
export interface InstructionInfo {
  function: string;
  binary: string;
  /** The link-time address, or the file offset if the binary is missing. */
  address: bigint;
  /** The disassembly. It is absent if the binary is missing or is not for AArch64. */
  asm?: string;
  /** The kind of branch, if the instruction is one. */
  branchKind?: Exit;
  conditional?: boolean;
  /** The link-time address that a direct branch goes to. */
  target?: bigint;
  /** The function that a direct branch calls, or jumps to from another function. */
  callee?: string;
  /**
   * The instruction's source location, and then the location of each inlined call that leads to it, innermost
   * first. The list is empty without DWARF.
   */
  frames: SourceFrame[];
}

/** One instruction of an image, by its file offset. */
interface Site {
  image: number;
  offset: bigint;
}

/**
 * What the analysis of code coverage needs to know about a range of code. All arrays but `files` have one
 * item for each instruction. Without DWARF, only `conditional` is present.
 */
interface CodeScan {
  /** Whether each instruction is a conditional branch. */
  conditional: boolean[];
  files?: string[];
  /** The source file of each instruction, as an index into `files`. */
  file?: Uint32Array;
  line?: Uint32Array;
}

interface OpenBinary {
  /** This is undefined if the binary is missing or is not for AArch64. */
  disassembler?: { opcodes: OpcodeReader; inspector: Inspector };
  dwarf?: DebugInfo;
  /** Sentences for the user that say why there is no disassembly or no DWARF. */
  problem?: string;
  /** The path of each source file as the DWARF spells it, by its normalized path. It is filled on demand. */
  dwarfPaths?: Map<string, string>;
}

/** Bits 31 to 25 of the A64 encoding group "Unconditional branch (register)", which has BR, BLR and RET. */
const BRANCH_TO_REGISTER = { shift: 25, value: 0b1101011 };
/** The last operand of a direct branch, as Capstone prints it. */
const BRANCH_OPERAND = /#(0x[\da-f]+|\d+)$/;
/** The name and number of the error, with which libdwarf's messages begin. */
const LIBDWARF_ERROR_CODE = /^DW_DLE_\w+\W*(\(\d+\)\W*)?(?=\w)/;
const MAX_DWARF_ERROR_LENGTH = 200;

export const inFileOrder = (a: Site, b: Site): number => a.image - b.image || compare(a.offset, b.offset);

const withoutDotComponents = (path: string): string => path.replace(/\/(\.\/)+/g, "/");

function sourceFramesAt({ dwarf }: OpenBinary, address: bigint): SourceFrame[] {
  const frames = dwarf?.framesAt(address) ?? [];
  return frames.map((frame) => ({ ...frame, file: withoutDotComponents(frame.file) }));
}

/** Returns a label such as `<main+0x10>`, which objdump puts after the target of a branch. */
function targetLabel({ name, address }: FunctionName, target: bigint): string {
  const distance = target - (address ?? target);
  return distance ? `<${name}+${formatHex(distance)}>` : `<${name}>`;
}

export class CodeReader {
  private inspector?: Promise<Inspector>;
  private readonly binaries = new Map<number, Promise<OpenBinary>>();

  constructor(
    private readonly platform: Platform,
    private readonly symbols: Symbols,
  ) {}

  /** Returns the inspector module, which is loaded on the first call. */
  getInspector(): Promise<Inspector> {
    this.inspector ??= loadInspector(this.platform);
    return this.inspector;
  }

  /**
   * Closes all binaries, so that they are opened anew when next needed. It is called when the user has added
   * files, any of which may have better debug data.
   */
  async closeBinaries(): Promise<void> {
    const binaries = [...this.binaries.values()];
    this.binaries.clear();
    for (const opened of await Promise.allSettled(binaries)) {
      if (opened.status !== "fulfilled") continue;
      opened.value.dwarf?.delete();
      opened.value.dwarf = undefined;
    }
  }

  /** Describes the instruction at a file offset. */
  async describeInstruction(image: number, offset: bigint): Promise<InstructionInfo> {
    const binary = await this.open(image);
    const { disassembler } = binary;
    const owner = this.symbols.nameOf(this.symbols.functionAt(image, offset));
    const address = this.symbols.addressOf(image, offset);
    const opcode = await disassembler?.opcodes.opcodeAt(Number(offset));
    const frames = sourceFramesAt(binary, address);
    const info: InstructionInfo = { function: owner.name, binary: owner.binary, address, frames };
    if (!disassembler || opcode === undefined) return info;

    const { text, conditional, target, exit } = disassembler.inspector.disassemble(opcode, address);
    // `exit` is an index into EXITS. It says how the instruction ends a basic block, if it ends one.
    const branchKind = EXITS[exit] === "none" ? undefined : EXITS[exit];
    const isDirectBranch = branchKind === "jump" || branchKind === "call";
    if (!isDirectBranch) return { ...info, asm: text, branchKind };

    const destination = this.functionAtAddress(image, target);
    const label = destination ? ` ${targetLabel(destination, target)}` : "";
    const asm = text.replace(BRANCH_OPERAND, formatHex(target)) + label;
    const isLocalJump = branchKind === "jump" && destination?.name === owner.name;
    const callee = isLocalJump ? undefined : destination?.name;
    return { ...info, asm, branchKind, conditional, target, callee };
  }

  /**
   * Describes many instructions. They are read in file order, because only part of a large binary is cached.
   */
  async describeInstructions(sites: readonly Site[], signal?: AbortSignal): Promise<InstructionInfo[]> {
    const infos = Array<InstructionInfo>(sites.length);
    const readingOrder = [...sites.keys()].sort((a, b) => inFileOrder(sites[a], sites[b]));
    for (const n of readingOrder) {
      signal?.throwIfAborted();
      infos[n] = await this.describeInstruction(sites[n].image, sites[n].offset);
    }
    return infos;
  }

  /** Returns only the `frames` of an instruction, which saves disassembling it. */
  async sourceFramesOf(image: number, offset: bigint): Promise<SourceFrame[]> {
    return sourceFramesAt(await this.open(image), this.symbols.addressOf(image, offset));
  }

  /** Finds the conditional branches and the source lines of the code between two file offsets. */
  async scanRange(image: number, from: bigint, until: bigint): Promise<CodeScan> {
    const binary = await this.open(image);
    const { disassembler } = binary;
    const conditional: boolean[] = [];
    for (let offset = Number(from); offset + INSTRUCTION_BYTES <= until; offset += INSTRUCTION_BYTES) {
      const opcode = await disassembler?.opcodes.opcodeAt(offset);
      if (!disassembler || opcode === undefined) break;
      conditional.push(disassembler.inspector.isConditional(opcode));
    }
    const lines = binary.dwarf?.linesAt(this.symbols.addressOf(image, from), conditional.length);
    return {
      conditional,
      files: lines?.names.map(withoutDotComponents),
      file: lines?.file,
      line: lines?.line,
    };
  }

  /** Whether the code between two file offsets has a jump through a register, as a `switch` may. */
  async hasIndirectJump(image: number, from: bigint, until: bigint): Promise<boolean> {
    const { disassembler } = await this.open(image);
    if (!disassembler) return false;
    for (let offset = Number(from); offset + INSTRUCTION_BYTES <= until; offset += INSTRUCTION_BYTES) {
      const opcode = await disassembler.opcodes.opcodeAt(offset);
      // Only a branch to a register is disassembled, to tell a jump from a call or a return.
      if (opcode === undefined || opcode >>> BRANCH_TO_REGISTER.shift !== BRANCH_TO_REGISTER.value) continue;
      if (EXITS[disassembler.inspector.disassemble(opcode, /* address */ 0n).exit] === "indirect jump") {
        return true;
      }
    }
    return false;
  }

  /** Returns the normalized paths of the source files that a binary was built from. */
  async sourceFiles(image: number): Promise<string[]> {
    const dwarfPaths = await this.dwarfPathsOf(image);
    return [...dwarfPaths.keys()];
  }

  /** Returns the source files of all binaries whose code ran. */
  async allSourceFiles(): Promise<string[]> {
    const filesByImage = await Promise.all(
      this.symbols.touchedImages().map((image) => this.sourceFiles(image)),
    );
    return filesByImage.flat();
  }

  /**
   * Returns the MD5s that the DWARF of the binaries whose code ran has for a source file. `path` is
   * normalized, as `sourceFiles` returns it. Clang writes such checksums, and GCC does not.
   */
  async checksumsOf(path: string): Promise<string[]> {
    const checksums = await Promise.all(
      this.symbols.touchedImages().map((image) => this.checksumIn(image, path)),
    );
    return checksums.filter((checksum) => checksum !== "");
  }

  /**
   * Says why a binary has no disassembly or no source lines. Returns undefined if nothing is wrong. Damage in
   * the DWARF is noticed only once the damaged part has been read.
   */
  async problemOf(image: number): Promise<string | undefined> {
    const { problem, dwarf } = await this.open(image);
    if (problem) return problem;
    const damage = dwarf?.problem().replace(LIBDWARF_ERROR_CODE, "").slice(0, MAX_DWARF_ERROR_LENGTH);
    if (!damage) return undefined;
    const name = this.symbols.binaryName(image);
    return `The DWARF of ${name} is damaged, so source lines may be missing (${damage}). Build or copy it again.`;
  }

  /**
   * Returns the field of a variable that holds the byte at a link-time address. Without DWARF, it returns the
   * whole variable, and if no variable lies there, undefined.
   */
  async fieldAt(image: number, address: bigint): Promise<Variable | undefined> {
    const variable = this.symbols.variableAt(image, address);
    if (!variable) return undefined;
    const { dwarf } = await this.open(image);
    const field = dwarf?.fieldAt(variable.address, address - variable.address);
    if (!field?.size) return variable;
    return {
      name: variable.name + field.path,
      address: variable.address + BigInt(field.offset),
      size: field.size,
    };
  }

  private functionAtAddress(image: number, address: bigint): FunctionName | undefined {
    const offsets = this.symbols.offsetsOf(image, { from: address, until: address + 1n }).at(0);
    return offsets && this.symbols.nameOf(this.symbols.functionAt(image, offsets.from));
  }

  /** Returns "" if the binary records no checksum for the file. */
  private async checksumIn(image: number, path: string): Promise<string> {
    const dwarfPath = (await this.dwarfPathsOf(image)).get(path);
    if (!dwarfPath) return "";
    const { dwarf } = await this.open(image);
    return dwarf?.checksumOf(dwarfPath) ?? "";
  }

  private async dwarfPathsOf(image: number): Promise<Map<string, string>> {
    const binary = await this.open(image);
    binary.dwarfPaths ??= new Map(
      binary.dwarf?.files().map((path) => [normalizeWindowsOrPosixPath(path), path]),
    );
    return binary.dwarfPaths;
  }

  /** Returns the image's disassembler and DWARF, which are loaded once. */
  private open(image: number): Promise<OpenBinary> {
    return getOrAdd(this.binaries, image, () => this.load(image));
  }

  private async load(image: number): Promise<OpenBinary> {
    const name = this.symbols.binaryName(image);
    const { binary, dwarf: dwarfFile } = await this.symbols.binaryAndDwarfOf(image);
    if (!binary?.hasCode) {
      return {
        problem: `There is no file for ${name}, so only the addresses that were seen are shown. Add its binary.`,
      };
    }

    const inspector = await this.getInspector();
    const opened: OpenBinary = {};
    if (binary.isAarch64) {
      opened.disassembler = { opcodes: new OpcodeReader(this.platform.open(binary.file)), inspector };
    } else {
      opened.problem = `${name} is not AArch64 code, which is all that Sightline disassembles.`;
    }

    const dwarf =
      dwarfFile &&
      (await runParser(this.platform, inspector, [dwarfFile], ([elf]) => inspector.readDebugInfo(elf)));
    if (dwarf) {
      opened.dwarf = dwarf;
    } else {
      opened.problem ??= `${name} has no DWARF, so there are no source lines. Build it with \`-g\`, or add its debug file.`;
    }
    return opened;
  }
}
