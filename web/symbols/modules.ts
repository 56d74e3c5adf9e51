/** Does to a kernel module's code what the loader did: lays its sections out, and aims its branches. */
import type { ModuleTables } from "../core/module.ts";
import type { Image } from "../perf/tasks.ts";
import type { ElfPlan, MadeSymbol } from "./made-elf.ts";

const LARGEST_MODULE = 256 << 20;

/** What is known of the module in memory. */
export interface Loading {
  /** Its own symbols in kallsyms. */
  loaded: MadeSymbol[];
  /** All that it can call. */
  exported: ReadonlyMap<string, bigint>;
  /** How far from its start its code lay, as simpleperf notes it. */
  textAt?: number;
}

/** By section. Where kallsyms or the capture tells its place, that decides. Else it follows the section before. */
function layOut(
  { sections, symbols, names }: ModuleTables,
  start: bigint,
  { loaded, textAt }: Loading,
): Map<number, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const seen = new Map(loaded.map(({ name, address }) => [name, Number(address - start)]));
  const places = new Map<number, number>();
  let next = 0;
  sections.index.forEach((index, n) => {
    const known = names.findIndex(
      (name, at) => symbols.section[at] === index && counts.get(name) === 1 && seen.has(name),
    );
    const aligned = Math.ceil(next / sections.alignment[n]) * sections.alignment[n];
    const told = n === sections.offset.findIndex(Boolean) ? textAt : undefined;
    const place = known < 0 ? (told ?? aligned) : (seen.get(names[known]) ?? 0) - symbols.value[known];
    if (place >= 0 && place + sections.size[n] <= LARGEST_MODULE) places.set(index, place);
    next = Math.max(next, place + sections.size[n]);
  });
  return places;
}

export async function linkModule(
  tables: ModuleTables,
  { start = 0n }: Image,
  loading: Loading,
  read: (offset: number, size: number) => Promise<Uint8Array>,
): Promise<Omit<ElfPlan, "machine"> | undefined> {
  const { sections, symbols, names, branches } = tables;
  const places = layOut(tables, start, loading);
  const placed = [...sections.index.keys()].filter(
    (n) => sections.offset[n] && places.has(sections.index[n]),
  );
  const placeOf = (n: number): number => places.get(sections.index[n]) ?? 0;
  const code = new Uint8Array(placed.reduce((end, n) => Math.max(end, placeOf(n) + sections.size[n]), 0));
  if (!code.length) return undefined;
  for (const n of placed) code.set(await read(sections.offset[n], sections.size[n]), placeOf(n));

  const view = new DataView(code.buffer);
  branches.offset.forEach((offset, n) => {
    const [at, symbol] = [(places.get(branches.section[n]) ?? NaN) + offset, branches.symbol[n]];
    if (!(at + 4 <= code.length)) return;
    const outside = symbols.section[symbol] === 0 ? loading.exported.get(names[symbol]) : undefined;
    const target =
      outside === undefined
        ? (places.get(symbols.section[symbol]) ?? NaN) + symbols.value[symbol]
        : Number(outside - start);
    const [shift, reach] = [branches.shift[n], 2 ** (branches.width[n] - 1)];
    const words = (target + branches.addend[n] - at) / 4;
    // A target that is unknown, or behind one of the loader's own stubs, becomes a gap: the end of the module's code.
    const distance =
      words >= -reach && words < reach ? words : Math.min(reach - 1, Math.ceil((code.length - at) / 4));
    const mask = (2 * reach - 1) << shift;
    view.setUint32(at, (view.getUint32(at, true) & ~mask) | ((distance << shift) & mask), true);
  });
  const functions = names.flatMap((name, n) => {
    const place = symbols.isFunction[n] ? places.get(symbols.section[n]) : undefined;
    return place === undefined
      ? []
      : [{ name, address: start + BigInt(place + symbols.value[n]), size: symbols.size[n] }];
  });
  return { address: start, size: code.length, code, symbols: functions };
}
