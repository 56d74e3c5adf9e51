// Finds the kallsyms that names the functions of the kernel and its modules in a capture. The list is a file
// that the user has given, a copy in perf's build ID cache, or the copy that simpleperf embeds in the
// capture. A list from another boot is moved to the addresses at which the recorded kernel ran, since KASLR
// loads the kernel elsewhere each time.
//
// An image is a binary or anonymous region that the capture mapped. The kernel and each module are images,
// with the run-time addresses `start` and `end`. The recording is all that the records of the perf.data say.
// The resolver holds what all steps of the search for binaries share, such as the folders to search.

import type { FileRef } from "../io/platform.ts";
import type { Recording } from "../perf/recording.ts";
import type { Image } from "../perf/tasks.ts";
import type { BinaryResolver } from "./binary-resolver.ts";
import type { MadeSymbol } from "./made-elf.ts";
import { buildIdPaths, firstFileAt } from "./search-path.ts";
import { type Kallsyms, parseKallsyms } from "./symbol-lists.ts";

/** No code of the kernel itself is taken to lie farther than this from the start of its mapping. */
export const MAX_KERNEL_TEXT_BYTES = 1n << 30n;

/** A kallsyms whose addresses are those of the capture. */
interface CaptureKallsyms extends Kallsyms {
  /** Where the list comes from, in words for the user. */
  name: string;
  /**
   * Whether the list is used as it is. A list from another boot has been moved, and has lost its modules,
   * whose addresses cannot be inferred.
   */
  isFromRecordedBoot: boolean;
}

export function kernelImageOf(recording: Recording): Image | undefined {
  return recording.images.find(({ kind }) => kind === "kernel");
}

/**
 * Returns what must be added to the list's addresses to get the capture's, or 0 if that cannot be told. It
 * compares the recorded and the listed address of the anchor, the symbol (such as `_text`) at which perf's
 * kernel mapping starts. `isAnchored` says that the capture has recorded that address.
 */
function distanceToRecordedKernel(kallsyms: Kallsyms, kernel: Image | undefined): bigint {
  if (!kernel?.isAnchored || kernel.start === undefined) return 0n;
  const listedAddress = kallsyms.addresses.get(kernel.anchor ?? "");
  return listedAddress === undefined ? 0n : kernel.start - listedAddress;
}

function moveKernelSymbols({ addresses, symbols }: Kallsyms, distance: bigint): Kallsyms {
  return {
    addresses: new Map([...addresses].map(([name, address]) => [name, address + distance])),
    symbols: symbols
      .filter(({ module }) => !module)
      .map((symbol) => ({ ...symbol, address: symbol.address + distance })),
  };
}

async function findKallsymsFile({ searchPath, recording }: BinaryResolver): Promise<FileRef | undefined> {
  // perf's cache keeps the lists of many kernels below `[kernel.kallsyms]`. A list from there is used only if
  // it is found by the kernel's build ID.
  const givenFile = (await searchPath.filesNamed("kallsyms")).find(({ name }) => !name.includes("[kernel."));
  const buildId = kernelImageOf(recording)?.buildId;
  if (givenFile || !buildId) return givenFile;
  return firstFileAt([...searchPath.userFolders, ...searchPath.local], buildIdPaths(buildId, ["/kallsyms"]));
}

export async function findKallsyms(resolver: BinaryResolver): Promise<CaptureKallsyms | undefined> {
  const { recording } = resolver;
  const embeddedText = recording.embedded.kallsyms ?? "";
  const file = await findKallsymsFile(resolver);
  if (!file && !embeddedText) return undefined;

  return resolver.memoize("kallsyms", [file], async () => {
    const kallsyms = parseKallsyms(file ? await resolver.readSymbolList(file) : embeddedText);
    const name = file?.name ?? "the capture";
    const distance = distanceToRecordedKernel(kallsyms, kernelImageOf(recording));
    if (distance === 0n) return { ...kallsyms, name, isFromRecordedBoot: true };
    return { ...moveKernelSymbols(kallsyms, distance), name, isFromRecordedBoot: false };
  });
}

/** Returns the functions that belong to the kernel itself, or to one module. */
export function functionsInImage({ symbols }: Kallsyms, { kind, start = 0n, end = 0n }: Image): MadeSymbol[] {
  // A module has the functions within its mapping. The kernel has the functions that are in no module and lie
  // near its start.
  if (kind !== "kernel") return symbols.filter(({ address }) => address >= start && address < end);
  const lowest = start - MAX_KERNEL_TEXT_BYTES;
  const limit = start + MAX_KERNEL_TEXT_BYTES;
  return symbols.filter(({ address, module }) => !module && address >= lowest && address < limit);
}
