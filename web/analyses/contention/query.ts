import { compare, getOrAdd } from "../../base/collections.ts";
import { type Control, passOf } from "../../base/control.ts";
import { aggregate, type AggregateRows, type QueryContext, type ResolvedFilter } from "../../engine/index.ts";
import type { InstructionInfo } from "../../symbols/code.ts";
import { siteKey } from "../common/sites.ts";
import { addressesOf, type CacheLine, cacheLines, type CacheLines } from "../memory/cache-lines.ts";

/** Bytes of a line. */
export interface LineField {
  name: string;
  offset: number;
  size: number;
}

/** What one thread did to the line with one instruction. */
export interface LineAccess extends InstructionInfo {
  tid: number;
  thread: string;
  /** From the first byte that it touched to the last. */
  offset: number;
  size: number;
  /** Those that it touched. */
  fields: string[];
  count: number;
  writes: number;
  execution: number;
}

export interface ContendedLine extends CacheLine {
  /** Those that were accessed. */
  fields: LineField[];
  /** For each thread: how often each byte was read, and written. */
  bytes: { tid: number; thread: string; reads: number[]; writes: number[] }[];
  /** The costliest first. */
  accesses: LineAccess[];
  /** How many more there are, beyond `maxAccesses`. */
  omitted: number;
}

export interface SharedLines extends Omit<CacheLines, "lines"> {
  /** How many lines are contended. Only the costliest are described. */
  contended: number;
  lines: ContendedLine[];
}

const MAX_DESCRIBED = 20;

/** Those that were accessed. */
export async function fieldsOf(
  { code }: QueryContext,
  { linked, usedBytes }: CacheLine,
  lineSize: number,
): Promise<LineField[]> {
  const isUsed = (byte: number): boolean => ((usedBytes >> BigInt(byte)) & 1n) === 1n;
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

type AccessRow = AggregateRows["accesses"];
/** A row, and the bytes of the line that it touches. */
type Touch = { row: AccessRow; start: number; end: number };

function touchesOf({ views }: CacheLine, lineSize: number, rows: AccessRow[]): Touch[] {
  const touches: Touch[] = [];
  for (const { space, line } of views) {
    const until = line + BigInt(lineSize);
    for (const row of rows) {
      if (row.space !== space || row.address < line || row.address >= until) continue;
      const start = Number(row.address - line);
      touches.push({ row, start, end: Math.min(start + row.size, lineSize) });
    }
  }
  return touches;
}

function bytesByThread(touches: Touch[], lineSize: number): Omit<ContendedLine["bytes"][number], "thread">[] {
  const threads = new Map<number, Record<"reads" | "writes", number[]>>();
  const zeros = (): number[] => Array<number>(lineSize).fill(0);
  for (const { row, start, end } of touches) {
    const { reads, writes } = getOrAdd(threads, row.tid, () => ({ reads: zeros(), writes: zeros() }));
    for (let byte = start; byte < end; byte++) {
      reads[byte] += row.count - row.writes;
      writes[byte] += row.writes;
    }
  }
  return [...threads].sort(([a], [b]) => a - b).map(([tid, bytes]) => ({ tid, ...bytes }));
}

/** One thread's touches with one instruction. */
interface Group extends Touch, Pick<AccessRow, "count" | "writes" | "execution"> {
  touches: Touch[];
}

/** The costliest first. */
function groupTouches(touches: Touch[]): Group[] {
  const byOffset = new Map<bigint, Map<number, Group>>();
  for (const touch of touches) {
    const { row, start, end } = touch;
    const own = getOrAdd(byOffset, row.offset, () => new Map<number, Group>());
    const group = getOrAdd(own, row.image * 2 ** 32 + (row.tid >>> 0), () => ({
      row,
      start,
      end,
      count: 0,
      writes: 0,
      execution: 0,
      touches: [],
    }));
    group.touches.push(touch);
    group.start = Math.min(group.start, start);
    group.end = Math.max(group.end, end);
    group.count += row.count;
    group.writes += row.writes;
    group.execution += row.execution;
  }
  return [...byOffset.values()]
    .flatMap((own) => [...own.values()])
    .sort(
      (a, b) =>
        b.execution - a.execution ||
        a.row.tid - b.row.tid ||
        a.start - b.start ||
        a.row.image - b.row.image ||
        compare(a.row.offset, b.row.offset),
    );
}

async function describe(
  context: QueryContext,
  line: CacheLine,
  lineSize: number,
  rows: AccessRow[],
  maxAccesses?: number,
): Promise<ContendedLine> {
  const nameOf = (tid: number): string => context.recording.names.get(tid) ?? "";
  const all = touchesOf(line, lineSize, rows);
  const bytes = bytesByThread(all, lineSize).map((own) => ({ ...own, thread: nameOf(own.tid) }));
  const fields = await fieldsOf(context, line, lineSize);

  const accesses: LineAccess[] = [];
  const places = new Map<string, Promise<InstructionInfo>>();
  const groups = groupTouches(all);
  for (const { row, start, end, touches, ...sums } of groups.slice(0, maxAccesses)) {
    const { tid, image, offset } = row;
    const touched = fields.filter((field) =>
      touches.some((touch) => field.offset < touch.end && touch.start < field.offset + field.size),
    );
    accesses.push({
      ...(await getOrAdd(places, siteKey(image, offset), () => context.code.placeOf(image, offset))),
      tid,
      thread: nameOf(tid),
      offset: start,
      size: end - start,
      fields: [...new Set(touched.map(({ name }) => name))],
      ...sums,
    });
  }
  return { ...line, fields, bytes, accesses, omitted: groups.length - accesses.length };
}

export async function sharing(
  context: QueryContext,
  filter: ResolvedFilter,
  { lineSize, maxAccesses }: { lineSize?: number; maxAccesses?: number },
  control: Control,
): Promise<SharedLines> {
  const all = await cacheLines(context, filter, { lineSize }, passOf(control, 0, 2));
  const contended = all.lines.filter((line) => line.sharing !== "none");
  const described = contended.slice(0, MAX_DESCRIBED);
  const request = { lineBits: Math.log2(all.lineSize), watchedLines: addressesOf(described) };
  const { accesses } = described.length
    ? await aggregate(context, filter, { names: ["accesses"], ...request }, passOf(control, 1, 2))
    : { accesses: [] };
  const lines: ContendedLine[] = [];
  for (const line of described)
    lines.push(await describe(context, line, all.lineSize, accesses, maxAccesses));
  return { ...all, contended: contended.length, lines };
}
