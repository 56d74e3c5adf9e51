import type { CodePlace } from "../binaries/code.ts";
import { compare, getOrAdd } from "../collections.ts";
import type { ResolvedFilter } from "../filter.ts";
import type { Control } from "../host.ts";
import { type CacheLine, cacheLines, type CacheLines } from "./cache-lines.ts";
import type { QueryContext } from "./context.ts";
import { siteKey } from "./instructions.ts";
import { passOf, tally, type TallyRows } from "./tallies.ts";

/** Bytes of a line. */
export interface LineField {
  name: string;
  offset: number;
  size: number;
}

/** What one thread did to the line with one instruction. */
export interface LineAccess extends CodePlace {
  tid: number;
  thread: string;
  /** From the first byte that it touched to the last. */
  offset: number;
  size: number;
  /** Those that it touched. */
  fields: string[];
  count: number;
  writes: number;
  latency: number;
}

export interface ContendedLine extends CacheLine {
  /** Those that were accessed. */
  fields: LineField[];
  /** For each thread: how often each byte was read, and written. */
  bytes: { tid: number; thread: string; reads: number[]; writes: number[] }[];
  /** The costliest first. */
  accesses: LineAccess[];
}

export interface SharedLines extends Omit<CacheLines, "lines"> {
  /** How many lines are contended. Only the costliest are described. */
  contended: number;
  lines: ContendedLine[];
}

const MOST_DESCRIBED = 20;

async function fieldsOf(
  { code }: QueryContext,
  { linked }: CacheLine,
  lineSize: number,
  isUsed: (byte: number) => boolean,
): Promise<LineField[]> {
  const fields: LineField[] = [];
  for (let byte = 0; linked && byte < lineSize; byte++) {
    const field = isUsed(byte) ? await code.fieldAt(linked.image, linked.address + BigInt(byte)) : undefined;
    if (!field) continue;
    const start = Number(field.address - linked.address);
    const [offset, end] = [Math.max(start, 0), Math.min(start + field.size, lineSize)];
    fields.push({ name: field.name, offset, size: end - offset });
    byte = Math.max(byte, end - 1);
  }
  return fields;
}

async function describe(
  context: QueryContext,
  line: CacheLine,
  lineSize: number,
  rows: TallyRows["accesses"][],
): Promise<ContendedLine> {
  const nameOf = (tid: number): string => context.recording.names.get(tid) ?? "";
  const own = rows
    .filter(({ space, address }) =>
      line.views.some(
        (view) => view.space === space && address >= view.line && address - view.line < lineSize,
      ),
    )
    .map((row) => {
      const start = Number(row.address % BigInt(lineSize));
      return { row, start, end: Math.min(start + row.size, lineSize) };
    })
    .sort(
      (a, b) =>
        a.row.tid - b.row.tid ||
        a.start - b.start ||
        a.row.image - b.row.image ||
        compare(a.row.offset, b.row.offset),
    );
  const fields = await fieldsOf(context, line, lineSize, (byte) =>
    own.some(({ start, end }) => byte >= start && byte < end),
  );

  const bytes = new Map<number, ContendedLine["bytes"][number]>();
  const accesses = new Map<string, LineAccess>();
  const places = new Map<string, Promise<CodePlace>>();
  for (const { row, start, end } of own) {
    const { tid, image, offset, count, writes, latency } = row;
    const thread = getOrAdd(bytes, tid, () => ({
      tid,
      thread: nameOf(tid),
      reads: Array<number>(lineSize).fill(0),
      writes: Array<number>(lineSize).fill(0),
    }));
    for (let byte = start; byte < end; byte++) {
      thread.reads[byte] += count - writes;
      thread.writes[byte] += writes;
    }
    const site = siteKey(image, offset);
    const place = await getOrAdd(places, site, () => context.code.placeOf(image, offset));
    const access = getOrAdd(accesses, `${tid} ${site}`, () => ({
      ...place,
      tid,
      thread: nameOf(tid),
      offset: start,
      size: 0,
      fields: [],
      count: 0,
      writes: 0,
      latency: 0,
    }));
    const touched = fields
      .filter((field) => field.offset < end && start < field.offset + field.size)
      .map(({ name }) => name);
    access.fields = [...new Set([...access.fields, ...touched])];
    access.size = Math.max(access.size, end - access.offset);
    access.count += count;
    access.writes += writes;
    access.latency += latency;
  }
  return {
    ...line,
    fields,
    bytes: [...bytes.values()],
    accesses: [...accesses.values()].sort((a, b) => b.latency - a.latency),
  };
}

/** A pass that finds out who did what to these lines. */
export async function describeLines(
  context: QueryContext,
  filter: ResolvedFilter,
  lines: CacheLine[],
  lineSize: number,
  control: Control,
): Promise<ContendedLine[]> {
  if (!lines.length) return [];
  const watchedLines = lines.flatMap(({ views }) => views.map(({ line }) => line)).sort(compare);
  const { accesses } = await tally(
    context,
    filter,
    { names: ["accesses"], lineBits: Math.log2(lineSize), watchedLines },
    control,
  );
  const described: ContendedLine[] = [];
  for (const line of lines) described.push(await describe(context, line, lineSize, accesses));
  return described;
}

export async function sharing(
  context: QueryContext,
  filter: ResolvedFilter,
  { lineSize }: { lineSize?: number },
  control: Control,
): Promise<SharedLines> {
  const all = await cacheLines(context, filter, { lineSize }, passOf(control, 0, 2));
  const contended = all.lines.filter((line) => line.sharing !== "none");
  const lines = await describeLines(
    context,
    filter,
    contended.slice(0, MOST_DESCRIBED),
    all.lineSize,
    passOf(control, 1, 2),
  );
  return { ...all, contended: contended.length, lines };
}
