// Makes an ELF file of the code that the kernel or one of its modules really ran, so that instruction trace
// can be followed through that code. The kernel patches its own code, so the best source is a copy of
// /proc/kcore, as `perf record --kcore` saves it. Without kcore, a module's `.ko` file is laid out and
// relocated for the address where the module was loaded.
//
// An image is a binary that the capture mapped, here the kernel or a module. Its `start` and `end` are
// run-time addresses, and its `anchor` is the symbol at `start`, such as `_text`. A "made" file is an ELF
// file that we wrote ourselves, from kcore or a list of symbols. The resolver holds what all steps of the
// search for binaries share, such as the folders to search.

import { earlier, later } from "../base/collections.ts";
import type { FileRef } from "../io/platform.ts";
import type { Image } from "../perf/tasks.ts";
import type { BinaryResolver } from "./binary-resolver.ts";
import { type ElfFile, runParser } from "./elf-files.ts";
import { ElfSearch } from "./elf-search.ts";
import { findKallsyms, functionsInImage, kernelImageOf, MAX_KERNEL_TEXT_BYTES } from "./kallsyms.ts";
import { MAPPING_START_SYMBOL } from "./made-elf.ts";
import { linkModule, type ModuleInMemory } from "./kernel-modules.ts";
import type { Kallsyms } from "./symbol-lists.ts";

/**
 * Returns how far the kernel ran from its link-time addresses, or undefined if `vmlinux` lacks the symbol at
 * which the kernel's mapping starts.
 */
async function kaslrOffset(
  resolver: BinaryResolver,
  { anchor = "", start = 0n }: Image,
  vmlinux: ElfFile,
): Promise<bigint | undefined> {
  const startSymbol = vmlinux.isMade ? MAPPING_START_SYMBOL : anchor;
  const linkedStart = await resolver.memoize(vmlinux, ["anchor"], () =>
    resolver.elfFiles.readSymbolAddress(vmlinux.file, startSymbol),
  );
  return linkedStart === undefined ? undefined : start - linkedStart;
}

/**
 * Copies the image's code out of kcore, and names its functions from kallsyms. If `vmlinux` is given, the
 * result gets the link-time addresses and the build ID of vmlinux, so that the DWARF of vmlinux supplies
 * source lines. Returns undefined if kcore does not have the image.
 */
async function makeFromKcore(
  resolver: BinaryResolver,
  image: Image,
  kcore: FileRef,
  kallsyms: Kallsyms,
  vmlinux: ElfFile | undefined,
): Promise<ElfFile | undefined> {
  const { start = 0n, end = 0n } = image;
  const segments = await resolver.elfFiles.readSegments(kcore);
  const segment = segments.find(({ address, size }) => start >= address && start < address + size);
  if (!segment) return undefined;

  // The code is the image's mapping, cut to the kcore segment, to a plausible size, and to what the file
  // holds.
  const limit = earlier(segment.address + segment.size, start + MAX_KERNEL_TEXT_BYTES);
  const codeEnd = earlier(later(end, start), limit);
  const fileOffset = Number(segment.offset + start - segment.address);
  const size = Math.max(0, Math.min(Number(codeEnd - start), kcore.size - fileOffset));
  const code = { ...kcore, start: kcore.start + fileOffset, size };

  const shift = (vmlinux && (await kaslrOffset(resolver, image, vmlinux))) ?? 0n;
  const symbols = functionsInImage(kallsyms, image)
    .filter(({ address }) => address >= start && address < codeEnd)
    .map((symbol) => ({ ...symbol, address: symbol.address - shift }));
  const address = start - shift;
  const buildId = vmlinux?.buildId ?? image.buildId;
  return resolver.makeElf(kcore.name, { buildId, address, size, symbols, code }, address);
}

/**
 * Returns the run-time addresses of the symbols that a module can call, by their names. If the kernel and a
 * module define the same name, the kernel's symbol wins.
 */
async function callableSymbols(
  resolver: BinaryResolver,
  kallsyms: Kallsyms | undefined,
  vmlinux: ElfFile | undefined,
): Promise<Map<string, bigint>> {
  // `symbols` has the functions of the kernel and of all modules, and `addresses` only the kernel's symbols.
  const addresses = new Map(kallsyms?.symbols.map(({ name, address }) => [name, address]));
  for (const [name, address] of kallsyms?.addresses ?? []) addresses.set(name, address);

  const kernel = kernelImageOf(resolver.recording);
  if (!kernel || !vmlinux) return addresses;
  const shift = await kaslrOffset(resolver, kernel, vmlinux);
  if (shift === undefined) return addresses;
  const functions = await resolver.memoize(vmlinux, ["functions"], () =>
    resolver.elfFiles.readFunctions(vmlinux.file),
  );
  for (const { name, address } of functions) addresses.set(name, address + shift);
  return addresses;
}

async function makeFromModuleFile(
  resolver: BinaryResolver,
  image: Image,
  { file, buildId }: ElfFile,
  kallsyms: Kallsyms | undefined,
  vmlinux: ElfFile | undefined,
): Promise<ElfFile | undefined> {
  const { platform, core, recording } = resolver;
  const tables = await runParser(platform, core, [file], ([elf]) => core.readModule(elf));
  if (!tables) return undefined;

  // simpleperf embeds a description of each mapped file in the capture. For a module, it says that the
  // link-time `address` lay `offset` bytes after the start of the module in memory.
  const simpleperfEntry = recording.embedded.files.get(image.path);
  const inMemory: ModuleInMemory = {
    start: image.start ?? 0n,
    functions: kallsyms ? functionsInImage(kallsyms, image) : [],
    callableSymbols: await callableSymbols(resolver, kallsyms, vmlinux),
    textOffset: simpleperfEntry?.offset
      ? Number(simpleperfEntry.offset - simpleperfEntry.address)
      : undefined,
  };
  const linked = await linkModule(tables, inMemory, platform.open(file));
  return linked && resolver.makeElf(file.name, { ...linked, buildId }, image.start);
}

/**
 * `image` is the kernel or a module, and `binary` is its vmlinux or `.ko` file, if one was found. Returns
 * undefined if nothing can be made, in which case the caller falls back on vmlinux itself or on a list of
 * symbols.
 */
export async function makeKernelCode(
  resolver: BinaryResolver,
  image: Image,
  binary: ElfFile | undefined,
): Promise<ElfFile | undefined> {
  const kcore = (await resolver.searchPath.filesNamed("kcore")).at(0);
  const moduleFile = binary?.isRelocatable ? binary : undefined;
  if (!kcore && !moduleFile) return undefined;
  const kallsyms = await findKallsyms(resolver);

  if (kcore && kallsyms?.isFromRecordedBoot) {
    const vmlinux = image.kind === "kernel" && binary?.hasCode && !binary.isMade ? binary : undefined;
    const fromKcore = await resolver.memoize(image, ["kcore", kcore, kallsyms, vmlinux], () =>
      makeFromKcore(resolver, image, kcore, kallsyms, vmlinux),
    );
    if (fromKcore) return fromKcore;
  }
  if (!moduleFile) return undefined;

  // Without kallsyms, the addresses of the functions that the module calls have to come from vmlinux.
  const kernel = kernelImageOf(resolver.recording);
  const vmlinux =
    kernel && !kallsyms
      ? (await new ElfSearch(resolver, kernel).run(/* mayAskServers */ true)).binary
      : undefined;
  return resolver.memoize(image, ["module", moduleFile, kallsyms, vmlinux], () =>
    makeFromModuleFile(resolver, image, moduleFile, kallsyms, vmlinux),
  );
}
