/** The code of the kernel and of its modules: as it ran, from kcore, or else linked from a module's file. */
import { earlier, later } from "../base/collections.ts";
import { readRange } from "../io/byte-source.ts";
import type { FileRef } from "../io/host.ts";
import type { Image } from "../perf/tasks.ts";
import { type BinaryResolver, START } from "./binary-resolver.ts";
import { type ElfFile, parseFiles } from "./elf-files.ts";
import type { Match } from "./finder.ts";
import type { MadeSymbol } from "./made-elf.ts";
import { linkModule } from "./modules.ts";
import { buildIdPaths, firstAt } from "./search-path.ts";
import { type Kallsyms, parseKallsyms } from "./symbol-lists.ts";

const LARGEST_TEXT = 1n << 30n;

const kernelOf = ({ recording }: BinaryResolver): Image | undefined =>
  recording.images.find(({ kind }) => kind === "kernel");

/** A list from another boot is moved to where the kernel lay, and its modules are left out. */
function relocated(list: Kallsyms, kernel: Image | undefined): Kallsyms & { isThisBoot: boolean } {
  const anchor = kernel?.isAnchored ? list.addresses.get(kernel.anchor ?? "") : undefined;
  const shift = anchor === undefined ? 0n : (kernel?.start ?? anchor) - anchor;
  if (!shift) return { ...list, isThisBoot: true };
  return {
    addresses: new Map([...list.addresses].map(([name, address]) => [name, address + shift])),
    symbols: list.symbols
      .filter(({ module }) => !module)
      .map((symbol) => ({ ...symbol, address: symbol.address + shift })),
    isThisBoot: false,
  };
}

export async function kallsymsOf(
  resolver: BinaryResolver,
): Promise<(ReturnType<typeof relocated> & { name: string }) | undefined> {
  const { places, recording } = resolver;
  const kernel = kernelOf(resolver);
  const cached = kernel?.buildId ? buildIdPaths(kernel.buildId, ["/kallsyms"]) : [];
  const file =
    (await places.named("kallsyms")).find(({ name }) => !name.includes("[kernel.")) ??
    (await firstAt([...places.given, ...places.local], cached));
  if (!file && !recording.embedded.kallsyms) return undefined;
  return resolver.once("kallsyms", [file], async () => ({
    ...relocated(
      parseKallsyms(file ? await resolver.text(file) : (recording.embedded.kallsyms ?? "")),
      kernel,
    ),
    name: file?.name ?? "the capture",
  }));
}

export function symbolsIn({ symbols }: Kallsyms, { kind, start = 0n, end = 0n }: Image): MadeSymbol[] {
  return symbols.filter(({ address, module }) =>
    kind === "kernel"
      ? !module && address >= start - LARGEST_TEXT && address < start + LARGEST_TEXT
      : address >= start && address < end,
  );
}

/** How far the kernel ran from where it was linked. */
async function shiftOf(
  resolver: BinaryResolver,
  { anchor = "", start = 0n }: Image,
  vmlinux: ElfFile,
): Promise<bigint | undefined> {
  const address = await resolver.once(vmlinux, ["anchor"], () =>
    resolver.elves.addressOf(vmlinux.file, vmlinux.isMade ? START : anchor),
  );
  return address === undefined ? undefined : start - address;
}

/** With `vmlinux`, it gets that file's addresses and build ID, and so its source lines. */
async function fromKcore(
  resolver: BinaryResolver,
  image: Image,
  kcore: FileRef,
  list: Kallsyms,
  vmlinux?: ElfFile,
): Promise<ElfFile | undefined> {
  const { start = 0n, end = 0n, buildId } = image;
  const segment = (await resolver.elves.segments(kcore)).find(
    ({ address, size }) => start >= address && start < address + size,
  );
  if (!segment) return undefined;
  const until = earlier(earlier(later(end, start), segment.address + segment.size), start + LARGEST_TEXT);
  const offset = Number(segment.offset + start - segment.address);
  const code = {
    ...kcore,
    start: kcore.start + offset,
    size: Math.max(0, Math.min(Number(until - start), kcore.size - offset)),
  };
  const shift = (vmlinux && (await shiftOf(resolver, image, vmlinux))) ?? 0n;
  const symbols = symbolsIn(list, image)
    .filter(({ address }) => address >= start && address < until)
    .map((symbol) => ({ ...symbol, address: symbol.address - shift }));
  const plan = {
    buildId: vmlinux?.buildId ?? buildId,
    address: start - shift,
    size: code.size,
    symbols,
    code,
  };
  return resolver.make(kcore.name, plan, start - shift);
}

async function fromModuleFile(
  resolver: BinaryResolver,
  image: Image,
  module: ElfFile,
  list?: Kallsyms,
  vmlinux?: ElfFile,
): Promise<ElfFile | undefined> {
  const tables = await parseFiles(resolver.host, resolver.core, [module.file], ([elf]) =>
    resolver.core.readModule(elf),
  );
  const kernel = kernelOf(resolver);
  const shift = kernel && vmlinux && (await shiftOf(resolver, kernel, vmlinux));
  const exported = new Map(list?.symbols.map(({ name, address }) => [name, address]));
  for (const [name, address] of list?.addresses ?? []) exported.set(name, address);
  if (vmlinux && shift !== undefined)
    for (const [name, address] of await resolver.once(vmlinux, ["functions"], () =>
      resolver.elves.functions(vmlinux.file),
    ))
      exported.set(name, address + shift);
  const noted = resolver.recording.embedded.files.get(image.path);
  const textAt = noted?.offset ? Number(noted.offset - noted.address) : undefined;
  const source = resolver.host.open(module.file);
  const linked =
    tables &&
    (await linkModule(
      tables,
      image,
      { loaded: list ? symbolsIn(list, image) : [], exported, textAt },
      (offset, size) => readRange(source, offset, size),
    ));
  return linked
    ? resolver.make(module.file.name, { ...linked, buildId: module.buildId }, image.start)
    : undefined;
}

/** Nothing where `vmlinux` or a list of names has to do. */
export async function kernelCode(
  resolver: BinaryResolver,
  image: Image,
  { binary }: Match,
  search: (image: Image) => Promise<Match>,
): Promise<ElfFile | undefined> {
  const [kcore] = await resolver.places.named("kcore");
  if (!kcore && !binary?.isRelocatable) return undefined;
  const list = await kallsymsOf(resolver);
  const vmlinux = image.kind === "kernel" && binary?.hasCode && !binary.isMade ? binary : undefined;
  const live =
    kcore &&
    list?.isThisBoot &&
    (await resolver.once(image, ["kcore", kcore, list, vmlinux], () =>
      fromKcore(resolver, image, kcore, list, vmlinux),
    ));
  if (live || !binary?.isRelocatable) return live || undefined;
  const kernel = kernelOf(resolver);
  const linked = kernel && !list ? (await search(kernel)).binary : undefined;
  return resolver.once(image, ["module", binary, list, linked], () =>
    fromModuleFile(resolver, image, binary, list, linked),
  );
}
