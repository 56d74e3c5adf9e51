// Makes an ELF file that has symbols but no code, for an image (a mapped binary or anonymous region) whose
// code is not available. Trace cannot be followed with such a file, but samples get the names of their
// functions. The symbols come from kallsyms, from a JIT compiler's perf-PID.map, or from the tables that
// simpleperf embeds in a capture. finder.ts calls this file as its last resort.
//
// The resolver holds what all steps of the search for binaries share, such as the folders to search. An image
// has a `start`, its run-time address, if it is the kernel, a module or JIT code. Only JIT code has a `pid`.

import { earlier, later } from "../base/collections.ts";
import type { Image } from "../perf/tasks.ts";
import type { BinaryResolver } from "./binary-resolver.ts";
import type { ElfFile } from "./elf-files.ts";
import { findKallsyms, functionsInImage } from "./kallsyms.ts";
import type { MadeSymbol } from "./made-elf.ts";
import { firstFileAt } from "./search-path.ts";
import { parseJitMap } from "./symbol-lists.ts";

/** Our C++ decoders keep offsets within an image in 32 bits. */
const MAX_OFFSET = 2n ** 32n - 1n;
// Symbols are kept only this far before and after the start of a mapping, so that all their offsets fit.
const MAX_BYTES_BEFORE_START = MAX_OFFSET / 4n;
const MAX_BYTES_AFTER_START = MAX_OFFSET / 2n;
/** The size that is assumed for the last symbol if it has none. */
const DEFAULT_SYMBOL_BYTES = 4096n;
/** The file name that the user is shown for symbols that are embedded in the capture. */
const EMBEDDED_NAME = "the capture";

/** Returns the address at which the last symbol ends. The result is always above `start`. */
function endAddress(symbols: MadeSymbol[], start: bigint): bigint {
  let end = start + 1n;
  for (const { address, size } of symbols) end = later(end, address + (BigInt(size) || DEFAULT_SYMBOL_BYTES));
  return end;
}

/**
 * Makes the ELF file from symbols that have run-time addresses. Returns undefined if no symbol lies near the
 * image.
 */
async function fromRuntimeSymbols(
  resolver: BinaryResolver,
  { start = 0n, buildId }: Image,
  fileName: string,
  allSymbols: MadeSymbol[],
): Promise<ElfFile | undefined> {
  const symbols = allSymbols.filter(
    ({ address }) => address > start - MAX_BYTES_BEFORE_START && address < start + MAX_BYTES_AFTER_START,
  );
  if (!symbols.length) return undefined;
  // The file covers `start` and all the symbols. `earlier` and `later` are the minimum and maximum of
  // bigints.
  const address = symbols.reduce((lowest, symbol) => earlier(lowest, symbol.address), start);
  const size = Number(endAddress(symbols, start) - address);
  // The mapping of a kernel, a module or JIT code has no file offsets, so its offset 0 is placed at `start`.
  return resolver.makeElf(fileName, { buildId, address, size, symbols }, start);
}

async function fromKallsyms(resolver: BinaryResolver, image: Image): Promise<ElfFile | undefined> {
  if (image.kind !== "kernel" && image.kind !== "module") return undefined;
  const kallsyms = await findKallsyms(resolver);
  if (!kallsyms) return undefined;
  return resolver.memoize(image, ["kallsyms", kallsyms], () =>
    fromRuntimeSymbols(resolver, image, kallsyms.name, functionsInImage(kallsyms, image)),
  );
}

async function fromJitMap(resolver: BinaryResolver, image: Image): Promise<ElfFile | undefined> {
  if (image.pid === undefined) return undefined;
  const { searchPath } = resolver;
  const name = `perf-${image.pid}.map`;
  // This machine's /tmp is searched only if the capture was recorded here. On any other machine, /tmp could
  // have the map of an unrelated process, which would give plausible but wrong names.
  const localFolders = resolver.isOnRecordedMachine ? searchPath.local : [];
  const file =
    (await searchPath.filesNamed(name)).at(0) ?? (await firstFileAt(localFolders, [`/tmp/${name}`]));
  if (!file) return undefined;

  const symbols = await resolver.memoize(file, ["JIT map"], async () =>
    parseJitMap(await resolver.readSymbolList(file)),
  );
  return resolver.memoize(image, ["JIT map", file], () =>
    fromRuntimeSymbols(resolver, image, file.name, symbols),
  );
}

async function fromEmbeddedSymbols(resolver: BinaryResolver, image: Image): Promise<ElfFile | undefined> {
  const { images, mappings, embedded } = resolver.recording;
  const entry = embedded.files.get(image.path);
  // `packedAt` marks a library that is mapped from an APK (Android's zip of an app), in which case the path
  // is the APK's and not the library's.
  if (!entry?.symbols.length || image.packedAt !== undefined) return undefined;
  // `address` is the link-time address of the start of the code, and `offset` is where that start lies in the
  // file or, for a module, in the module's memory.
  const { address, offset, symbols } = entry;

  if (image.start !== undefined) {
    // Small addresses in a module are relative to its code, and not run-time addresses.
    const isRelative = image.kind === "module" && symbols[0].address < MAX_OFFSET;
    const shift = isRelative ? image.start + (offset ?? 0n) - address : 0n;
    const moved = symbols.map((symbol) => ({ ...symbol, address: symbol.address + shift }));
    return fromRuntimeSymbols(resolver, image, EMBEDDED_NAME, moved);
  }

  // Old versions of simpleperf do not record the file offset of the code. The offset of the executable
  // mapping is then used.
  const codeMapping = mappings.find((mapping) => mapping.executable && images[mapping.image] === image);
  const codeOffset = offset !== undefined && offset < MAX_OFFSET ? offset : (codeMapping?.offset ?? 0n);
  const size = earlier(endAddress(symbols, address) - address, MAX_OFFSET);
  return resolver.makeElf(EMBEDDED_NAME, {
    buildId: image.buildId,
    address,
    offset: Number(codeOffset),
    size: Number(size),
    symbols,
  });
}

/** Returns undefined if no list has symbols for the image. */
export async function makeNamesOnlyElf(resolver: BinaryResolver, image: Image): Promise<ElfFile | undefined> {
  return (
    (await fromKallsyms(resolver, image)) ??
    (await fromJitMap(resolver, image)) ??
    resolver.memoize(image, ["embedded"], () => fromEmbeddedSymbols(resolver, image))
  );
}
