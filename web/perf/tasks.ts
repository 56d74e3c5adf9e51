// The types that describe the threads and processes of a capture and what they had mapped, over time.
// task-replay.ts builds them from the records, and core/symbols/address_spaces.h looks addresses up in them.

/** An image is a mapped file, or a name for memory without a file. Its ID is its index in `Tasks.images`. */
export interface Image {
  path: string;
  /** A placeholder stands for code that lies in no mapping. */
  kind: "file" | "kernel" | "module" | "anonymous" | "placeholder";
  buildId?: string;
  /** The symbol, such as `_text`, from which the offsets of the kernel's mappings count. */
  anchor?: string;
  /** Whether the capture says at which address `anchor` was. */
  isAnchored?: boolean;
  /** The address of offset 0 in the kernel, in a module or in JIT code. */
  start?: bigint;
  /** The address at which the kernel or a module ends. */
  end?: bigint;
  /** The process that JIT code belongs to. */
  pid?: number;
  /**
   * Whether this is a jit-PID.dump. It stands for all the code that a JIT compiler has logged in that file.
   */
  isJitDump?: boolean;
  /**
   * If the path is an APK (Android's zip of an app), the offset in the APK from which a library is mapped.
   */
  packedAt?: number;
}

/** The path of the placeholder for JIT code that could be any of the functions that had its address. */
export const REUSED_JIT_CODE_PATH = "[JIT code at a reused address]";

/**
 * Returns what tells apart the images that share a path: for JIT code, its process and start address, and for
 * a library in an APK, its offset there. It is undefined for any other image.
 */
export const imageVariant = ({ pid, start, packedAt }: Image): string | undefined =>
  pid === undefined ? packedAt?.toString() : `${pid} ${start}`;

/** Returns a key that identifies an image without its index. */
export const imageKey = (image: Image): string =>
  JSON.stringify([image.path, image.buildId, imageVariant(image)]);

/** From `time` on, the addresses from `start` to `end` of an address space show an image from `offset` on. */
export interface Mapping {
  /** The index of the address space in `Tasks.spaces`. */
  space: number;
  time: bigint;
  start: bigint;
  end: bigint;
  offset: bigint;
  /** The index of the image in `Tasks.images`. */
  image: number;
  executable: boolean;
  /** Whether this is JIT code that no MMAP record describes. It lies over all other mappings. */
  isJit?: boolean;
}

/** The address space of a process from one `exec` to the next. It is known by its index in `spaces`. */
export interface AddressSpace {
  /** The space whose mappings it inherits, as they were at the time `forked`. Space 0 is the kernel's. */
  parent: number;
  forked: bigint;
}

/** From the time `from` on, the thread ID `tid` stands for a thread of this process and address space. */
export interface Task {
  tid: number;
  from: bigint;
  pid: number;
  space: number;
}

export interface Tasks {
  images: Image[];
  spaces: AddressSpace[];
  tasks: Task[];
  mappings: Mapping[];
  /** The last name of each thread, by its ID. */
  names: Map<number, string>;
}

/**
 * A thread ID that stands for every thread that has no task of its own. Trace that was imported from a
 * debugger has its mappings under this ID. See core/symbols/address_spaces.h.
 */
export const ANY_THREAD = -2;

/** Compares for sorting in ascending order of time. */
export function byTime(a: { time: bigint }, b: { time: bigint }): number {
  if (a.time < b.time) return -1;
  return a.time > b.time ? 1 : 0;
}
