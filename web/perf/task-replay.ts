// Applies the MMAP, COMM and FORK records of a capture in the order of their times, so that decoders can
// later turn a thread, a time and an address into an offset in a binary. The result says which address space
// each thread had at any time, and which images (binaries or anonymous regions) were mapped in it.
//
// A "space" is the index of an address space, and a "task" says which process and space a thread ID stands
// for from some time on. The kernel's "anchor" is the symbol, such as `_text`, from which kernel offsets
// count.

import { earlier, getOrAdd } from "../base/collections.ts";
import { KERNEL_SPACE } from "../core/enums.ts";
import { type EmbeddedFile, type EmbeddedSymbols, findKernelStart } from "./simpleperf.ts";
import {
  ANY_THREAD,
  byTime,
  type Image,
  type Mapping,
  REUSED_JIT_CODE_PATH,
  type Task,
  type Tasks,
  imageVariant,
} from "./tasks.ts";

interface ThreadEvent {
  time: bigint;
  pid: number;
  tid: number;
}

interface MmapEvent extends ThreadEvent {
  kind: "mmap";
  start: bigint;
  length: bigint;
  pgoff: bigint;
  path: string;
  buildId?: string;
  isExecutable: boolean;
  isKernel: boolean;
  /** Whether the file holds no code, and only names JIT code by its run-time addresses. */
  isJitSymbolFile: boolean;
}

interface ForkEvent extends ThreadEvent {
  kind: "fork";
  parentPid: number;
  parentTid: number;
  /** Whether perf made the record up, to describe a thread that was already running. */
  isSynthesized: boolean;
}

interface CommEvent extends ThreadEvent {
  kind: "comm" | "exec";
  name: string;
}

/** Says only that a thread exists, because some other record mentions it. */
interface SeenEvent extends ThreadEvent {
  kind: "seen";
}

export type TaskEvent = MmapEvent | ForkEvent | CommEvent | SeenEvent;

/** perf names the kernel's mapping by this prefix and the anchor, whose address is in `pgoff`. */
const KERNEL_PATH = "[kernel.kallsyms]";
const FIRST_KERNEL_ADDRESS = 2n ** 63n;
const MAX_ADDRESS = 2n ** 64n - 1n;
/** The first images, in the order of core/symbols/images.h. They stand for code that lies in no mapping. */
const PLACEHOLDER_PATHS = ["[unknown]", "[kernel]", "[guest]"];
/**
 * The C++ code keeps offsets within an image in 32 bits, and JIT code can lie anywhere. So the JIT code of a
 * process has one image for each aligned region of this size.
 */
const JIT_REGION_BYTES = 1n << 30n;
/** The names of memory that no binary backs, including the empty name and all in brackets but the vDSO. */
const ANONYMOUS_PATH = /^(\/\/anon|\/anon_hugepage|\/dev\/zero|\/memfd:|\/SYSV|\[(?!vdso)|$)/;
/** A JIT compiler maps its dump as executable, only so that perf records the path. */
const JIT_DUMP_PATH = /\/jit-\d+\.dump$/;
/** simpleperf stores the symbols of a JIT compiler's map under this path, which has the process ID. */
const EMBEDDED_JIT_MAP_PATH = /^perf-(\d+)\.map$/;

/**
 * Trace that was imported from a debugger has no processes, and its mappings have the thread ANY_THREAD. Only
 * the address tells which of them are the kernel's.
 */
function belongsToKernel({ isKernel, tid, start }: MmapEvent): boolean {
  return isKernel || (tid === ANY_THREAD && start >= FIRST_KERNEL_ADDRESS);
}

const jitRegionOf = (address: bigint): bigint => address - (address % JIT_REGION_BYTES);

/** Describes what a record maps. `kernelStart` is used if the record gives the kernel no address. */
function describeImage(event: MmapEvent, kernelStart = 0n): Image {
  const { path, pid, start, pgoff, isExecutable } = event;
  if (event.isKernel) {
    if (!path.startsWith(KERNEL_PATH)) return { path, kind: "module", start };
    const anchor = path.slice(KERNEL_PATH.length) || "_text";
    return {
      path: KERNEL_PATH,
      kind: "kernel",
      anchor,
      start: pgoff || start || kernelStart,
      isAnchored: pgoff > 0n,
    };
  }
  const kind = ANONYMOUS_PATH.test(path) ? "anonymous" : "file";
  const isJit = event.isJitSymbolFile || (isExecutable && kind === "anonymous");
  if (isJit) return { path, kind, pid, start: jitRegionOf(start) };
  if (isExecutable && JIT_DUMP_PATH.test(path)) return { path, kind, pid, start: 0n, isJitDump: true };
  // Android maps a library straight from the app's APK, a zip, so the file offset tells which library it is.
  if (isExecutable && path.endsWith(".apk")) return { path, kind, packedAt: Number(pgoff) };
  return { path, kind };
}

/** Returns the offset in the image at which a mapping that starts at the address `start` begins. */
function offsetInImage(image: Image, start: bigint, pgoff: bigint): bigint {
  if (image.packedAt !== undefined) return 0n;
  // The `pgoff` of modules and anonymous memory is arbitrary, and the kernel's is the address of its anchor.
  if (image.start !== undefined || image.kind === "anonymous")
    return BigInt.asUintN(64, start - (image.start ?? 0n));
  return pgoff;
}

class TaskReplay {
  readonly result: Tasks = {
    images: PLACEHOLDER_PATHS.map((path) => ({ path, kind: "placeholder" })),
    spaces: [{ parent: KERNEL_SPACE, forked: 0n }],
    tasks: [],
    mappings: [],
    names: new Map([[0, "swapper"]]),
  };
  private readonly spaceByPid = new Map<number, number>();
  private readonly taskByTid = new Map<number, Task>();
  private readonly imageByKey = new Map<string, number>();
  /** The spaces that have an executable mapping, of their own or inherited. */
  private readonly spacesWithCode = new Set<number>();
  /** The code mappings of each space's program, the first file that the space has mapped as executable. */
  private readonly programCodeBySpace = new Map<number, Mapping[]>();

  constructor(
    private readonly buildIds: ReadonlyMap<string, string>,
    private readonly kernelStart?: bigint,
  ) {}

  apply(event: TaskEvent): void {
    if (event.kind === "mmap" && belongsToKernel(event)) {
      this.addMapping(event, KERNEL_SPACE);
      return;
    }
    if (event.pid < 0) return;
    if (event.kind === "fork") this.applyFork(event);
    else if (event.kind === "comm" || event.kind === "exec") this.applyComm(event);
    else if (event.kind === "mmap") this.addMapping(event, this.currentSpace(event));
    this.updateTask(event);
  }

  /** simpleperf records no mappings for the code in a JIT compiler's map, so each symbol is given one. */
  mapEmbeddedJitCode(path: string, { symbols }: EmbeddedFile): void {
    const pid = Number(EMBEDDED_JIT_MAP_PATH.exec(path)?.[1]);
    const space = this.spaceByPid.get(pid);
    if (space === undefined) return;
    for (const { address, size } of symbols) {
      const start = jitRegionOf(address);
      const image = this.indexOfImage({ path, kind: "file", pid, start }, path);
      const end = earlier(address + BigInt(size), MAX_ADDRESS);
      const offset = address - start;
      this.result.mappings.push({
        space,
        time: 0n,
        start: address,
        end,
        offset,
        image,
        executable: true,
        isJit: true,
      });
    }
  }

  private applyFork(event: ForkEvent): void {
    // A synthesized fork inherits nothing, because records of all of its mappings follow it.
    const parentSpace = event.isSynthesized ? undefined : this.spaceByPid.get(event.parentPid);
    // A new thread of the same process shares its space.
    if (event.pid !== event.parentPid) this.createSpace(event, parentSpace);
    const { names } = this.result;
    names.set(event.tid, names.get(event.parentTid) ?? "");
  }

  private applyComm(event: CommEvent): void {
    // An exec starts an empty address space. A space that has no code mapped yet can be kept.
    if (event.kind === "exec" && this.spacesWithCode.has(this.currentSpace(event))) this.createSpace(event);
    this.result.names.set(event.tid, event.name);
  }

  /** Starts a new task if the thread is new, or has a new address space. */
  private updateTask(event: ThreadEvent): void {
    const space = this.currentSpace(event);
    if (this.taskByTid.get(event.tid)?.space === space) return;
    const task = { tid: event.tid, from: event.time, pid: event.pid, space };
    this.taskByTid.set(event.tid, task);
    this.result.tasks.push(task);
  }

  private currentSpace(event: ThreadEvent): number {
    return this.spaceByPid.get(event.pid) ?? this.createSpace(event);
  }

  /** Gives a process a new space. With the default `parent`, it inherits no user-space mappings. */
  private createSpace({ pid, time }: ThreadEvent, parent = KERNEL_SPACE): number {
    const space = this.result.spaces.length;
    this.result.spaces.push({ parent, forked: time });
    if (this.spacesWithCode.has(parent)) this.spacesWithCode.add(space);
    this.programCodeBySpace.set(space, this.programCodeBySpace.get(parent) ?? []);
    this.spaceByPid.set(pid, space);
    return space;
  }

  private addMapping(event: MmapEvent, space: number): void {
    const imageIndex = this.findOrAddImage(event);
    const image = this.result.images[imageIndex];
    let { start } = event;
    let end = start + event.length;
    if (end > MAX_ADDRESS) end = MAX_ADDRESS;
    if (image.kind === "kernel" || image.kind === "module") image.end = end;
    // Offsets in the kernel count from its anchor, so its mapping cannot begin before that.
    if (image.kind === "kernel" && image.start! > start && image.start! < end) start = image.start!;

    const offset = offsetInImage(image, start, event.pgoff);
    const mapping = {
      space,
      time: event.time,
      start,
      end,
      offset,
      image: imageIndex,
      executable: event.isExecutable,
    };
    this.result.mappings.push(mapping);
    if (!event.isExecutable || space === KERNEL_SPACE) return;
    this.spacesWithCode.add(space);
    if (image.kind === "file") this.noteProgramCode(mapping);
    if (image.kind === "anonymous") this.restoreProgramCode(mapping);
  }

  private noteProgramCode(mapping: Mapping): void {
    const programCode = this.programCodeBySpace.get(mapping.space) ?? [];
    const isProgram = programCode.length === 0 || programCode[0].image === mapping.image;
    // The array is copied, because a forked space shares its parent's.
    if (isProgram) this.programCodeBySpace.set(mapping.space, [...programCode, mapping]);
  }

  /**
   * To run from huge pages, a program copies its code to anonymous memory at the same addresses. The code is
   * still that of its file, so the file's mapping is put back over such memory.
   */
  private restoreProgramCode({ space, time, start, end }: Mapping): void {
    for (const code of this.programCodeBySpace.get(space) ?? []) {
      if (code.start < end && start < code.end) this.result.mappings.push({ ...code, space, time });
    }
  }

  /** Returns the index of the image that a record maps. */
  private findOrAddImage(event: MmapEvent): number {
    const image = describeImage(event, this.kernelStart);
    image.buildId = event.buildId ?? this.buildIds.get(image.path);
    // This adds the placeholder for addresses at which the dump has several functions in turn, and the times
    // cannot tell which of them ran. The code that later reads the dump finds the placeholder by its path.
    if (image.isJitDump)
      this.indexOfImage({ path: REUSED_JIT_CODE_PATH, kind: "placeholder" }, REUSED_JIT_CODE_PATH);
    return this.indexOfImage(image, event.path);
  }

  /**
   * Adds the image if it is new. Images with the same path and build ID can still differ: JIT code by its
   * process and region, a library in an APK by its offset there, and the kernel or a module by its address.
   */
  private indexOfImage(image: Image, recordedPath: string): number {
    const key = `${image.buildId} ${imageVariant(image) ?? image.start} ${recordedPath}`;
    return getOrAdd(this.imageByKey, key, () => this.result.images.push(image) - 1);
  }
}

/**
 * Sorts `events` in place, because the records of different CPUs are not in the order of their times.
 * `buildIds` has hexadecimal build IDs by path, for the mappings whose records have none. `embedded` is what
 * simpleperf has stored in the file.
 */
export function replayTasks(
  events: TaskEvent[],
  buildIds: ReadonlyMap<string, string>,
  embedded: EmbeddedSymbols,
): Tasks {
  const replay = new TaskReplay(buildIds, findKernelStart(embedded));
  for (const event of events.sort(byTime)) replay.apply(event);
  for (const [path, file] of embedded.files) replay.mapEmbeddedJitCode(path, file);
  return replay.result;
}
