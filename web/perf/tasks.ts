/** Threads, processes and their mappings over time. core/symbols/address_spaces.h looks them up. */

/** A mapped file, or a name that stands for memory without one. */
export interface Image {
  path: string;
  kind: "file" | "kernel" | "module" | "anonymous" | "placeholder";
  buildId?: string;
  /** The kernel's mappings have offsets from this symbol. */
  anchor?: string;
  /** Whether the recording says where that symbol was. */
  isAnchored?: boolean;
  /** Of the kernel, a module or JIT code: the address of its offset 0, and where it ends. */
  start?: bigint;
  end?: bigint;
  /** Of JIT code. */
  pid?: number;
  /** Of a library that is mapped from an APK: the mapping's offset in that. */
  packedAt?: number;
}

/** Tells images of one path apart. */
export const variantOf = ({ pid, start, packedAt }: Image): string | undefined =>
  pid === undefined ? packedAt?.toString() : `${pid} ${start}`;

export const imageKey = (image: Image): string =>
  JSON.stringify([image.path, image.buildId, variantOf(image)]);

export interface Mapping {
  space: number;
  time: bigint;
  start: bigint;
  end: bigint;
  offset: bigint;
  image: number;
  executable: boolean;
}

/** A process from one `exec` to the next. */
export interface Space {
  parent: number;
  forked: bigint;
}

/** What a thread ID stands for from some time on. */
export interface Task {
  tid: number;
  from: bigint;
  pid: number;
  space: number;
}

export interface Tasks {
  images: Image[];
  spaces: Space[];
  tasks: Task[];
  mappings: Mapping[];
  /** Each thread's last name. */
  names: Map<number, string>;
}

interface Thread {
  time: bigint;
  pid: number;
  tid: number;
}

export interface MapEvent extends Thread {
  kind: "map";
  start: bigint;
  length: bigint;
  offset: bigint;
  path: string;
  buildId?: string;
  executable: boolean;
  inKernel: boolean;
  /** Of a file that only names JIT code, by its run-time addresses. */
  isJit: boolean;
}

export type TaskEvent =
  | MapEvent
  | (Thread & { kind: "seen" })
  | (Thread & { kind: "name" | "exec"; name: string })
  | (Thread & { kind: "fork"; parentPid: number; parentTid: number; synthesized: boolean });

/** See core/symbols/address_spaces.h. */
export const ANY_THREAD = -2;
const UPPER_HALF = 2n ** 63n;
const KERNEL_SPACE = 0;
const KERNEL = "[kernel.kallsyms]";
const LAST_ADDRESS = 2n ** 64n - 1n;
/** The first images, in the order of core/symbols/images.h. They stand for code that lies in no mapping. */
const PLACEHOLDERS = ["[unknown]", "[kernel]", "[guest]"];
/** The core's offsets have 32 bits, so the JIT code of a process is an image for each stretch of this size. */
const JIT_WINDOW = 1n << 30n;
const ANONYMOUS = /^(\/\/anon|\/anon_hugepage|\/dev\/zero|\/memfd:|\/SYSV|\[(?!vdso)|$)/;

export function byTime(a: { time: bigint }, b: { time: bigint }): number {
  return a.time < b.time ? -1 : a.time > b.time ? 1 : 0;
}

class TaskReplay {
  readonly result: Tasks = {
    images: PLACEHOLDERS.map((path) => ({ path, kind: "placeholder" })),
    spaces: [{ parent: KERNEL_SPACE, forked: 0n }],
    tasks: [],
    mappings: [],
    names: new Map([[0, "swapper"]]),
  };
  private readonly spaceByPid = new Map<number, number>();
  private readonly taskByTid = new Map<number, Task>();
  private readonly imageByKey = new Map<string, number>();
  private readonly spacesWithCode = new Set<number>();
  /** By space: the code of its program, which is the first file that it has mapped to run. */
  private readonly programs = new Map<number, Mapping[]>();

  constructor(
    private readonly buildIds: ReadonlyMap<string, string>,
    private readonly kernelStart?: bigint,
  ) {}

  apply(event: TaskEvent): void {
    const { names } = this.result;
    if (event.kind === "map" && (event.inKernel || (event.tid === ANY_THREAD && event.start >= UPPER_HALF)))
      return this.map(event, KERNEL_SPACE);
    if (event.pid < 0) return;
    if (event.kind === "fork") {
      // perf describes what was already running by made-up forks, each followed by all of its mappings.
      const parent = event.synthesized ? undefined : this.spaceByPid.get(event.parentPid);
      if (event.pid !== event.parentPid) this.newSpace(event, parent);
      names.set(event.tid, names.get(event.parentTid) ?? "");
    } else if (event.kind === "exec" && this.spacesWithCode.has(this.spaceOf(event))) {
      this.newSpace(event);
    }
    if (event.kind === "exec" || event.kind === "name") names.set(event.tid, event.name);

    const space = this.spaceOf(event);
    if (event.kind === "map") this.map(event, space);
    if (this.taskByTid.get(event.tid)?.space === space) return;
    const task = { tid: event.tid, from: event.time, pid: event.pid, space };
    this.taskByTid.set(event.tid, task);
    this.result.tasks.push(task);
  }

  private spaceOf(thread: Thread): number {
    return this.spaceByPid.get(thread.pid) ?? this.newSpace(thread);
  }

  private newSpace({ pid, time }: Thread, parent = KERNEL_SPACE): number {
    const space = this.result.spaces.push({ parent, forked: time }) - 1;
    if (this.spacesWithCode.has(parent)) this.spacesWithCode.add(space);
    this.programs.set(space, this.programs.get(parent) ?? []);
    this.spaceByPid.set(pid, space);
    return space;
  }

  private map(event: MapEvent, space: number): void {
    const { time, executable } = event;
    let { start, offset } = event;
    const end = start + event.length > LAST_ADDRESS ? LAST_ADDRESS : start + event.length;
    const image = this.imageOf(event);
    const own = this.result.images[image];
    if (own.kind === "kernel" || own.kind === "module") own.end = end;
    if (own.kind === "kernel" && own.start! > start && own.start! < end) start = own.start!;
    // These mappings' offsets are arbitrary, or the address of the kernel's anchor.
    if (own.start !== undefined || own.kind === "anonymous")
      offset = BigInt.asUintN(64, start - (own.start ?? 0n));
    if (own.packedAt !== undefined) offset = 0n;
    if (executable && space !== KERNEL_SPACE) this.spacesWithCode.add(space);
    const mapping = { space, time, start, end, offset, image, executable };
    this.result.mappings.push(mapping);
    if (executable && space !== KERNEL_SPACE) this.keepProgram(mapping, own.kind);
  }

  /**
   * To run from huge pages, a program copies its code to anonymous memory at the same addresses. The code is still
   * that of its file, so the file's mapping is put back over such memory.
   */
  private keepProgram(mapping: Mapping, kind: Image["kind"]): void {
    const { space, time, image, start, end } = mapping;
    const program = this.programs.get(space) ?? [];
    if (kind === "file" && (program.at(0)?.image ?? image) === image)
      this.programs.set(space, [...program, mapping]);
    if (kind !== "anonymous") return;
    for (const code of program) {
      if (code.start < end && start < code.end) this.result.mappings.push({ ...code, space, time });
    }
  }

  private imageOf({ path, buildId, inKernel, isJit, executable, pid, start, offset }: MapEvent): number {
    const image: Image = { path, kind: inKernel ? "module" : ANONYMOUS.test(path) ? "anonymous" : "file" };
    if (inKernel && path.startsWith(KERNEL)) {
      Object.assign(image, { path: KERNEL, kind: "kernel", anchor: path.slice(KERNEL.length) || "_text" });
      Object.assign(image, { start: offset || start || (this.kernelStart ?? 0n), isAnchored: offset > 0n });
    } else if (inKernel) image.start = start;
    else if (isJit || (executable && image.kind === "anonymous"))
      Object.assign(image, { pid, start: start - (start % JIT_WINDOW) });
    else if (executable && path.endsWith(".apk")) image.packedAt = Number(offset);
    image.buildId = buildId ?? this.buildIds.get(image.path);
    const key = `${image.buildId} ${variantOf(image) ?? image.start} ${path}`;
    const id = this.imageByKey.get(key) ?? this.result.images.push(image) - 1;
    this.imageByKey.set(key, id);
    return id;
  }
}

/** The records of different CPUs are not in the order of their times, so this sorts `events` first. */
export function replayTasks(
  events: TaskEvent[],
  buildIds: ReadonlyMap<string, string>,
  kernelStart?: bigint,
): Tasks {
  const replay = new TaskReplay(buildIds, kernelStart);
  for (const event of events.sort(byTime)) replay.apply(event);
  return replay.result;
}
