/** Where there is no code, a list of symbols still gives samples their names. */
import { earlier, later } from "../base/collections.ts";
import type { Image } from "../perf/tasks.ts";
import type { BinaryResolver } from "./binary-resolver.ts";
import type { ElfFile } from "./elf-files.ts";
import { kallsymsOf, symbolsIn } from "./kernel.ts";
import type { MadeSymbol } from "./made-elf.ts";
import { firstAt } from "./search-path.ts";
import { parseJitMap } from "./symbol-lists.ts";

/** The core's offsets have 32 bits. */
const REACH = 2n ** 32n - 1n;
const LAST_SIZE = 4096n;

const endOf = (symbols: MadeSymbol[], start: bigint): bigint =>
  symbols.reduce((end, { address, size }) => later(end, address + (BigInt(size) || LAST_SIZE)), start + 1n);

/** Of symbols that have their run-time addresses. */
function inMemory(
  resolver: BinaryResolver,
  image: Image,
  name: string,
  all: MadeSymbol[],
): Promise<ElfFile | undefined> {
  const { start = 0n, buildId } = image;
  const symbols = all.filter(({ address }) => address > start - REACH / 4n && address < start + REACH / 2n);
  const address = symbols.reduce((first, symbol) => earlier(first, symbol.address), start);
  const plan = { buildId, address, size: Number(endOf(symbols, start) - address), symbols };
  return symbols.length ? resolver.make(name, plan, start) : Promise.resolve(undefined);
}

async function fromJitMap(resolver: BinaryResolver, image: Image): Promise<ElfFile | undefined> {
  const { places, recording, host } = resolver;
  const name = `perf-${image.pid}.map`;
  // Another machine's process of that ID would give plausible and wrong names.
  const local = host.name && host.name === recording.machine.host ? places.local : [];
  const file = (await places.named(name)).at(0) ?? (await firstAt(local, [`/tmp/${name}`]));
  if (!file) return undefined;
  const symbols = await resolver.once(file, ["map"], async () => parseJitMap(await resolver.text(file)));
  return resolver.once(image, [file], () => inMemory(resolver, image, file.name, symbols));
}

function fromCapture(resolver: BinaryResolver, image: Image): Promise<ElfFile | undefined> {
  const { images, mappings, embedded } = resolver.recording;
  const { address, offset, symbols = [] } = embedded.files.get(image.path) ?? { address: 0n };
  if (!symbols.length || image.packedAt !== undefined) return Promise.resolve(undefined);
  const name = "the capture";
  if (image.start !== undefined) {
    const shift =
      image.kind === "module" && symbols[0].address < REACH ? image.start + (offset ?? 0n) - address : 0n;
    return inMemory(
      resolver,
      image,
      name,
      symbols.map((symbol) => ({ ...symbol, address: symbol.address + shift })),
    );
  }
  // Old versions do not say where the code lies in the file, and mean the start of its mapping.
  const mapped = mappings.find((each) => each.executable && images[each.image] === image)?.offset ?? 0n;
  const size = Number(earlier(endOf(symbols, address) - address, REACH));
  return resolver.make(name, {
    buildId: image.buildId,
    address,
    offset: Number(offset !== undefined && offset < REACH ? offset : mapped),
    size,
    symbols,
  });
}

export async function namesOnly(resolver: BinaryResolver, image: Image): Promise<ElfFile | undefined> {
  const list = image.kind === "kernel" || image.kind === "module" ? await kallsymsOf(resolver) : undefined;
  return (
    (list &&
      (await resolver.once(image, [list, "names"], () =>
        inMemory(resolver, image, list.name, symbolsIn(list, image)),
      ))) ??
    (image.pid === undefined ? undefined : await fromJitMap(resolver, image)) ??
    resolver.once(image, ["embedded"], () => fromCapture(resolver, image))
  );
}
