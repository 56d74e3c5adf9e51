import { compare, getOrAdd } from "../base/collections.ts";
import { formatHex } from "../base/format.ts";
import { type Exit, EXITS } from "../core/enums.ts";
import { type DebugInfo, type Inspector, loadInspector, type SourceFrame } from "../core/inspector.ts";
import { readRange } from "../io/byte-source.ts";
import { sourcePath } from "../io/folders.ts";
import type { FileRef, Host } from "../io/host.ts";
import { parseFiles } from "./elf-files.ts";
import type { Symbols } from "./symbols.ts";

/** An instruction, as people name it. */
export interface InstructionInfo {
  function: string;
  binary: string;
  /** The link-time address. In a missing binary, the offset in its file. */
  address: bigint;
  asm?: string;
  /** Of a branch. */
  exit?: Exit;
  conditional?: boolean;
  target?: bigint;
  /** The function that a direct branch goes to, if that is another. */
  callee?: string;
  /** Innermost first. Empty without DWARF. */
  frames: SourceFrame[];
}

interface Spot {
  image: number;
  offset: bigint;
}

export const inFileOrder = (a: Spot, b: Spot): number => a.image - b.image || compare(a.offset, b.offset);

interface OpenBinary {
  file?: FileRef;
  inspector?: Inspector;
  debug?: DebugInfo;
  problem?: string;
  /** How its DWARF spells each source file, by `sourcePath`. */
  spellings?: Map<string, string>;
  chunks: Map<number, Promise<DataView>>;
}

const CHUNK_BYTES = 1 << 16;
const KEPT_CHUNKS = 512;
/** The top seven bits of BR, BLR, RET and their kin. */
const BRANCH_TO_REGISTER = 0x6b;

const tidy = (path: string): string => path.replace(/\/(\.\/)+/g, "/");

function framesAt({ debug }: OpenBinary, address: bigint): SourceFrame[] {
  return (debug?.framesAt(address) ?? []).map((frame) => ({ ...frame, file: tidy(frame.file) }));
}

/** Disassembly, source lines and the fields of variables. */
export class Code {
  private inspector?: Promise<Inspector>;
  private readonly binaries = new Map<number, Promise<OpenBinary>>();

  constructor(
    private readonly host: Host,
    private readonly symbols: Symbols,
  ) {}

  tools(): Promise<Inspector> {
    return (this.inspector ??= loadInspector(this.host));
  }

  /** After binaries have been added, any of which may have better debug data. */
  async forget(): Promise<void> {
    const old = [...this.binaries.values()];
    this.binaries.clear();
    for (const opened of await Promise.allSettled(old)) {
      if (opened.status !== "fulfilled") continue;
      opened.value.debug?.delete();
      opened.value.debug = undefined;
    }
  }

  async placeOf(image: number, offset: bigint): Promise<InstructionInfo> {
    const binary = await this.open(image);
    const { name, binary: binaryName } = this.symbols.nameOf(this.symbols.functionAt(image, offset));
    const address = this.symbols.addressOf(image, offset);
    const opcode = await this.opcodeAt(binary, Number(offset));
    const place: InstructionInfo = {
      function: name,
      binary: binaryName,
      address,
      frames: framesAt(binary, address),
    };
    if (opcode === undefined || !binary.inspector) return place;

    const { text, conditional, target, ...decoded } = binary.inspector.disassemble(opcode, address);
    const exit = EXITS[decoded.exit];
    if (exit !== "jump" && exit !== "call")
      return { ...place, asm: text, exit: exit === "none" ? undefined : exit };
    const targetOffset = this.symbols.offsetsOf(image, { from: target, until: target + 1n }).at(0)?.from;
    const to =
      targetOffset === undefined
        ? undefined
        : this.symbols.nameOf(this.symbols.functionAt(image, targetOffset));
    const distance = target - (to?.address ?? target);
    const label = to ? ` <${to.name}${distance ? `+${formatHex(distance)}` : ""}>` : "";
    const asm = text.replace(/#(0x[\da-f]+|\d+)$/, formatHex(target)) + label;
    return {
      ...place,
      asm,
      exit,
      conditional,
      target,
      callee: to && (to.name !== name || exit === "call") ? to.name : undefined,
    };
  }

  /** Read in the order of their addresses, because only so much of a large binary is kept. */
  async placesOf(spots: readonly Spot[], signal?: AbortSignal): Promise<InstructionInfo[]> {
    const places = Array<InstructionInfo>(spots.length);
    for (const n of [...spots.keys()].sort((a, b) => inFileOrder(spots[a], spots[b]))) {
      signal?.throwIfAborted();
      places[n] = await this.placeOf(spots[n].image, spots[n].offset);
    }
    return places;
  }

  /** The `frames` of a place alone. */
  async framesOf(image: number, offset: bigint): Promise<SourceFrame[]> {
    return framesAt(await this.open(image), this.symbols.addressOf(image, offset));
  }

  /** What coverage needs of each instruction between two offsets. */
  async scan(
    image: number,
    from: bigint,
    until: bigint,
  ): Promise<{ conditional: boolean[]; files?: string[]; file?: Uint32Array; line?: Uint32Array }> {
    const binary = await this.open(image);
    const conditional: boolean[] = [];
    for (let offset = Number(from); offset + 4 <= until; offset += 4) {
      const opcode = await this.opcodeAt(binary, offset);
      if (opcode === undefined || !binary.inspector) break;
      conditional.push(binary.inspector.isConditional(opcode));
    }
    const lines = binary.debug?.linesAt(this.symbols.addressOf(image, from), conditional.length);
    return { conditional, files: lines?.names.map(tidy), file: lines?.file, line: lines?.line };
  }

  async hasIndirectJump(image: number, from: bigint, until: bigint): Promise<boolean> {
    const binary = await this.open(image);
    for (let offset = Number(from); offset + 4 <= until; offset += 4) {
      const opcode = await this.opcodeAt(binary, offset);
      if (opcode === undefined || opcode >>> 25 !== BRANCH_TO_REGISTER) continue;
      if (EXITS[binary.inspector?.disassemble(opcode, 0n).exit ?? 0] === "indirect jump") return true;
    }
    return false;
  }

  async sourceFiles(image: number): Promise<string[]> {
    return [...(await this.spellingsOf(image)).keys()];
  }

  /** The source files that the binaries which ran were built from. */
  async allSourceFiles(): Promise<string[]> {
    return (await Promise.all(this.symbols.touched().map((image) => this.sourceFiles(image)))).flat();
  }

  /** The MD5s that the binaries which ran record for a source file. Clang writes them, and GCC does not. */
  async checksumsOf(path: string): Promise<string[]> {
    const checksums = this.symbols.touched().map(async (image) => {
      const spelled = (await this.spellingsOf(image)).get(path);
      return spelled ? ((await this.open(image)).debug?.checksumOf(spelled) ?? "") : "";
    });
    return (await Promise.all(checksums)).filter(Boolean);
  }

  /** Why a binary has no disassembly or no source lines, if that is so. Damage shows only once it has been met. */
  async problemOf(image: number): Promise<string | undefined> {
    const { problem, debug } = await this.open(image);
    const damage = debug
      ?.problem()
      .replace(/^DW_DLE_\w+\W*(\(\d+\)\W*)?(?=\w)/, "")
      .slice(0, 200);
    const name = this.symbols.binaryName(image);
    return (
      problem ??
      (damage
        ? `The DWARF of ${name} is damaged, so source lines may be missing (${damage}). Build or copy it again.`
        : undefined)
    );
  }

  /** The variable, or with DWARF its field, that holds a byte. */
  async fieldAt(
    image: number,
    address: bigint,
  ): Promise<{ name: string; address: bigint; size: number } | undefined> {
    const variable = this.symbols.variableAt(image, address);
    if (!variable) return undefined;
    const field = (await this.open(image)).debug?.fieldAt(variable.address, address - variable.address);
    return field?.size
      ? {
          name: variable.name + field.path,
          address: variable.address + BigInt(field.offset),
          size: field.size,
        }
      : variable;
  }

  private async spellingsOf(image: number): Promise<Map<string, string>> {
    const binary = await this.open(image);
    return (binary.spellings ??= new Map(binary.debug?.files().map((path) => [sourcePath(path), path])));
  }

  private open(image: number): Promise<OpenBinary> {
    return getOrAdd(this.binaries, image, async () => {
      const name = this.symbols.binaryName(image);
      const { binary, dwarf } = await this.symbols.filesOf(image);
      const opened: OpenBinary = { chunks: new Map() };
      if (!binary?.hasCode)
        return {
          ...opened,
          problem: `There is no file for ${name}, so only the addresses that were seen are shown. Add its binary.`,
        };
      const inspector = await this.tools();
      if (binary.isAarch64) Object.assign(opened, { inspector, file: binary.file });
      else opened.problem = `${name} is not AArch64 code, which is all that Sightline disassembles.`;
      opened.debug =
        (dwarf &&
          (await parseFiles(this.host, inspector, [dwarf], ([elf]) => inspector.readDebugInfo(elf)))) ??
        undefined;
      if (!opened.debug)
        opened.problem ??= `${name} has no DWARF, so there are no source lines. Build it with \`-g\`, or add its debug file.`;
      return opened;
    });
  }

  private async opcodeAt({ file, chunks }: OpenBinary, offset: number): Promise<number | undefined> {
    if (!file || offset % 4 || offset + 4 > file.size) return undefined;
    if (chunks.size > KEPT_CHUNKS) chunks.clear();
    const start = offset - (offset % CHUNK_BYTES);
    const chunk = await getOrAdd(
      chunks,
      start,
      async () => new DataView((await readRange(this.host.open(file), start, CHUNK_BYTES)).buffer),
    );
    return chunk.getUint32(offset - start, true);
  }
}
