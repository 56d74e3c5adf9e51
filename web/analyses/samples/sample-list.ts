import { compareCells, lastAtOrBefore, sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { isEtm, type Samples } from "../../core/module.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import { type Sample, SAMPLE_FIELDS, sampleAt, sampleColumns } from "./query.ts";

export interface SampleOrder {
  by: keyof Sample;
  descending: boolean;
}

/** Samples by their place in a list that may be far too long to hold. */
export interface SampleList {
  /** How many pass the filter, and how many of them can be fetched. */
  selected: number;
  length: number;
  rows(from: number, count: number): Promise<Sample[]>;
}

/** A sorted list holds only its first samples. */
export const MAX_SORTED = 20_000;
const KEPT_PIECES = 3;

type Key = number | bigint | string;

/** Samples without the value come last, and equal ones stay in the order of their buffers. */
export async function sortedSamples(
  context: QueryContext,
  filter: ResolvedFilter,
  order: SampleOrder,
  control: Control,
): Promise<SampleList> {
  const { symbols } = context;
  const keyOf =
    order.by === "level"
      ? (samples: Samples, row: number) => samples.level[row] || undefined
      : SAMPLE_FIELDS[order.by];
  const inOrder = (a?: Key, b?: Key): number => compareCells(a, b, order.descending);

  let best: { key?: Key; sample?: Sample; row: number }[] = [];
  let selected = 0;
  const prune = (): unknown => (best = best.sort((a, b) => inOrder(a.key, b.key)).slice(0, MAX_SORTED));
  // In the usual order, workers keep back what is already out of the running.
  const isSlowestFirst = order.by === "executionLatency" && order.descending;
  const minListed = (): number => (isSlowestFirst ? Number(best.at(MAX_SORTED - 1)?.key ?? 0) : 0);
  for await (const { result } of context.scanner.scan({ filter, samples: true, minListed }, control)) {
    if (isEtm(result)) continue;
    const { samples, threads } = result;
    let last = best.at(MAX_SORTED - 1);
    for (let row = 0; row < samples.pc.length; row++) {
      const key = keyOf(samples, row, symbols);
      if (last && inOrder(key, last.key) >= 0) continue;
      if (best.push({ key, row }) < 2 * MAX_SORTED) continue;
      prune();
      last = best.at(-1);
    }
    prune();
    for (const entry of best) entry.sample ??= sampleAt(samples, entry.row, symbols);
    selected += sum(threads.samples);
  }
  const rows = best.flatMap(({ sample }) => sample ?? []);
  return {
    selected,
    length: rows.length,
    rows: (from, count) => Promise.resolve(rows.slice(from, from + count)),
  };
}

/** Counts the samples of each piece, and decodes a piece again when its rows are wanted. */
export async function recordedSamples(
  context: QueryContext,
  filter: ResolvedFilter,
  control: Control,
): Promise<SampleList> {
  const parts: { piece: number; start: number; length: number }[] = [];
  let length = 0;
  for await (const { piece, result } of context.scanner.scan({ filter }, control)) {
    const part = {
      piece: piece.index,
      start: length,
      length: isEtm(result) ? 0 : sum(result.threads.samples),
    };
    if (part.length) parts.push(part);
    length += part.length;
  }

  const kept = new Map<number, Promise<Samples>>();
  async function decode(piece: number): Promise<Samples> {
    for await (const [, samples] of sampleColumns(
      context,
      { filter, pieces: new Set([piece]) },
      { signal: control.signal },
    ))
      return samples;
    throw new Error("a piece has lost its samples");
  }
  async function rows(from: number, count: number): Promise<Sample[]> {
    const found: Sample[] = [];
    const until = Math.min(from + count, length);
    for (let at = from; at < until;) {
      const part = parts[lastAtOrBefore(parts, ({ start }) => start <= at)];
      const decoding = kept.get(part.piece) ?? decode(part.piece);
      kept.delete(part.piece);
      kept.set(part.piece, decoding);
      for (const old of [...kept.keys()].slice(0, -KEPT_PIECES)) kept.delete(old);
      const samples = await decoding;
      for (; at < Math.min(until, part.start + part.length); at++)
        found.push(sampleAt(samples, at - part.start, context.symbols));
    }
    return found;
  }
  return { selected: length, length, rows };
}
