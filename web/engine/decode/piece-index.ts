import { getOrAdd, sum } from "../../base/collections.ts";
import { buffersOf } from "../../core/columns.ts";
import { type EtmResult, isEtm, type PieceResult } from "../../core/module.ts";
import { type InstructionWindow, looksInside, type ResolvedFilter } from "../filters/filter.ts";
import { timesOf } from "./times.ts";

/** All of one CPU's instructions in one span. */
export interface Stretch {
  span: number;
  cpu: number;
  executed: number;
  /** Its rows in the piece's stays. */
  slices: number[];
}

/** What is kept of every piece that has been decoded whole. */
export interface Header {
  first: bigint;
  last: bigint;
  cpus: number[];
  pids: number[];
  tids: number[];
  /** Of its stays. */
  slices?: Pick<EtmResult["slices"], "span" | "cpu" | "executed">;
  executed: number;
}

export interface Cached {
  result: PieceResult;
  hasStacks: boolean;
  hasTimeline: boolean;
}

export type Relation = "outside" | "partly" | "inside";

const CACHE_BYTES = 256 << 20;

/** The axis of trace without time is its instructions: by piece, then in this order. */
export function stretchesOf({ slices }: Required<Pick<Header, "slices">>): Stretch[] {
  const stretches = new Map<number, Stretch>();
  slices.span.forEach((span, row) => {
    const cpu = slices.cpu[row];
    const stretch = getOrAdd(stretches, span * 2 ** 32 + cpu, () => ({ span, cpu, executed: 0, slices: [] }));
    stretch.executed += slices.executed[row];
    stretch.slices.push(row);
  });
  return [...stretches].sort(([a], [b]) => a - b).map(([, stretch]) => stretch);
}

/** IDs come in long runs. */
function distinct(ids: ArrayLike<number>): number[] {
  const seen = new Set<number>();
  for (let row = 0; row < ids.length; row++) if (row === 0 || ids[row] !== ids[row - 1]) seen.add(ids[row]);
  return [...seen];
}

function headerOf(result: PieceResult): Header {
  const rows = isEtm(result) ? result.slices : result.threads;
  const slices = isEtm(result)
    ? { span: result.slices.span, cpu: result.slices.cpu, executed: result.slices.executed }
    : undefined;
  return {
    ...timesOf(rows),
    cpus: distinct(rows.cpu),
    pids: distinct(rows.pid),
    tids: distinct(rows.tid),
    slices,
    executed: sum(slices?.executed ?? []),
  };
}

function relationOf(allInside: boolean, someInside: boolean): Relation {
  return !someInside ? "outside" : allInside ? "inside" : "partly";
}

function relateIds(present: number[], wanted?: readonly number[]): Relation {
  if (!wanted?.length) return "inside";
  const inside = present.filter((id) => wanted.includes(id)).length;
  return relationOf(inside === present.length, inside > 0);
}

/** The headers of the pieces, and as many of their results as the budget holds. */
export class PieceIndex {
  private readonly cache = new Map<number, Cached & { bytes: number }>();
  private cachedBytes = 0;

  constructor(readonly headers = new Map<number, Header>()) {}

  get size(): number {
    return this.headers.size;
  }

  /** `result` is of the whole piece. */
  note(piece: number, result: PieceResult): void {
    if (!this.headers.has(piece)) this.headers.set(piece, headerOf(result));
  }

  /** Queries scan in order, so throwing old entries out would leave none that the next scan can use. */
  keep(piece: number, cached: Cached): void {
    this.drop(piece);
    const bytes = sum(buffersOf(cached.result).map(({ byteLength }) => byteLength));
    if (this.cachedBytes + bytes > CACHE_BYTES) return;
    this.cache.set(piece, { ...cached, bytes });
    this.cachedBytes += bytes;
  }

  cached(piece: number): Cached | undefined {
    return this.cache.get(piece);
  }

  forget(piece: number): void {
    this.headers.delete(piece);
    this.drop(piece);
  }

  executed(piece: number): number {
    return this.headers.get(piece)?.executed ?? 0;
  }

  /** `position` is the piece's on the axis of instructions. */
  relate(piece: number, filter: ResolvedFilter, position: number): Relation {
    const header = this.headers.get(piece);
    if (!header) return "partly";
    const { times, instructions } = filter;
    const overlap = <At extends number | bigint>(
      intervals: readonly { from: At; until: At }[],
      first: At,
      last: At,
    ): Relation =>
      relationOf(
        intervals.some(({ from, until }) => from <= first && last < until),
        intervals.some(({ from, until }) => from <= last && first < until),
      );
    const relations = [
      relateIds(header.cpus, filter.cpus),
      relateIds(header.pids, filter.pids),
      relateIds(header.tids, filter.tids),
      times?.length ? overlap(times, header.first, header.last) : "inside",
      instructions ? overlap([instructions], position, position + header.executed - 1) : "inside",
      looksInside(filter) ? "partly" : "inside",
    ];
    return relationOf(!relations.includes("partly"), !relations.includes("outside"));
  }

  windows(piece: number, filter: ResolvedFilter, position: number): InstructionWindow[] {
    if (!filter.instructions) return [];
    let { from, until } = filter.instructions;
    [from, until] = [from - position, until - position];
    const { slices } = this.headers.get(piece) ?? {};
    return (slices ? stretchesOf({ slices }) : []).map(({ span, cpu, executed }) => {
      const window = { span, cpu, from, until };
      [from, until] = [from - executed, until - executed];
      return window;
    });
  }

  private drop(piece: number): void {
    this.cachedBytes -= this.cache.get(piece)?.bytes ?? 0;
    this.cache.delete(piece);
  }
}
