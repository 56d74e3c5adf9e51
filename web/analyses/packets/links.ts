/** From a packet to what was decoded from it, and back. */
import { lastAtOrBefore, sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { SOUGHT } from "../../core/module.ts";
import type { Piece, QueryContext, ResolvedFilter } from "../../engine/index.ts";
import { segmentsAt, type ThreadIndex, threadIndexOf } from "../calls/thread-index.ts";
import { type Sample, sampleAt, sampleColumns } from "../samples/query.ts";

export interface Decoded {
  sample?: Sample;
  /** The next instruction that ran. */
  step?: { tid: number; position: number };
}

interface SpanRef {
  piece: Piece;
  span: number;
}

/** A piece decodes past its end up to the next entry point, which is rarely further than this. */
const LONGEST_OVERRUN = 256 << 10;

/** The span that holds the offset, then those before it in its segment. */
function spansUpTo({ scanner, recording: { segments } }: QueryContext, offset: number): SpanRef[] {
  const index = segments.findIndex(
    (segment) => offset >= segment.offset && offset < segment.offset + segment.size,
  );
  const found: SpanRef[] = [];
  for (const piece of scanner.pieces) {
    const span = piece.spans.findIndex(
      ({ segment, origin }) => segment === index && segments[index].offset + origin <= offset,
    );
    if (span >= 0) found.push({ piece, span });
  }
  return found.reverse().filter(({ piece, span }) => {
    const { origin, size } = piece.spans[span];
    return segments[index].offset + origin + size + LONGEST_OVERRUN > offset;
  });
}

async function seek(
  { scanner }: QueryContext,
  { piece, span }: SpanRef,
  cpu: number,
  [sought, value]: ["offset" | "instruction", number],
  control: Control,
): Promise<{ offset: number; executed: number } | undefined> {
  const ask = {
    filter: {},
    pieces: new Set([piece.index]),
    locations: { sought: SOUGHT.indexOf(sought), span, cpu, value },
  };
  for await (const { result } of scanner.scan(ask, control))
    if (result.locations.offset.length)
      return { offset: result.locations.offset[0], executed: result.locations.executed[0] };
  return undefined;
}

/** One CPU's legs in a span follow each other without a break. */
function segmentsIn({ segments }: ThreadIndex, { piece, span }: SpanRef, cpu: number): number[] {
  return [...segments.piece.keys()]
    .filter(
      (segment) =>
        segments.piece[segment] === piece.index &&
        segments.span[segment] === span &&
        segments.cpu[segment] === cpu &&
        segments.executed[segment] > 0,
    )
    .sort((a, b) => segments.slice[a] - segments.slice[b]);
}

async function stepAt(
  context: QueryContext,
  offset: number,
  cpu: number,
  control: Control,
): Promise<Decoded["step"]> {
  let best: { at: SpanRef; executed: number } | undefined;
  for (const at of spansUpTo(context, offset)) {
    const place = await seek(context, at, cpu, ["offset", offset], control);
    if (place) best = { at, executed: place.executed };
    if (place?.offset === offset) break;
  }
  if (!best) return undefined;
  const threadIndex = await threadIndexOf(context, undefined, control);
  const { tid, position, executed } = threadIndex.segments;
  const own = segmentsIn(threadIndex, best.at, cpu);
  let left = best.executed;
  for (const segment of own) {
    const last = (threadIndex.threads.get(tid[segment])?.instructions ?? 1) - 1;
    if (left < executed[segment] || segment === own.at(-1))
      return { tid: tid[segment], position: Math.min(position[segment] + left, last) };
    left -= executed[segment];
  }
  return undefined;
}

async function sampleAround(
  context: QueryContext,
  offset: number,
  control: Control,
): Promise<Sample | undefined> {
  for (const { piece, span } of spansUpTo(context, offset)) {
    const segment = context.recording.segments[piece.spans[span].segment];
    for await (const [, samples] of sampleColumns(
      context,
      { filter: {}, pieces: new Set([piece.index]), listsSpeculative: true },
      control,
    )) {
      const rows = [...samples.record.keys()].filter(
        (row) => samples.record[row] >= segment.offset && samples.record[row] < segment.offset + segment.size,
      );
      const row = rows[lastAtOrBefore(rows, (each) => samples.record[each] <= offset)] as number | undefined;
      if (row !== undefined) return sampleAt(samples, row, context.symbols);
    }
  }
  return undefined;
}

export async function decodedAt(
  context: QueryContext,
  _: ResolvedFilter,
  { offset, cpu }: { offset: number; cpu?: number },
  control: Control,
): Promise<Decoded> {
  const at = offset - context.trace.base;
  if (context.recording.trace?.kind === "spe") return { sample: await sampleAround(context, at, control) };
  return { step: cpu === undefined ? undefined : await stepAt(context, at, cpu, control) };
}

/** The offset of the packet that shows an instruction to have run. */
export async function packetOfStep(
  context: QueryContext,
  _: ResolvedFilter,
  { tid, position }: { tid: number; position: number },
  control: Control,
): Promise<number | undefined> {
  const threadIndex = await threadIndexOf(context, undefined, control);
  const { segments } = threadIndex;
  const segment = segmentsAt(threadIndex, tid, position, position + 1).findLast(
    (each) => segments.executed[each] > 0,
  );
  if (segment === undefined) return undefined;
  const at = { piece: context.scanner.pieces[segments.piece[segment]], span: segments.span[segment] };
  const own = segmentsIn(threadIndex, at, segments.cpu[segment]);
  const executed =
    sum(own.slice(0, own.indexOf(segment)).map((each) => segments.executed[each])) +
    position -
    segments.position[segment];
  const place = await seek(context, at, segments.cpu[segment], ["instruction", executed], control);
  return place && context.trace.base + place.offset;
}
